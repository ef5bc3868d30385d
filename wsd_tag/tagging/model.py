"""A loaded model behind the front end: from parts of texts to their words."""

import contextlib
import dataclasses
import functools
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wsd_tag.errors import WsdError
from wsd_tag.frontend import analysis as frontend
from wsd_tag.frontend.analysis import Passage, Span
from wsd_tag.frontend.lexicon import POS
from wsd_tag.instances import Ranker
from wsd_tag.records import Sentence
from wsd_tag.tagging.parts import Part
from wsd_tag.tagging.threads import forks_held_back, one_blas_thread
from wsd_tag.tagging.words import Label, Word

# Up to this many characters, BLAS threads gain little, and lose much when the cores are busy.
_SHORT = 4096


class Model:
    """Threads may share one."""

    def __init__(self, system: Ranker, runs_in_tensorflow: bool = False) -> None:
        self.system = system
        self._only_process = os.getpid() if runs_in_tensorflow else None
        with forks_held_back():
            self._front_end = frontend.shipped()
        stateless = getattr(system, "stateless", False)
        self._turn = contextlib.nullcontext() if stateless else threading.Lock()
        self._labels = functools.lru_cache(1 << 15)(self._labels_of)
        # Callers tend to ask for one span after another of the same text.
        self._last_part = functools.lru_cache(1)(self._passage_and_words)

    def words(self, batches: Sequence[list[Part]]) -> list[list[Word]]:
        """A list for each part of each batch. The batches are tagged at the same time."""
        has_company = len(batches) > 1

        def tagged(batch: list[Part]) -> list[list[Word]]:
            with _suitable_blas_threads(batch, has_company):
                passages = [frontend.passage_of(part.text) for part in batch]
                return self._ranked(batch, *self._front_end.analyse(passages))

        with forks_held_back():
            if not has_company:
                return tagged(batches[0])
            # With a core for each batch, one's Python overlaps another's matrix products.
            with ThreadPoolExecutor(len(batches)) as pool:
                return [words for batch in pool.map(tagged, batches) for words in batch]

    def word_at(
        self, part: Part, has_company: bool, start: int, end: int, wanted_pos: Sequence[str]
    ) -> Word | None:
        """The word made of the tokens that a span touches, as one of `wanted_pos`.

        It is what `words` gives, unless that leaves these tokens out or reads them in another way.
        `has_company` says whether that would get other batches too: it sets the BLAS's threads,
        and with them a probability's last digit.
        """
        with forks_held_back():
            passage, words = self._last_part(part, has_company)
            starts = passage.starts + part.origin
            ends = passage.ends + part.origin
            touched = np.flatnonzero((ends > start) & (starts < end))
            if not len(touched):
                return None
            span = starts[touched[0]].item(), ends[touched[-1]].item()

            def match_among(words: list[Word]) -> Word | None:
                for word in words:
                    if (word.start, word.end) == span and word.pos in wanted_pos:
                        return word
                return None

            if word := match_among(words):
                return dataclasses.replace(word)  # the caller may change its own copy
            with _suitable_blas_threads([part], has_company):
                return match_among(self._words_insisting(part, passage, span, wanted_pos))

    def _passage_and_words(self, part: Part, has_company: bool) -> tuple[Passage, list[Word]]:
        passage = frontend.passage_of(part.text)
        with _suitable_blas_threads([part], has_company):
            [words] = self._ranked([part], *self._front_end.analyse([passage]))
        return passage, words

    def _words_insisting(
        self, part: Part, passage: Passage, span: tuple[int, int], wanted_pos: Sequence[str]
    ) -> list[Word]:
        """The part's words when `span` has to be one of them; none if it can't be."""
        start, end = (offset - part.origin for offset in span)
        pos_of_entry = self._front_end.featurize.lexicon.pos
        pos_numbers = [POS.index(pos) for pos in wanted_pos]

        def asked(
            _passages: np.ndarray, starts: np.ndarray, ends: np.ndarray, entries: np.ndarray
        ) -> np.ndarray:
            return (starts == start) & (ends == end) & np.isin(pos_of_entry[entries], pos_numbers)

        sentences, spans = self._front_end.analyse([passage], asked, with_others=True)
        if Span(0, start, end) not in spans:
            return []
        [words] = self._ranked([part], sentences, spans)
        return words

    def _ranked(
        self, batch: list[Part], sentences: list[Sentence], spans: list[Span]
    ) -> list[list[Word]]:
        """Gives the front end's targets their senses."""
        if self._only_process not in (None, os.getpid()):
            raise WsdError(
                "this model runs in TensorFlow, which hangs in a forked process; "
                'start workers with multiprocessing.get_context("spawn")'
            )
        with self._turn:
            instances, table = self.system.rank(sentences)
        # A slice of this tuple is a copy, where a slice of the array would keep all of it alive.
        is_sense = np.arange(table.shape[1]) < instances.sense_count[:, None]
        all_probabilities = tuple(table[is_sense].tolist())

        words: list[list[Word]] = [[] for _ in batch]
        taken = 0
        entries = instances.word.tolist()
        best_ranks = table.argmax(axis=1).tolist()
        for target, entry, best in zip(instances.targets, entries, best_ranks, strict=True):
            labels = self._labels(entry)
            probabilities = all_probabilities[taken : taken + len(labels)]
            taken += len(labels)
            key, definition = labels[best]
            owner, start, end = spans[int(target.id)]
            text, origin = batch[owner]
            word = Word(
                key,
                probabilities[best],
                definition,
                text[start:end],
                origin + start,
                origin + end,
                target.lemma,
                target.pos,
                labels,
                probabilities,
            )
            words[owner].append(word)
        return words

    def _labels_of(self, entry: int) -> tuple[Label, ...]:
        inventory = self.system.inventory
        senses = inventory.senses(*inventory.word(entry))
        if inventory.is_wordnet:
            return tuple((inventory.keys[sense], None) for sense in senses)
        return tuple((inventory.keys[sense], inventory.definition(sense)) for sense in senses)


def _suitable_blas_threads(
    batch: list[Part], has_company: bool
) -> contextlib.AbstractContextManager[None]:
    is_short = sum(len(part.text) for part in batch) <= _SHORT
    return one_blas_thread() if is_short or has_company else contextlib.nullcontext()
