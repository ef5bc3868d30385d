"""Senses for raw text, with any model."""

import contextlib
import itertools
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from common.corpora.records import Sentence, System
from common.errors import WsdError
from common.lexicon.inventory import Inventory
from common.lexicon.vocabulary import Ranking
from common.tagging import frontend
from common.tagging.lexicon import POS
from common.tagging.words import Word

BATCH = 1 << 16  # characters tagged at a time
THREADS = min(4, os.cpu_count() or 1)  # batches at a time; more would only wait for the interpreter
_BLAS = threading.Lock()  # its number of threads belongs to the whole process
# Where to cut a longer text: after its last paragraph, else sentence, else word.
_CUTS = [re.compile(f"(?s).*{end}") for end in (r"\n\r?\n", r"""[^\W\d]{4}[.?!]['"’”]*\s""", r"\s")]


class Ranker(System, Protocol):
    """A `System` that also gives each sense's probability."""

    @property
    def inventory(self) -> Inventory: ...

    def rank(self, sentences: Sequence[Sentence]) -> Ranking: ...


class Tagger:
    """Threads may share one."""

    def __init__(self, system: Ranker) -> None:
        self.system, self._front_end = system, frontend.shipped()
        stateless = getattr(system, "stateless", False)
        self._lock = contextlib.nullcontext() if stateless else threading.Lock()

    def tag(self, text: str) -> list[Word]:
        """The words of `text` that have a sense, in order. They never overlap."""
        return next(self.tag_many([text]))

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Word]]:
        """A list for each text. It reads a few batches ahead, and is faster than `tag` on each."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; tag takes one")
        for long, run in itertools.groupby(texts, _is_long):
            if long:
                for text in run:
                    yield [word for words in self.tag_stream([text]) for word in words]
            else:
                for _, tagged in self._in_threads(_batches(run)):
                    yield from tagged

    def tag_stream(self, blocks: Iterable[str]) -> Iterator[list[Word]]:
        """Tags one text of any length, which arrives in `blocks`, and yields its words in parts."""
        origin = 0
        for [part], [words] in self._in_threads([part] for part in _parts(blocks)):
            for word in words:
                word.start += origin
                word.end += origin
            origin += len(part)
            yield words

    def tag_tokens(self, tokens: Sequence[str]) -> list[Word]:
        """Takes your own tokens. A word's `start` and `end` then count tokens, not characters."""
        if isinstance(tokens, str):
            raise TypeError("tag_tokens takes a list of tokens; tag takes a text")
        ends = np.cumsum([len(token) + 1 for token in tokens])
        words: list[Word] = []
        for word in self.tag(" ".join(tokens)):
            first, last = ends.searchsorted([word.start, word.end - 1], "right").tolist()
            if not words or first >= words[-1].end:  # a token gets one sense at most
                word.start, word.end = first, last + 1
                words.append(word)
        return words

    def tag_span(self, text: str, start: int, end: int, pos: str | None = None) -> Word | None:
        """The sense of `text[start:end]`, or None if WordNet lacks it, or lacks it as a `pos`."""
        if not 0 <= start <= end <= len(text):
            raise WsdError(f"{start} to {end} is not a span of a text of {len(text)} characters")
        wanted = POS if pos is None else (pos.lower().replace("s", "a"),)
        if wanted[0] not in POS:
            raise WsdError(f"{pos}: not a part of speech; use n, v, a or r")
        origin = max(0, start - BATCH // 2)
        passage = frontend.passage_of(text[origin : end + BATCH // 2])
        inside = (passage.ends > start - origin) & (passage.starts < end - origin)
        if not inside.any():
            return None
        lexicon = self._front_end.featurize.lexicon

        def asked(_: object, starts: np.ndarray, ends: np.ndarray, words: np.ndarray) -> np.ndarray:
            exact = (starts == passage.starts[inside][0]) & (ends == passage.ends[inside][-1])
            return exact & np.isin(lexicon.pos[words], [*map(POS.index, wanted)])

        for word in self._words([passage], asked)[0]:
            word.start += origin
            word.end += origin
            return word
        return None

    def _in_threads(
        self, batches: Iterator[list[str]]
    ) -> Iterator[tuple[list[str], list[list[Word]]]]:
        """With a core for each batch, one's Python overlaps another's matrix products."""
        while group := [*itertools.islice(batches, THREADS)]:
            if len(group) == 1:
                tagged = [self._tagged(*group)]
            else:
                with _BLAS, threadpool_limits(1, "blas"), ThreadPoolExecutor(THREADS) as pool:
                    tagged = [*pool.map(self._tagged, group)]
            yield from zip(group, tagged, strict=True)

    def _tagged(self, texts: list[str]) -> list[list[Word]]:
        return self._words([*map(frontend.passage_of, texts)])

    def _words(
        self, passages: list[frontend.Passage], only: frontend.Filter | None = None
    ) -> list[list[Word]]:
        sentences, spans = self._front_end.analyse(passages, only)
        with self._lock:
            instances, probabilities = self.system.rank(sentences)
        inventory, ranks = self.system.inventory, probabilities.argmax(axis=1)
        words: list[list[Word]] = [[] for _ in passages]
        for (id, _, lemma, pos, _), sense, probability, row in zip(
            instances.targets,
            (instances.first_sense + ranks).tolist(),
            probabilities.max(axis=1).tolist(),
            probabilities,
            strict=True,
        ):
            owner, start, end = spans[int(id)]
            found = inventory.keys[sense], probability, inventory, sense
            text = passages[owner].text[start:end]
            words[owner].append(Word(*found, text, start, end, lemma, pos, row))
        return words


def _is_long(text: object) -> bool:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return len(text) > BATCH


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    waiting: list[str] = []
    size = 0
    for text in texts:
        if size + len(text) > BATCH:
            yield waiting
            waiting, size = [], 0
        waiting.append(text)
        size += len(text) + 16  # so that empty texts also fill a batch
    yield waiting


def _parts(blocks: Iterable[str]) -> Iterator[str]:
    """The same text in parts of at most `BATCH`, which don't depend on where the blocks end."""
    held = ""
    for block in blocks:
        held, start = held + block, 0
        while len(held) - start > BATCH:
            cuts = (cut.match(held, start + BATCH // 2, start + BATCH) for cut in _CUTS)
            end = next(itertools.chain((m.end() for m in cuts if m), [start + BATCH]))
            yield held[start:end]
            start = end
        held = held[start:]
    yield held
