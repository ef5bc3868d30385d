"""Senses for raw text, with any model."""

import functools
import itertools
import operator
import os
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from wsd_tag.errors import WsdError
from wsd_tag.frontend.lexicon import POS
from wsd_tag.instances import Ranker
from wsd_tag.tagging import parts
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.origin import Origin, kept_model
from wsd_tag.tagging.parts import Part
from wsd_tag.tagging.words import Word

THREADS = min(4, os.cpu_count() or 1)  # batches at a time; more would only wait for the interpreter


class Tagger:
    """Threads may share one. It pickles as the name or folder of its model."""

    _origin: Origin | None = None

    def __init__(self, system: Ranker) -> None:
        self._model = Model(system)

    @classmethod
    def load(cls, origin: Origin) -> Self:
        tagger = cls.__new__(cls)
        tagger._origin = origin
        tagger._model = origin.model()
        return tagger

    def __getstate__(self) -> dict[str, Origin]:
        if self._origin is None:
            raise TypeError("only a tagger that came from load() can be pickled")
        return {"_origin": self._origin}

    @functools.cached_property
    def _model(self) -> Model:
        """An unpickled tagger loads at its first use, where a pool can report a failure."""
        assert self._origin is not None
        return kept_model(self._origin)

    @property
    def system(self) -> Ranker:
        return self._model.system

    def tag(self, text: str) -> list[Word]:
        """The words of `text` that have a sense, in order. They never overlap."""
        return [word for words in self.tag_stream([text]) for word in words]

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Word]]:
        """A list for each text. It reads a few batches ahead, and is faster than `tag` on each."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; tag takes one")
        for are_long, neighbours in itertools.groupby(texts, parts.is_long):
            if are_long:
                yield from map(self.tag, neighbours)
            else:
                yield from self._tagged(parts.batches_of(neighbours))

    def tag_stream(self, blocks: Iterable[str]) -> Iterator[list[Word]]:
        """Tags one text of any length, which arrives in `blocks`, and yields its words in parts."""
        if isinstance(blocks, str):
            blocks = [blocks]
        return self._tagged([part] for part in parts.parts_of(blocks))

    def tag_tokens(self, tokens: Iterable[str]) -> list[Word]:
        """Takes your own tokens. A word's `start` and `end` then count tokens, not characters."""
        if isinstance(tokens, str):
            raise TypeError("tag_tokens takes a list of tokens; tag takes a text")
        tokens = list(tokens)
        text = " ".join(tokens)
        next_token_starts = np.cumsum([len(token) + 1 for token in tokens])
        words: list[Word] = []
        for word in self.tag(text):
            outer_characters = [word.start, word.end - 1]
            first, last = next_token_starts.searchsorted(outer_characters, "right").tolist()
            if not words or first >= words[-1].end:  # a token gets one sense at most
                word.start, word.end = first, last + 1
                words.append(word)
        return words

    def tag_span(self, text: str, start: int, end: int, pos: str | None = None) -> Word | None:
        """The sense of `text[start:end]`, or None if WordNet lacks it, or lacks it as a `pos`.

        Where `tag` finds that word, this is the same one.
        """
        start, end = operator.index(start), operator.index(end)
        if not 0 <= start <= end <= len(parts.require_text(text)):
            raise WsdError(f"{start} to {end} is not a span of a text of {len(text)} characters")
        wanted_pos = POS if pos is None else (_checked_pos(pos),)
        # Spaces around the word may lie in other parts.
        word_start = end - len(text[start:end].lstrip())
        word_end = word_start + len(text[start:end].strip())
        part, has_company = _part_at(text, word_start)
        if word_end > part.end:
            part = Part(text[part.origin : word_end], part.origin)
        return self._model.word_at(part, has_company, start, end, wanted_pos)

    def _tagged(self, batches: Iterable[list[Part]]) -> Iterator[list[Word]]:
        for group in _groups(batches):
            yield from self._model.words(group)


def load(folder: str | os.PathLike[str] | None = None) -> Tagger:
    """A tagger with the shipped model, or with the model in a run folder of any kind."""
    return Tagger.load(Origin.of(folder))


def _groups[T](batches: Iterable[T]) -> Iterator[tuple[T, ...]]:
    """Those that are tagged at the same time."""
    return itertools.batched(batches, THREADS, strict=False)


def _part_at(text: str, offset: int) -> tuple[Part, bool]:
    """The part that holds `offset`, and whether `tag` would tag others at the same time."""
    for group in _groups(parts.parts_of([text])):
        for part in group:
            if offset < part.end or part.end == len(text):
                return part, len(group) > 1
    raise AssertionError("the parts cover the text")


def _checked_pos(pos: str) -> str:
    letter = "a" if pos.lower() == "s" else pos.lower()  # WordNet's satellites are adjectives
    if letter not in POS:
        raise WsdError(f"{pos}: not a part of speech; use n, v, a or r")
    return letter
