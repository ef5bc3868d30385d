"""The one tokeniser. Corpora, glosses and unlabelled text all pass through it, so they agree."""

import functools
import re
import unicodedata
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
_SPELLINGS = {
    **dict.fromkeys(("``", "''", "“", "”"), '"'),
    **dict.fromkeys(("‘", "’", "`"), "'"),
    "-lrb-": "(",
    "-rrb-": ")",
    "—": "--",
    "…": "...",
    "&lt;": "<",
    "&amp;": "&",
}
_RESPELT = re.compile("|".join(map(re.escape, _SPELLINGS)))
_FOLDINGS = {
    **{old: new for old, new in _SPELLINGS.items() if not old.isascii()},
    **dict(zip("ʼ´′‐‑–\u200b", "'''--- ", strict=True)),
    **dict(zip("æÆœŒøØłŁ", ["ae", "ae", "oe", "oe", *"ooll"], strict=True)),
}
_SENTENCE_ENDS = frozenset(".?!")
_CLOSERS = _SENTENCE_ENDS | frozenset("\"')")


def tokenize(text: str) -> list[str]:
    """Lower-case tokens, with clitics split off as the Penn Treebank does."""
    return _TOKEN.findall(_RESPELT.sub(lambda match: _SPELLINGS[match[0]], text.lower()))


class Located(NamedTuple):
    tokens: list[str]
    gaps: list[str]  # what stands before each token
    starts: np.ndarray  # offsets in the text as it was typed
    ends: np.ndarray


def locate(text: str) -> Located:
    """`tokenize`, with offsets, and blind to accents, ligatures and invisible characters."""
    folded = text.lower() if text.isascii() else "".join(map(_folded, text))
    parts = _TOKEN.split(_RESPELT.sub(lambda m: _SPELLINGS[m[0]].ljust(len(m[0])), folded))
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    if not text.isascii():  # a mark that folds to nothing goes with the character before it
        reached = np.fromiter(map(len, map(_folded, text)), np.int64, len(text)).cumsum()
        edges = reached.searchsorted(edges, "right")
    return Located(parts[1::2], parts[:-1:2], edges[:-1:2], edges[1::2])


@functools.lru_cache(1 << 16)
def _folded(character: str) -> str:
    """What it gives is never parted between two tokens that could have a sense."""
    if character in _FOLDINGS:
        return _FOLDINGS[character]
    parts = unicodedata.normalize("NFD", character.casefold())
    plain = "".join(c for c in parts if unicodedata.category(c) not in ("Mn", "Cf"))
    return plain if len(plain) <= 1 or plain.isascii() else character


def split_sentences(tokens: list[str]) -> list[list[str]]:
    """Cuts after each full stop, question mark or exclamation mark and the quotes that follow."""
    sentences, start = [], 0
    for end in [i + 1 for i, token in enumerate(tokens) if token in _SENTENCE_ENDS]:
        if end > start:
            while end < len(tokens) and tokens[end] in _CLOSERS:
                end += 1
            sentences.append(tokens[start:end])
            start = end
    return [*sentences, tokens[start:]] if start < len(tokens) else sentences
