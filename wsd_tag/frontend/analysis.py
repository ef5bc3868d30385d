"""Turns raw text into sentences whose targets have a lemma and a part of speech.

A reading is a run of tokens taken as one of WordNet's entries. The lexicon lists them all, the
network scores them, and the chosen ones become the targets.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays
from wsd_tag.compact import load_compact
from wsd_tag.frontend.features import Featurizer
from wsd_tag.frontend.lexicon import Readings
from wsd_tag.frontend.network import ABSENT, option_scores
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import locate, split_sentences

SHIPPED = Path(__file__).with_name("frontend.npz")
_CERTAIN = 1000.0  # log odds
# From each reading's passage, start, end and number in the lexicon, whether it is wanted.
Filter = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Passage(NamedTuple):
    """Consecutive sentences of one text."""

    text: str
    tokens: list[str]
    gaps: list[str]  # what stands before each token
    starts: np.ndarray  # of the tokens, in `text`
    ends: np.ndarray
    lengths: list[int]  # of the sentences, in tokens


class Span(NamedTuple):
    passage: int
    start: int  # offsets in its text
    end: int


def passage_of(text: str) -> Passage:
    """A sentence also ends at a blank line."""
    tokens, gaps, starts, ends = locate(text)
    breaks = {gap for gap in set(gaps) if _has_blank_line(gap)}
    paragraph_starts = [number for number, gap in enumerate(gaps) if gap in breaks]
    lengths = []
    for start, end in itertools.pairwise([0, *paragraph_starts, len(tokens)]):
        lengths += [len(sentence) for sentence in split_sentences(tokens[start:end])]
    return Passage(text, tokens, gaps, starts, ends, lengths)


def _has_blank_line(gap: str) -> bool:
    line_ends = len(f" {gap} ".splitlines()) - 1  # the spaces keep a line on each side
    return line_ends >= 2


class _Tokens(NamedTuple):
    """Several passages end to end. Every field has an item for each token."""

    spellings: list[str]
    gaps: list[str]
    starts: np.ndarray
    ends: np.ndarray
    passage: np.ndarray
    sentence: np.ndarray  # numbered through all the passages

    @classmethod
    def of(cls, passages: list[Passage]) -> Self:
        passage_lengths = [len(passage.tokens) for passage in passages]
        sentence_lengths = [length for passage in passages for length in passage.lengths]
        return cls(
            spellings=[token for passage in passages for token in passage.tokens],
            gaps=[gap for passage in passages for gap in passage.gaps],
            starts=np.concatenate([passage.starts for passage in passages]),
            ends=np.concatenate([passage.ends for passage in passages]),
            passage=np.repeat(np.arange(len(passage_lengths)), passage_lengths),
            sentence=np.repeat(np.arange(len(sentence_lengths)), sentence_lengths),
        )

    def spans(
        self, first: np.ndarray, last: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The passage, start and end of each run of tokens."""
        return self.passage[first], self.starts[first], self.ends[last]

    def span_triples(self, first: np.ndarray, last: np.ndarray) -> Iterable[tuple[int, int, int]]:
        """`spans`, one run at a time."""
        passages, starts, ends = self.spans(first, last)
        return zip(passages.tolist(), starts.tolist(), ends.tolist(), strict=True)


class FrontEnd:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.featurize = Featurizer(arrays)

    def analyse(
        self, passages: Iterable[Passage], only: Filter | None = None, *, with_others: bool = False
    ) -> tuple[list[Sentence], list[Span]]:
        """The sentences, with a passage's number as their document, and each target's span.

        Spans never overlap. With `only`, the targets are the best of the readings that pass it.
        `with_others` adds the usual targets around those, which a model needs as their context.
        """
        passages = list(passages)
        if not any(passage.tokens for passage in passages):
            return [], []
        tokens = _Tokens.of(passages)
        readings, options, scores = self._scored_readings(tokens)
        if only is None:
            chosen = choose(readings, options, scores)
        else:
            passed = only(*tokens.spans(readings.first, readings.last), readings.word)
            insisting = np.where(_by_option(passed, options), scores + _CERTAIN, ABSENT)
            chosen = choose(readings, options, insisting)
            if with_others:
                chosen = _merged(readings, chosen, choose(readings, options, scores))

        first = readings.first[chosen]
        last = readings.last[chosen]
        all_entries = self.featurize.lexicon.words
        entries = [all_entries[number] for number in readings.word[chosen].tolist()]
        sentences = _sentences(passages, tokens, first, last, entries)
        return sentences, list(itertools.starmap(Span, tokens.span_triples(first, last)))

    def _scored_readings(self, tokens: _Tokens) -> tuple[Readings, np.ndarray, np.ndarray]:
        """The readings; then the options at each token, and their scores, as [tokens, options]."""
        counts = self.arrays["counts"]
        readings, batch = self.featurize(tokens.spellings, tokens.gaps, tokens.sentence, counts)
        scores = option_scores(numpy_ops, self.arrays, batch, numpy_ops.no_dropout)
        return readings, batch["options"], biased(scores, batch, self.arrays["biases"])


