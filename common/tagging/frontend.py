"""Turns raw text into sentences whose targets have a lemma and a part of speech."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from common.arrays import Arrays
from common.compact import load_compact
from common.corpora.records import Sentence, Target
from common.nn import numpy_ops
from common.tagging.lexicon import Readings
from common.tagging.network import ABSENT, Featurizer, option_scores
from common.text.tokens import locate, split_sentences

SHIPPED = Path(__file__).with_name("frontend.npz")
_CERTAIN = 1000.0  # log odds
# From each reading's passage, start, end and number in the lexicon, whether it is wanted.
Filter = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Passage(NamedTuple):
    """Consecutive sentences of one text."""

    text: str
    tokens: list[str]
    gaps: list[str]
    starts: np.ndarray
    ends: np.ndarray
    lengths: list[int]  # of the sentences, in tokens


class Span(NamedTuple):
    passage: int
    start: int  # offsets in its text
    end: int


def passage_of(text: str) -> Passage:
    """A sentence also ends at a blank line."""
    tokens, gaps, starts, ends = locate(text)
    breaks = {gap for gap in set(gaps) if len(f" {gap} ".splitlines()) > 2}
    cuts = itertools.compress(itertools.count(), map(breaks.__contains__, gaps))
    paragraphs = (tokens[a:b] for a, b in itertools.pairwise([0, *cuts, len(tokens)]))
    lengths = [len(s) for paragraph in paragraphs for s in split_sentences(paragraph)]
    return Passage(text, tokens, gaps, starts, ends, lengths)


class FrontEnd:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.featurize = Featurizer(arrays)

    def analyse(
        self, passages: Sequence[Passage], only: Filter | None = None
    ) -> tuple[list[Sentence], list[Span]]:
        """The sentences, with a passage's number as their document, and each target's span.

        Spans never overlap. With `only`, the targets are the best of the readings that pass it.
        """
        tokens = [token for passage in passages for token in passage.tokens]
        if not tokens:
            return [], []
        gaps = [gap for passage in passages for gap in passage.gaps]
        lengths = [length for passage in passages for length in passage.lengths]
        starts, ends = (np.concatenate([p[field] for p in passages]) for field in (3, 4))
        owners = np.repeat(np.arange(len(passages)), [len(p.tokens) for p in passages])
        numbers = np.repeat(np.arange(len(lengths)), lengths)
        readings, batch = self.featurize(tokens, gaps, numbers, self.arrays["counts"])
        scores = option_scores(numpy_ops, self.arrays, batch, lambda values: values)
        scores = biased(scores, batch, self.arrays["biases"])
        if only:
            spans = owners[readings.first], starts[readings.first], ends[readings.last]
            passed = np.append(False, only(*spans, readings.word))[batch["options"]]
            scores = np.where(passed, scores + _CERTAIN, ABSENT)
        chosen = choose(readings, batch["options"], scores)
        first, last, word = (column[chosen] for column in readings[:3])

        # A multiword entry becomes one word, as in the corpora. Words keep their case, for the
        # models that read it, but not their accents.
        begins = np.ones(len(tokens), bool)
        for a, b in zip(first[last > first].tolist(), last[last > first].tolist(), strict=True):
            begins[a + 1 : b + 1] = False
        heads = np.flatnonzero(begins)
        tails = np.append(heads[1:], len(tokens)) - 1
        places = zip(
            *(x.tolist() for x in (owners[heads], starts[heads], ends[tails])), strict=True
        )
        texts = [passage.text for passage in passages]
        words = [texts[owner][start:end] for owner, start, end in places]
        for i in np.flatnonzero((tails > heads) | ~np.fromiter(map(str.isascii, words), bool)):
            plain = words[i].isascii()
            words[i] = "_".join(words[i].split() if plain else tokens[heads[i] : tails[i] + 1])

        word_bounds = heads.searchsorted(np.cumsum([0, *lengths]))
        positions = heads.searchsorted(first) - word_bounds[numbers[first]]
        entries = map(self.featurize.lexicon.words.__getitem__, word.tolist())
        targets = [
            Target(str(id), position, entry[:-2], entry[-1])
            for id, (position, entry) in enumerate(zip(positions.tolist(), entries, strict=True))
        ]
        target_bounds = numbers[first].searchsorted(np.arange(len(lengths) + 1))
        sentences = [
            Sentence(str(owner), tuple(words[a:b]), ("",) * (b - a), tuple(targets[c:d]))
            for owner, (a, b), (c, d) in zip(
                owners[heads[word_bounds[:-1]]].tolist(),
                itertools.pairwise(word_bounds.tolist()),
                itertools.pairwise(target_bounds.tolist()),
                strict=True,
            )
        ]
        located = (x.tolist() for x in (owners[first], starts[first], ends[last]))
        return sentences, list(map(Span, *located, strict=True))


def biased(scores: np.ndarray, batch: Arrays, biases: np.ndarray) -> np.ndarray:
    """Adds the first of `biases` to all but familiar readings, and the second to multiword ones."""
    own = biases[0] * ~batch["familiar"] + biases[1] * (batch["last"] > batch["first"])
    return scores + np.append(np.float32(0), own)[batch["options"]]


def choose(readings: Readings, options: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """From the left, each free token's best reading, where its readings together beat none."""
    tokens = np.flatnonzero(np.exp(np.minimum(scores, 1)).sum(axis=1) > 1)
    chosen = options[tokens, scores[tokens].argmax(axis=1)] - 1
    last, kept = readings.last[chosen], np.ones(len(tokens), bool)
    for i in np.flatnonzero(last > tokens).tolist():
        if kept[i]:
            kept[i + 1 : tokens.searchsorted(last[i], "right")] = False
    return chosen[kept]


@functools.cache
def shipped() -> FrontEnd:
    return FrontEnd(load_compact(SHIPPED, SHIPPED))
