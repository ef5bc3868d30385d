"""Asks the shipped front end which of WordNet's entries some words are, in their context."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wsd_tag.frontend import analysis as frontend
from wsd_tag.records import targets_of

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


def _answered(questions: Sequence[Question]) -> list[tuple[str, str] | None]:
    front_end = frontend.shipped()
    entries = front_end.featurize.lexicon.words
    passages = [frontend.passage_of(f"{q.before} {q.spelling} {q.after}") for q in questions]
    extents = list(map(_extent, questions, passages, strict=True))

    def fits(number: int, start: int, end: int, entry: int) -> bool:
        question = questions[number]
        lemma, _, pos = entries[entry].rpartition(" ")
        allowed = question.lemma in ("", lemma) and question.pos in ("", pos)
        return allowed and (start, end) == extents[number]

    def only(*columns: np.ndarray) -> np.ndarray:
        return np.fromiter(map(fits, *(column.tolist() for column in columns), strict=True), bool)

    sentences, spans = front_end.analyse(passages, only)
    found = {
        span.passage: (target.lemma, target.pos)
        for span, target in zip(spans, targets_of(sentences), strict=True)
    }
    return [found.get(number) for number in range(len(questions))]


def _extent(question: Question, passage: frontend.Passage) -> tuple[int, int] | None:
    """The offsets at which the tokens of the question's spelling start and end."""
    start = len(question.before) + 1
    inside = (passage.starts >= start) & (passage.starts < start + len(question.spelling))
    return (passage.starts[inside][0], passage.ends[inside][-1]) if inside.any() else None
