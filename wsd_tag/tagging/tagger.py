"""Senses for raw text, with any model."""

import bisect
import collections
import contextlib
import dataclasses
import functools
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from wsd_tag.errors import WsdError
from wsd_tag.frontend.lexicon import FURTHEST_PARTICLE
from wsd_tag.instances import Ranker
from wsd_tag.shipped import DEFAULT
from wsd_tag.tagging import jobs as batch_jobs
from wsd_tag.tagging import parts
from wsd_tag.tagging.examples import checked_examples, save_examples
from wsd_tag.tagging.jobs import PartTagger, in_threads, processes
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.origin import Origin, kept_model
from wsd_tag.tagging.parts import Part
from wsd_tag.tagging.spans import Span
from wsd_tag.tagging.words import Word, Words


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
        return {"_origin": self._known_origin("be pickled")}

    @functools.cached_property
    def _model(self) -> Model:
        """An unpickled tagger loads at its first use, where a pool can report a failure."""
        assert self._origin is not None
        return kept_model(self._origin)

    @property
    def system(self) -> Ranker:
        return self._model.system

    def tag(self, text: str) -> Words:
        """The words of `text` that have a sense, in order. They never overlap."""
        return Words(itertools.chain.from_iterable(self.tag_stream([text])), text)

    def tag_many(self, texts: Iterable[str], jobs: int = 1) -> Iterator[Words]:
        """A list for each text. It reads a few batches ahead, and is faster than `tag` on each.

        More `jobs` than 1 are processes.
        """
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; tag takes one")
        return self.tag_hinted((Part(parts.require_text(text)) for text in texts), jobs)

    def tag_hinted(self, texts: Iterable[Part], jobs: int = 1) -> Iterator[Words]:
        """`tag_many`, for whole texts that may come with another tagger's hints."""
        waiting: collections.deque[tuple[Part, str]] = collections.deque()

        def all_parts() -> Iterator[Part]:
            for whole in texts:
                for part in parts.parts_of_whole(whole):
                    waiting.append((part, whole.text))
                    yield part

        words: list[Word] = []
        with self.part_tagger(jobs) as tag_parts:
            for own_words in tag_parts(all_parts()):
                part, text = waiting.popleft()
                words += own_words
                if part.end == len(text):
                    yield Words(words, text)
                    words = []

    def tag_stream(self, blocks: Iterable[str]) -> Iterator[list[Word]]:
        """Tags one text of any length, which arrives in `blocks`, and yields its words in parts."""
        if isinstance(blocks, str):
            blocks = [blocks]
        return in_threads(self._model, parts.parts_of(blocks))

    def part_tagger(self, jobs: int = 1) -> contextlib.AbstractContextManager[PartTagger]:
        """For a caller that cuts its own parts, and keeps the processes between calls."""
        if operator.index(jobs) < 1:
            raise WsdError(f"jobs={jobs}: must be at least 1")
        if jobs == 1:
            return contextlib.nullcontext(functools.partial(in_threads, self._model))
        return processes(self._known_origin("tag in several processes"), jobs)

    def tag_tokens(self, tokens: Iterable[str]) -> list[Word]:
        """Takes your own tokens. A word's `start` and `end` then count tokens, not characters."""
        if isinstance(tokens, str):
            raise TypeError("tag_tokens takes a list of tokens; tag takes a text")
        tokens = list(tokens)
        text = " ".join(tokens)
        next_starts = list(itertools.accumulate(len(token) + 1 for token in tokens))

        def in_tokens(start: int, end: int) -> tuple[int, int]:
            return bisect.bisect(next_starts, start), bisect.bisect(next_starts, end - 1) + 1

        words: list[Word] = []
        for word in self.tag(text):
            word.start, word.end = in_tokens(word.start, word.end)
            if word.particle:
                word.particle = in_tokens(*word.particle)
            if not words or word.start >= words[-1].end:  # a token gets one sense at most
                words.append(word)
        return words

    def tag_span(self, text: str, start: int, end: int, pos: str | None = None) -> Word | None:
        """The sense of `text[start:end]`, or None if WordNet lacks it, or lacks it as a `pos`.

        Where `tag` finds that word, this is the same one.
        """
        [word] = self.tag_spans(text, [Span(start, end, pos=pos)])
        return word

    def tag_spans(self, text: str, spans: Iterable[Sequence[Any]]) -> list[Word | None]:
        """`tag_span` for each (start, end), (start, end, lemma) or (start, end, lemma, pos)."""
        cuts = _cuts(parts.require_text(text))
        checked = [Span.checked(fields, text) for fields in spans]
        places_by_part = collections.defaultdict(list)
        for place, span in enumerate(checked):
            number = cuts.number_at(span.start)
            places_by_part[number, max(span.end, cuts.bounds[number + 1])].append(place)

        def words_in(number_and_end: tuple[int, int]) -> list[Word | None]:
            own_spans = [checked[place] for place in places_by_part[number_and_end]]
            return self._model.words_at(*cuts.part(*number_and_end), own_spans)

        by_part = batch_jobs.side_by_side(words_in, list(places_by_part))
        answers: list[Word | None] = [None] * len(checked)
        for places, words in zip(places_by_part.values(), by_part, strict=True):
            for place, word in zip(places, words, strict=True):
                answers[place] = word
        return answers

    def word_at(self, text: str, offset: int) -> Word | None:
        """The word that `tag` finds at this character, which may lie in a verb's particle."""
        cuts = _cuts(parts.require_text(text))
        if not 0 <= operator.index(offset) <= len(text):
            raise WsdError(f"{offset} is not an offset in a text of {len(text)} characters")
        number = cuts.number_at(offset)
        _, words = self._model.tagged_part(*cuts.part(number, cuts.bounds[number + 1]))
        after = bisect.bisect(words, offset, key=lambda word: word.start)
        for word in reversed(words[max(0, after - FURTHEST_PARTICLE) : after]):
            if offset < word.end or offset in range(*word.particle or (0, 0)):
                return word.copy()  # the caller may change its own
        return None

    def adapted(self, examples: Iterable[Sequence[Any] | Mapping[str, Any]]) -> Tagger:
        """A new tagger that has also learnt from these `Example`s, or tuples or dictionaries."""
        origin = self._known_origin("be adapted")
        all_examples = origin.examples + checked_examples(examples)
        return Tagger.load(dataclasses.replace(origin, examples=all_examples))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its examples, and where its model is, as a JSON file for `load`."""
        origin = self._known_origin("be saved")
        save_examples(Path(path).expanduser(), origin.name, origin.folder, origin.examples)

    def _known_origin(self, purpose: str) -> Origin:
        if self._origin is None:
            raise TypeError(f"only a tagger that came from load() can {purpose}")
        return self._origin


def load(model: str | os.PathLike[str] | None = None) -> Tagger:
    """A tagger with a shipped model by its name, or from a run folder of any kind or a saved file.

    A folder that is named like a shipped model is "./fast", or a `Path`.
    """
    return Tagger.load(Origin.of(DEFAULT if model is None else model))


def load_folder(folder: str | os.PathLike[str]) -> Tagger:
    """As `load`, but it takes no string for a shipped model's name."""
    return Tagger.load(Origin.at(folder))


class _Cuts(NamedTuple):
    """Where `tag` cuts a text into parts."""

    text: str
    bounds: list[int]  # each part's start, and then the text's end

    def number_at(self, offset: int) -> int:
        return bisect.bisect(self.bounds, offset, hi=len(self.bounds) - 1) - 1

    def part(self, number: int, end: int) -> tuple[Part, bool]:
        """The part up to `end`, and whether `tag` would tag others at the same time."""
        start = self.bounds[number]
        threads = batch_jobs.THREADS
        parts_from_its_group_on = len(self.bounds) - 1 - number // threads * threads
        return Part(self.text[start:end], start), min(parts_from_its_group_on, threads) > 1


@functools.lru_cache(1)  # a string remembers its hash, so a book is found again at once
def _cuts(text: str) -> _Cuts:
    return _Cuts(text, [*(part.origin for part in parts.parts_of([text])), len(text)])
