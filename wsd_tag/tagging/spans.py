"""The caller's own spans: which entry each one is, whether or not the front end would take it."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from wsd_tag.errors import WsdError
from wsd_tag.frontend.choice import Choice, Found
from wsd_tag.frontend.hints import NO_PARTICLE
from wsd_tag.frontend.lexicon import POS, Lexicon


class Span(NamedTuple):
    """A stretch of a text. Its lemma and part of speech may be left to the tagger."""

    start: int
    end: int
    lemma: str | None = None
    pos: str | None = None

    @classmethod
    def checked(cls, fields: Sequence[Any], text: str) -> Self:
        """Without spaces at its ends, and with its lemma as WordNet spells it."""
        start, end, lemma, pos = cls(*fields)
        start, end = operator.index(start), operator.index(end)
        if not 0 <= start <= end <= len(text):
            raise WsdError(f"{start} to {end} is not a span of a text of {len(text)} characters")
        start = end - len(text[start:end].lstrip())
        end = start + len(text[start:end].strip())
        lemma = "_".join(lemma.lower().split()) if lemma else None
        return cls(start, end, lemma, None if pos is None else _checked_pos(pos))

    def allows(self, lemma: str, pos: str) -> bool:
        return self.lemma in (None, lemma) and self.pos in (None, pos)


def _checked_pos(pos: str) -> str:
    letter = "a" if pos.lower() == "s" else pos.lower()  # WordNet's satellites are adjectives
    if letter not in POS:
        raise WsdError(f"{pos}: not a part of speech; use n, v, a or r")
    return letter


def insisted(choice: Choice, lexicon: Lexicon, tokens: range, span: Span) -> Found | None:
    """The span's `tokens` as one word: their best reading that it allows, or else its own lemma."""
    for reading in choice.ranked_at(tokens):
        lemma, _, pos = lexicon.words[choice.readings.word[reading]].rpartition(" ")
        if span.allows(lemma, pos):
            return choice.found(np.array([reading]))
    entries = lexicon.entries_of(span.lemma) if span.lemma else []
    allowed = [entry for entry in entries if span.pos in (None, POS[lexicon.pos[entry]])]
    if not allowed:
        return None
    entry = max(allowed, key=lambda entry: lexicon.sense_counts[entry])
    return Found(*(np.array([own]) for own in (tokens[0], tokens[-1], NO_PARTICLE, entry, 1.0)))


def context_of(words: Found, choice: Choice, lexicon: Lexicon) -> Found:
    """The usual words that have a say in the senses of `words`.

    Those are the same entries elsewhere, and one ambiguous word of each sentence, as a model skips
    a sentence that has none.
    """
    usual = choice.found()
    ambiguous = np.flatnonzero(lexicon.sense_counts[usual.entry] > 1)
    _, firsts = np.unique(choice.tokens.sentence[usual.first[ambiguous]], return_index=True)
    has_say = np.isin(usual.entry, words.entry)
    has_say[ambiguous[firsts]] = True
    return usual.only(has_say)


def rounds(words: Sequence[Found]) -> Iterator[tuple[list[int], Found]]:
    """Groups single words so that none in a group overlap. Yields their places, and them."""
    waiting = sorted(range(len(words)), key=lambda place: words[place].first[0])
    while waiting:
        taken: list[int] = []
        left: list[int] = []
        for place in waiting:
            is_clear = not taken or words[place].first[0] > words[taken[-1]].last[0]
            (taken if is_clear else left).append(place)
        fields = zip(*(words[place] for place in taken), strict=True)
        yield taken, Found(*map(np.concatenate, fields))
        waiting = left