def biased(scores: np.ndarray, batch: Mapping[str, np.ndarray], biases: np.ndarray) -> np.ndarray:
    """Adds the first of `biases` to all but familiar readings, and the second to multiword ones."""
    eagerness, multiword_bias = biases
    is_multiword = batch["last"] > batch["first"]
    reading_biases = np.where(batch["familiar"], 0, eagerness)
    reading_biases += np.where(is_multiword, multiword_bias, 0)
    return scores + _by_option(reading_biases, batch["options"])


def _by_option(values: np.ndarray, options: np.ndarray) -> np.ndarray:
    """Lays out a value for each reading as [tokens, options].

    `options` counts readings from 1. Its 0 pads a token that has fewer, and gets a zero.
    """
    return np.append(np.zeros(1, values.dtype), values)[options]


def choose(readings: Readings, options: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """From the left, each free token's best reading, where its readings together beat none."""
    odds = np.exp(np.minimum(scores, 1))  # the cap prevents overflow, and changes no choice
    first = np.flatnonzero(odds.sum(axis=1) > 1)
    best_options = scores[first].argmax(axis=1)
    chosen = options[first, best_options] - 1  # `options` counts readings from 1
    last = readings.last[chosen]

    is_free = np.ones(len(chosen), bool)
    for multiword in np.flatnonzero(last > first).tolist():
        if is_free[multiword]:
            next_outside = first.searchsorted(last[multiword], "right")
            is_free[multiword + 1 : next_outside] = False
    return chosen[is_free]


def _merged(readings: Readings, required: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The `required` readings, and the `usual` ones that share no token with them, in order."""
    lies_before = readings.last[usual, None] < readings.first[required]
    lies_after = readings.first[usual, None] > readings.last[required]
    is_clear = (lies_before | lies_after).all(axis=1)
    return np.union1d(required, usual[is_clear])


def _sentences(
    passages: list[Passage],
    tokens: _Tokens,
    first: np.ndarray,
    last: np.ndarray,
    entries: list[str],
) -> list[Sentence]:
    """Each target has its `first` and `last` token, and its entry as "LEMMA POS"."""
    # A multiword entry becomes one word, as in the corpora.
    begins_word = np.ones(len(tokens.spellings), bool)
    for multiword in np.flatnonzero(last > first).tolist():
        begins_word[first[multiword] + 1 : last[multiword] + 1] = False
    word_firsts = np.flatnonzero(begins_word)
    word_lasts = np.append(word_firsts[1:], len(begins_word)) - 1
    words = _words(passages, tokens, word_firsts, word_lasts)

    # Where each sentence's words and targets start, and where the last one's end.
    sentence_numbers = np.arange(tokens.sentence[-1] + 2)
    word_bounds = tokens.sentence[word_firsts].searchsorted(sentence_numbers)
    target_bounds = tokens.sentence[first].searchsorted(sentence_numbers)

    positions = word_firsts.searchsorted(first) - word_bounds[tokens.sentence[first]]
    targets: list[Target] = []
    for position, entry in zip(positions.tolist(), entries, strict=True):
        lemma, _, pos = entry.rpartition(" ")
        targets.append(Target(str(len(targets)), position, lemma, pos))
    documents = tokens.passage[word_firsts[word_bounds[:-1]]]
    sentences = []
    for document, (word_start, word_end), (target_start, target_end) in zip(
        documents.tolist(),
        itertools.pairwise(word_bounds.tolist()),
        itertools.pairwise(target_bounds.tolist()),
        strict=True,
    ):
        own_words = tuple(words[word_start:word_end])
        own_targets = tuple(targets[target_start:target_end])
        no_tags = ("",) * len(own_words)
        sentences.append(Sentence(str(document), own_words, no_tags, own_targets))
    return sentences


def _words(
    passages: list[Passage], tokens: _Tokens, first: np.ndarray, last: np.ndarray
) -> list[str]:
    """The runs of tokens as typed, for the models that read case, but without accents."""
    texts = [passage.text for passage in passages]
    spans = tokens.span_triples(first, last)
    words = [texts[passage][start:end] for passage, start, end in spans]
    is_ascii = np.fromiter(map(str.isascii, words), bool, len(words))
    for word in np.flatnonzero(is_ascii & (last > first)).tolist():
        words[word] = "_".join(words[word].split())
    for word in np.flatnonzero(~is_ascii).tolist():
        words[word] = "_".join(tokens.spellings[first[word] : last[word] + 1])
    return words


@functools.cache
def shipped() -> FrontEnd:
    return FrontEnd(load_compact(SHIPPED, SHIPPED))
