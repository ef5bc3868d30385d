"""Makes one token of a word that a hyphen has parted. Offsets stay those of the user's text."""

import functools
import re

from wsd_tag.frontend.lexicon import Lexicon
from wsd_tag.frontend.masks import NOTHING

# What follows one of these isn't a word of the sentence: a non-irritating cream doesn't irritate.
_PREFIXES = frozenset(
    """anti bi co de dis ex hyper hypo inter intra mis multi neo non pre pseudo quasi re semi sub
    tri un""".split()  # noqa: SIM905
)
# With these the hyphen of re- is there to tell two words apart, as re-sign from resign.
_OTHER_WORDS_WITH_RE = re.compile(
    r"re(?:bound|call|claim|collect|count|cover|dress|fund|fus|lay|leas|mark|mov|pair|plac|pos"
    r"|press|prov|search|sent|serv|sid|sign|solv|sort|stor|strain|tir|treat|view)(?:e?s?|ed|ing)"
)
_SOFT_BREAK = re.compile(rf"{NOTHING}\r?\n[ \t]*+(?=[^\W\d_])")
_HYPHEN = r"[-‐‑](?:\r?\n[ \t]*+)?+"
_HYPHENATED = re.compile(
    rf"(?<![\w‐‑{NOTHING}-])([^\W\d_]++)({_HYPHEN})([^\W\d_]++)((?:{_HYPHEN}\w++)*+)"
)
_LONGEST_CACHED = 100  # characters


class Hyphens:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._cached = functools.lru_cache(1 << 14)(self._settled)

    def joined(self, text: str) -> str:
        if NOTHING in text:
            text = _SOFT_BREAK.sub(lambda match: NOTHING * len(match[0]), text)
        if "-" not in text and text.isascii():
            return text
        return _HYPHENATED.sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        return self._cached(*match.groups()) if len(match[0]) <= _LONGEST_CACHED else match[0]

    def _settled(self, left: str, hyphen: str, right: str, rest: str) -> str:
        """`rest` holds any further hyphens, with their parts."""
        if self._is_one_word(left.lower(), right.lower(), rest, "\n" in hyphen):
            hyphen = NOTHING * len(hyphen)
        elif left.lower() in _PREFIXES and not self._is_entry(left, right, rest):
            hyphen = "0".ljust(len(hyphen), NOTHING)  # so re-sign is a word that WordNet lacks
        return left + hyphen + right + rest

    def _is_one_word(self, left: str, right: str, rest: str, ends_line: bool) -> bool:
        is_word = self._lexicon.spells_entry
        if self._is_entry(left, right, rest):
            return False
        if left in _PREFIXES:
            return ends_line or not _OTHER_WORDS_WITH_RE.fullmatch(left + right)
        if ends_line:
            return is_word(left + right) or not (is_word(left) and is_word(right))
        return not rest and is_word(left + right)

    def _is_entry(self, left: str, right: str, rest: str) -> bool:
        """Whether WordNet has it with the hyphen."""
        pair = f"{left}-{right}".lower()
        whole = pair + "".join(rest.lower().split())
        return self._lexicon.spells_entry(pair) or self._lexicon.spells_entry(whole)
