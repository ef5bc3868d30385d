"""A loaded model behind the front end: from parts of texts to their words."""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wsd_tag.frontend.analysis import load_front_end
from wsd_tag.frontend.choice import Choice, Found
from wsd_tag.frontend.hints import NO_PARTICLE, token_hints
from wsd_tag.glosses.portable import Encoded, PortableSystem
from wsd_tag.instances import Ranker
from wsd_tag.shipped import FRONT_END
from wsd_tag.tagging.cases import CaseWeights
from wsd_tag.tagging.parts import Part
from wsd_tag.tagging.readers import ArrayReader, Ranked, SentenceReader
from wsd_tag.tagging.spans import Span, context_of, insisted, rounds
from wsd_tag.tagging.threads import forks_held_back, one_blas_thread
from wsd_tag.tagging.words import Entry, Word

# Up to this many characters, BLAS threads gain little, and lose much when the cores are busy.
_SHORT = 4096
_KEPT_PARTS = 4  # callers tend to ask for one span after another of the same text


class Analysis(NamedTuple):
    """A batch, before any sense is chosen."""

    parts: Sequence[Part]
    choice: Choice
    encoded: Encoded


class Model:
    """Threads may share one."""

    def __init__(
        self, system: Ranker, front_end_file: Path = FRONT_END, runs_in_tensorflow: bool = False
    ) -> None:
        self.system = system
        self.front_end_file = front_end_file
        with forks_held_back():
            self.front_end = load_front_end(front_end_file)
        lexicon = self.front_end.lexicon
        self.reader: ArrayReader | SentenceReader
        if isinstance(system, PortableSystem):
            self.reader = ArrayReader(system, lexicon)
        else:
            self.reader = SentenceReader(system, lexicon, runs_in_tensorflow)
        self._case_weights = CaseWeights(self.front_end, system.inventory)
        self._entries = functools.lru_cache(1 << 15)(self._entry)
        self.tagged_part = functools.lru_cache(_KEPT_PARTS)(self._tagged_part)

    def words(self, batches: Sequence[list[Part]]) -> list[list[Word]]:
        """A list for each part of each batch. The batches are tagged at the same time."""
        has_company = len(batches) > 1

        def tagged(batch: list[Part]) -> list[list[Word]]:
            with _suitable_blas_threads(batch, has_company):
                analysis = self.analysed(batch)
                return self.words_of(analysis, analysis.choice.found())

        with forks_held_back():
            if not has_company:
                return tagged(batches[0])
            # With a core for each batch, one's Python overlaps another's matrix products.
            with ThreadPoolExecutor(len(batches)) as pool:
                return [words for batch in pool.map(tagged, batches) for words in batch]

    def words_at(self, part: Part, has_company: bool, spans: Sequence[Span]) -> list[Word | None]:
        """For each span, the word made of the tokens that it touches.

        It is what `words` gives, unless that leaves these tokens out or reads them in another way.
        `has_company` says whether that would get other batches too: it sets the BLAS's threads,
        and with them a probability's last digit.
        """
        analysis, usual_words = self.tagged_part(part, has_company)
        choice, tokens = analysis.choice, analysis.choice.tokens
        usual = {(word.start, word.end): word for word in usual_words}
        answers: list[Word | None] = [None] * len(spans)
        unusual: list[tuple[int, Found]] = []
        for place, span in enumerate(spans):
            word = usual.get((span.start, span.end))  # most spans are just those of a word
            if word and span.allows(word.lemma, word.pos):
                answers[place] = word.copy()
                continue
            touched = tokens.touched(0, span.start - part.origin, span.end - part.origin)
            if not touched or span.start == span.end:
                continue
            start, end = tokens.starts[touched[0]], tokens.ends[touched[-1]]
            word = usual.get((start + part.origin, end + part.origin))  # widened to whole tokens
            if word and span.allows(word.lemma, word.pos):
                answers[place] = word.copy()
            elif found := insisted(choice, self.front_end.lexicon, touched, span):
                unusual.append((place, found))

        with forks_held_back(), _suitable_blas_threads([part], has_company):
            for members, found in rounds([found for _, found in unusual]):
                others = context_of(found, choice, self.front_end.lexicon)
                [words] = self.words_of(analysis, found.merged(others))
                word_at = {word.start - part.origin: word for word in words}
                for member, start in zip(members, tokens.starts[found.first].tolist(), strict=True):
                    answers[unusual[member][0]] = word_at.get(start)
        return answers

    def analysed(self, batch: Sequence[Part]) -> Analysis:
        listing = self.front_end.listing([part.text for part in batch])
        encoded = self.reader.encoded(listing.tokens)
        hints = None
        if any(part.hints for part in batch):
            own_hints = (np.array(part.hints, np.int64) for part in batch)
            hints = token_hints(listing.tokens, own_hints)
        return Analysis(batch, self.front_end.choice(listing, hints, encoded.states), encoded)

    def words_of(self, analysis: Analysis, found: Found) -> list[list[Word]]:
        """Gives the found words their senses. Returns a list for each part."""
        tokens = analysis.choice.tokens
        ranked = self.reader.ranked(tokens, analysis.encoded, found)
        self._case_weights.apply(tokens, ranked)
        words = self._words(analysis, ranked)
        bounds = tokens.owner[ranked.found.first].searchsorted(np.arange(len(analysis.parts) + 1))
        return [words[start:stop] for start, stop in itertools.pairwise(bounds.tolist())]

    def _tagged_part(self, part: Part, has_company: bool) -> tuple[Analysis, list[Word]]:
        with forks_held_back(), _suitable_blas_threads([part], has_company):
            analysis = self.analysed([part])
            [words] = self.words_of(analysis, analysis.choice.found())
        return analysis, words

    def _words(self, analysis: Analysis, ranked: Ranked) -> list[Word]:
        found, instances, table = ranked
        tokens = analysis.choice.tokens
        # A slice of this tuple is a copy, where a slice of the array would keep all of it alive.
        is_sense = np.arange(table.shape[1]) < instances.sense_count[:, None]
        all_probabilities = tuple(table[is_sense].tolist())
        best_ranks = table.argmax(axis=1)
        best_probabilities = table[np.arange(len(table)), best_ranks]
        columns = (
            tokens.owner[found.first],
            tokens.starts[found.first],
            tokens.ends[found.last],
            instances.word,
            instances.sense_count.cumsum(),
            best_ranks,
            best_probabilities,
            self.front_end.confidences(found.certainty, best_probabilities),
        )
        words = []
        taken = 0
        for owner, start, end, entry, stop, best, probability, confidence in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            lemma, pos, labels = self._entries(entry)
            key, definition = labels[best]
            text, origin, _ = analysis.parts[owner]
            word = Word(
                key,
                probability,
                definition,
                text[start:end],
                origin + start,
                origin + end,
                lemma,
                pos,
                confidence,
                None,
                labels,
                all_probabilities[taken:stop],
            )
            words.append(word)
            taken = stop

        for place in np.flatnonzero(found.particle != NO_PARTICLE).tolist():
            token = found.particle[place]
            origin = analysis.parts[tokens.owner[token]].origin
            start, end = tokens.starts[token].item(), tokens.ends[token].item()
            words[place].particle = origin + start, origin + end
        return words

    def _entry(self, number: int) -> Entry:
        inventory = self.system.inventory
        senses = range(*inventory.word_starts[number : number + 2].tolist())
        labels = tuple(
            (inventory.keys[sense], None if inventory.is_wordnet else inventory.definition(sense))
            for sense in senses
        )
        return Entry(*inventory.word(number), labels)


def _suitable_blas_threads(
    batch: Sequence[Part], has_company: bool
) -> contextlib.AbstractContextManager[None]:
    is_short = sum(len(part.text) for part in batch) <= _SHORT
    return one_blas_thread() if is_short or has_company else contextlib.nullcontext()
