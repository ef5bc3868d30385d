"""English inflection: the bases of which a token may be a form."""

import re
from collections.abc import Sequence

INFLECTIONS = range(5)
PLAIN, S, PAST, ING, DEGREE = INFLECTIONS
Irregular = tuple[str, str, str]  # an irregular form, its base, and their part of speech
type Rule = tuple[str, str]  # an ending to take off, and what to put back

CONTRACTIONS: list[Irregular] = [
    ("'s", "be", "v"),
    ("'re", "be", "v"),
    ("'m", "be", "v"),
    ("'ve", "have", "v"),
    ("n't", "not", "r"),
]
_LOOKS_INFLECTED = re.compile(r"([^s]s|men|ed|ing|er|est)$")


def _rules_of(suffix: str) -> list[Rule]:
    """For a suffix that starts with a vowel, as in "baked", "walked" and "stopped"."""
    doubled = [(2 * letter + suffix, letter) for letter in "bdglmnprt"]
    return [(suffix, "e"), (suffix, ""), *doubled]


_ES_RULES = [(f"{stem}es", stem) for stem in ("s", "x", "z", "ch", "sh", "o")]
_S_RULES = [("s", ""), ("ies", "y"), *_ES_RULES]
_RULES = {
    "n": [*_S_RULES, ("men", "man")],
    "v": [*_S_RULES, ("ied", "y"), *_rules_of("ed"), *_rules_of("ing")],
    "a": [*_rules_of("er"), *_rules_of("est")],
}


def bases_of(token: str, irregular: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each possible (base, part of speech), whether or not it is a word.

    `irregular` are the token's listed bases. They replace the rules of their part of speech.
    """
    bases = list(irregular)
    if not _LOOKS_INFLECTED.search(token):
        return bases
    irregular_pos = {pos for _, pos in irregular}
    for pos, rules in _RULES.items():
        if pos in irregular_pos:
            continue
        for ending, replacement in rules:
            if token.endswith(ending):
                base = token.removesuffix(ending) + replacement
                if len(base) > 1:
                    bases.append((base, pos))
    return bases


def inflection_of(token: str, pos: str) -> int:
    """For a token that is not its own base."""
    if pos == "n":
        return S
    if pos != "v":
        return DEGREE
    if token.endswith("ing"):
        return ING
    return S if token.endswith("s") else PAST
