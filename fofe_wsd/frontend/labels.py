"""Which of a text's readings are right, going by a corpus's labels.

Axes: L tokens, R readings, K readings that start at one token. A word here is one of
`Sentence.words`, which may have several tokens.
"""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired, TypedDict, cast

import numpy as np

from common.nn.tensors import Tensor
from wsd_tag.frontend.features import Featurizer
from wsd_tag.frontend.lexicon import INFLECTIONS, Readings
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.tokens import locate

_NO_ENTRY = -1
_RIGHT, _WRONG = range(2)  # the last axis of the counts


class LabelledBatch(TypedDict):
    """What `Featurizer` gives, with the labels."""

    tokens: Tensor  # [L]
    shapes: Tensor  # [L]
    clues: Tensor  # [L, clues]
    around: Tensor  # [L, window], tokens counted from 1; 0 is outside the sentence
    options: Tensor  # [L, K], the readings that start at a token, counted from 1; 0 is padding
    first: Tensor  # [R], a reading's first token
    last: Tensor  # [R]
    facts: Tensor  # [R, facts]
    familiar: Tensor  # [R]
    gold: Tensor  # [L, 1 + K], the right choices; column 0 stands for starting no reading
    noise: NotRequired[Tensor]  # [L], dropout keys, in training


class LabelledText(NamedTuple):
    batch: LabelledBatch
    readings: Readings
    is_right: np.ndarray  # [R]
    sentence_starts: np.ndarray  # each sentence's first token, and then L


class Labeller:
    def __init__(self, featurize: Featurizer, inventory: Inventory) -> None:
        self._featurize = featurize
        self._inventory = inventory

    def counts(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[entries, inflections, 2]: how often each reading is right and wrong in `sentences`."""
        entry_count = len(self._featurize.lexicon.words)
        counts = np.zeros((entry_count, len(INFLECTIONS), 2), np.int32)
        text = self.labelled(sentences, counts)
        outcomes = np.where(text.is_right, _RIGHT, _WRONG)
        np.add.at(counts, (text.readings.word, text.readings.inflection, outcomes), 1)
        return counts

    def labelled(self, sentences: Sequence[Sentence], counts: np.ndarray) -> LabelledText:
        """A reading is right if it covers just one word, and is that word's entry.

        SemCor labels names as `person`, `group` or `location`, which are not their readings. A
        person's name counts as having no sense. The others are left out: they are made of common
        nouns, which would be lost with them, as the network sees no capitals.
        """
        words = [word for sentence in sentences for word in sentence.words]
        located = locate(" ".join(words))
        word_stops = np.cumsum([len(word) + 1 for word in words])  # with the space after each
        word_of_token = word_stops.searchsorted(located.starts, "right")
        lengths = [len(sentence.words) for sentence in sentences]
        sentence_of_token = np.repeat(np.arange(len(sentences)), lengths)[word_of_token]
        readings, inputs = self._featurize(located.tokens, located.gaps, sentence_of_token, counts)

        entry_of_word, is_person = self._word_labels(sentences)
        word_of_reading = word_of_token[readings.first]
        is_right = _covers_one_word(readings, word_of_token)
        is_right &= entry_of_word[word_of_reading] == readings.word

        # A token with no right choice has no loss. So it is for a labelled word's later tokens, and
        # for a labelled word whose entry is not among its readings.
        has_no_sense = (entry_of_word == _NO_ENTRY) | is_person
        has_no_sense[word_of_reading[is_right]] = False
        right_options = np.append(False, is_right)[inputs["options"]]  # they count from 1
        gold = np.column_stack([has_no_sense[word_of_token], right_options])

        batch = cast(LabelledBatch, {**inputs, "gold": gold})
        sentence_starts = sentence_of_token.searchsorted(np.arange(len(sentences) + 1))
        return LabelledText(batch, readings, is_right, sentence_starts)

    def _word_labels(self, sentences: Sequence[Sentence]) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the number of its entry, and whether it is labelled as a person."""
        word_count = sum(len(sentence.words) for sentence in sentences)
        entries = np.full(word_count, _NO_ENTRY)
        is_person = np.zeros(word_count, bool)
        sentence_start = 0
        for sentence in sentences:
            for target in sentence.targets:
                place = sentence_start + target.position
                entries[place] = self._inventory.word_number(target.lemma, target.pos)
                is_person[place] = target.lemma == "person"
            sentence_start += len(sentence.words)
        return entries, is_person


def _covers_one_word(readings: Readings, word_of_token: np.ndarray) -> np.ndarray:
    """For each reading, whether its tokens are exactly those of a word."""
    word = word_of_token[readings.first]
    first_of_word = word_of_token.searchsorted(word, "left")
    last_of_word = word_of_token.searchsorted(word, "right") - 1
    return (readings.first == first_of_word) & (readings.last == last_of_word)
