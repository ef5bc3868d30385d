"""The one tokeniser. Corpora, glosses and unlabelled text all pass through it, so they agree."""

import re

# Hyphens and underscores only separate: "change-ringing" and "change_ringing" are two tokens.
_TOKEN = re.compile(
    r"""
      [a-z]++(?=[ ])                        # most tokens, so tried first
    | (?:[a-z]\.){2,}                       # u.s.
    | (?:mrs?|ms|dr|prof|st|jr|sr|inc|corp|co|ltd|vs)\.
    | [^\W_]+?(?=n't\b) | n't\b             # do n't
    | '(?:s|re|ve|ll|d|m)\b
    | \d+(?:[.,:]\d+)+
    | [^\W_]+
    | -- | \.\.\. | [^\w\s\-\ufeff]
    """,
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
_SENTENCE_ENDS = frozenset(".?!")
_CLOSERS = _SENTENCE_ENDS | frozenset("\"')")


def tokenize(text: str) -> list[str]:
    """Lower-case tokens, with clitics split off as the Penn Treebank does."""
    return _TOKEN.findall(_RESPELT.sub(lambda match: _SPELLINGS[match[0]], text.lower()))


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
