"""Asks the shipped front end which of WordNet's entries some words are, in their context."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wsd_tag.frontend import analysis as frontend

_BATCH = 500  # questions


class Question(NamedTuple):
    before: str
    after: str
    spelling: str
    lemma: str  # that the entry must have, or ""
    pos: str  # likewise


def likeliest_entries(questions: Iterable[Question]) -> Iterator[tuple[str, str] | None]:
    """For each question a lemma and a part of speech, or None if no entry is spelled so."""
    for batch in itertools.batched(questions, _BATCH, strict=False):
        yield from _answered(batch)


def _answered(questions: Sequence[Question]) -> Iterator[tuple[str, str] | None]:
    front_end = frontend.shipped()
    texts = [f"{question.before} {question.spelling} {question.after}" for question in questions]
    choice = front_end.choice(front_end.listing(texts))
    for number, question in enumerate(questions):
        start = len(question.before) + 1
        tokens = choice.tokens.touched(number, start, start + len(question.spelling))
        entries = choice.readings.word[choice.ranked_at(tokens)].tolist() if tokens else []
        pairs = (front_end.lexicon.words[entry].rpartition(" ") for entry in entries)
        fitting = (
            (lemma, pos)
            for lemma, _, pos in pairs
            if question.lemma in ("", lemma) and question.pos in ("", pos)
        )
        yield next(fitting, None)
