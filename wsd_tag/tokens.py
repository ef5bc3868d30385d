"""The one tokeniser. Corpora, glosses and unlabelled text all pass through it, so they agree."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# Hyphens and underscores only separate: "change-ringing" and "change_ringing" are two tokens.
_TOKEN = re.compile(
    r"""(
      [a-z]++(?=[ ])                        # most tokens, so tried first
    | (?:[a-z]\.){2,}                       # u.s.
    | (?:mrs?|ms|dr|prof|st|jr|sr|inc|corp|co|ltd|vs)\.
    | [^\W_]+?(?=n't\b) | n't\b             # do n't
    | '(?:s|re|ve|ll|d|m)\b
    | \d+(?:[.,:]\d+)+
    | [^\W_]+
    | -- | \.\.\. | [^\w\s\-\ufeff]
    )""",
    re.VERBOSE,
)
# Other ways to write a token. None is shorter than its token, unless it is outside ASCII.
_SPELLINGS = {
    "``": '"',
    "''": '"',
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "`": "'",
    "-lrb-": "(",
    "-rrb-": ")",
    "—": "--",
    "…": "...",
    "&lt;": "<",
    "&amp;": "&",
}
_RESPELT = re.compile("|".join(map(re.escape, _SPELLINGS)))
# What `locate` reads in place of the characters that Unicode can't take apart.
_FOLDINGS = {
    **{old: new for old, new in _SPELLINGS.items() if not old.isascii()},
    **dict.fromkeys("ʼ´′", "'"),
    **dict.fromkeys("‐‑–", "-"),
    **dict.fromkeys("æÆ", "ae"),
    **dict.fromkeys("œŒ", "oe"),
    **dict.fromkeys("øØ", "o"),
    **dict.fromkeys("łŁ", "l"),
    "\u200b": " ",  # a space of no width
}
_NOT_ASCII = re.compile(r"([^\x00-\x7f])")
_INVISIBLE = ("Mn", "Cf")  # Unicode's categories for accents, and for marks of format
_SENTENCE_ENDS = frozenset(".?!")
_CLOSERS = _SENTENCE_ENDS | frozenset("\"')")


def tokenize(text: str) -> list[str]:
    """Lower-case tokens, with clitics split off as the Penn Treebank does."""
    respelt = _RESPELT.sub(lambda match: _SPELLINGS[match[0]], text.lower())
    return _TOKEN.findall(respelt)


class Located(NamedTuple):
    tokens: list[str]
    gaps: list[str]  # what stands before each token
    starts: np.ndarray  # offsets in the text as it was typed
    ends: np.ndarray


def locate(text: str) -> Located:
    """`tokenize`, with offsets, and blind to accents, ligatures and invisible characters."""
    folded, sizes = (text, None) if text.isascii() else _folded_text(text)
    respelt = _RESPELT.sub(_respelling_of_equal_length, folded.lower())
    pieces = _TOKEN.split(respelt)  # a gap, a token, a gap, …, a gap
    piece_ends = _lengths(pieces).cumsum()
    if sizes is not None:
        # From offsets in the folded text to those in the typed one. A mark that folds to nothing
        # goes with the character before it.
        piece_ends = sizes.cumsum().searchsorted(piece_ends, "right")
    tokens = slice(1, None, 2)
    gaps = slice(0, -1, 2)  # the last gap stands before no token
    return Located(pieces[tokens], pieces[gaps], starts=piece_ends[gaps], ends=piece_ends[tokens])


def _respelling_of_equal_length(match: re.Match[str]) -> str:
    return _SPELLINGS[match[0]].ljust(len(match[0]))


def _lengths(pieces: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(len, pieces), np.int64)


def _folded_text(text: str) -> tuple[str, np.ndarray]:
    """Folds the characters outside ASCII. Also gives how many each typed character has become."""
    pieces = _NOT_ASCII.split(text)  # ASCII, one other character, ASCII, …
    others = slice(1, None, 2)
    places = _lengths(pieces).cumsum()[others] - 1
    pieces[others] = map(_folded, pieces[others])
    sizes = np.ones(len(text), np.int64)
    sizes[places] = _lengths(pieces[others])
    return "".join(pieces), sizes


@functools.lru_cache(1 << 16)
def _folded(character: str) -> str:
    """The character in lower case and without accents. It may become several letters, or none."""
    if character in _FOLDINGS:
        return _FOLDINGS[character]
    parts = unicodedata.normalize("NFD", character.casefold())
    plain = "".join(part for part in parts if unicodedata.category(part) not in _INVISIBLE)
    # Several letters of another script stay one, as no token may end inside a typed character.
    return plain if len(plain) <= 1 or plain.isascii() else character


def split_sentences(tokens: list[str]) -> list[list[str]]:
    """Cuts after each full stop, question mark or exclamation mark and the quotes that follow."""
    stops = [place for place, token in enumerate(tokens) if token in _SENTENCE_ENDS]
    sentences = []
    start = 0
    for stop in stops:
        if stop < start:  # it closed the sentence before, as in "?!"
            continue
        end = stop + 1
        while end < len(tokens) and tokens[end] in _CLOSERS:
            end += 1
        sentences.append(tokens[start:end])
        start = end
    if start < len(tokens):
        sentences.append(tokens[start:])
    return sentences
