"""The inputs of the front end's network. Nothing here sees letter case.

Axes: L tokens, R readings, K readings that start at one token.
"""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from wsd_tag.arrays import Arrays, unpack_lines
from wsd_tag.frontend.lexicon import INFLECTIONS, POS, Lexicon, Readings, distinct
from wsd_tag.indexing import group_starts
from wsd_tag.vocabulary import UNKNOWN, Vocabulary

REACH = 4  # tokens on each side
_FORMS = len(POS) * len(INFLECTIONS)  # a reading's form is its part of speech with its inflection
CLUES = _FORMS + len(POS) + 2  # for each token
FACTS = _FORMS + 8  # for each reading
_RIGHT = 0  # in the last axis of `counts`
_WRONG = 1
_FAMILIAR = 300  # an entry that is wrong this often is also a function word or an auxiliary


class ReadingBatch(TypedDict):
    tokens: np.ndarray  # [L], ids in the vocabulary
    shapes: np.ndarray  # [L], ids among the frequent words and the endings
    clues: np.ndarray  # [L, CLUES]
    around: np.ndarray  # [L, 2 REACH + 1], tokens counted from 1; 0 is outside the sentence
    first: np.ndarray  # [R], a reading's first token
    last: np.ndarray  # [R]
    facts: np.ndarray  # [R, FACTS]
    familiar: np.ndarray  # [R]
    options: np.ndarray  # [L, K], readings counted from 1; 0 pads a token that has fewer


def ending(token: str) -> str:
    """What stands for a token that is too rare to have a learned vector."""
    return "-0" if token[0].isdigit() else "-" + token[-3:]


class Featurizer:
    def __init__(self, arrays: Arrays) -> None:
        self.lexicon = Lexicon(arrays)
        self.vocabulary = Vocabulary(unpack_lines(arrays["vocabulary"]))
        self.shapes = Vocabulary(unpack_lines(arrays["shapes"]))  # frequent words, and endings

    def __call__(
        self, tokens: Sequence[str], gaps: Sequence[str], sentences: np.ndarray, counts: np.ndarray
    ) -> tuple[Readings, Arrays]:
        """The readings, and their `ReadingBatch`.

        `gaps` has what stands before each token, and `sentences` the number of its sentence.
        `counts` [entries, inflections, 2] is how often a reading was right and wrong in SemCor.
        """
        readings = self.lexicon.readings(tokens, sentences)
        after_hyphen = np.array(["-" in gap for gap in gaps], bool)
        token_ids, shape_ids = self._ids(tokens)
        facts, clues = self._facts_and_clues(readings, after_hyphen, counts)
        batch = ReadingBatch(
            tokens=token_ids,
            shapes=shape_ids,
            clues=clues,
            around=_neighbours(sentences),
            first=readings.first.astype(np.int32),
            last=readings.last.astype(np.int32),
            facts=facts,
            familiar=counts[readings.word, :, _WRONG].sum(axis=1) >= _FAMILIAR,
            options=_options(readings.first, len(tokens)),
        )
        return readings, cast(Arrays, batch)

    def _ids(self, tokens: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each token's id in the vocabulary, and among the shapes."""
        spellings, numbers = distinct(tokens)
        shapes = list(spellings)
        is_rare = np.array(self.shapes.ids(spellings)) == UNKNOWN
        for number in np.flatnonzero(is_rare).tolist():
            spelling = spellings[number]
            if len(spelling) > 1 or spelling.isalnum():
                shapes[number] = ending(spelling)
            else:  # a sign that SemCor lacks, such as a slash or an emoji, is read as a comma
                spellings[number] = ","
                shapes[number] = ","
        token_ids = np.array(self.vocabulary.ids(spellings), np.int32)
        shape_ids = np.array(self.shapes.ids(shapes), np.int32)
        return token_ids[numbers], shape_ids[numbers]

    def _facts_and_clues(
        self, readings: Readings, after_hyphen: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Facts describe a reading. Clues tell a token's neighbours how it can be read."""
        first, last, entry, inflection = readings
        pos = self.lexicon.pos[entry]
        form = pos * len(INFLECTIONS) + inflection
        is_multiword = last > first
        # The divisors keep these features near 1.
        right = np.log1p(counts[entry, inflection, _RIGHT], dtype=np.float32) / 4
        wrong = np.log1p(counts[entry, inflection, _WRONG], dtype=np.float32) / 4
        right_in_any_inflection = np.log1p(counts[entry, :, _RIGHT].sum(axis=1)) / 4
        ambiguity = np.log(self.lexicon.sense_counts[entry]) / 2

        facts = np.zeros((len(entry), FACTS), np.float32)
        facts[np.arange(len(entry)), form] = 1
        measures = [right, wrong, right_in_any_inflection, ambiguity]
        was_ever_right = right > 0
        has_three_tokens = last > first + 1
        is_hyphenated = is_multiword & after_hyphen[last]
        marks = [was_ever_right, is_multiword, has_three_tokens, is_hyphenated]
        facts[:, _FORMS:] = np.stack([*measures, *marks], axis=1)

        clues = np.zeros((len(after_hyphen), CLUES), np.float32)
        clues[first[~is_multiword], form[~is_multiword]] = 1  # the forms that it has on its own
        # For each part of speech, the best record of a reading that starts here.
        np.maximum.at(clues, (first, _FORMS + pos), 0.5 + right - wrong)
        clues[last[is_multiword], -2] = 1  # it may end a multiword entry
        clues[after_hyphen, -1] = 1
        return facts, clues


def _neighbours(sentences: np.ndarray) -> np.ndarray:
    """`ReadingBatch.around`."""
    positions = np.arange(len(sentences))[:, None] + np.arange(-REACH, REACH + 1)
    in_text = (positions >= 0) & (positions < len(sentences))
    in_sentence = in_text & (sentences.take(positions, mode="clip") == sentences[:, None])
    return np.where(in_sentence, positions + 1, 0).astype(np.int32)


def _options(first: np.ndarray, token_count: int) -> np.ndarray:
    """`ReadingBatch.options`, from each reading's `first` token."""
    readings = np.arange(len(first))
    columns = readings - group_starts(first)
    options = np.zeros((token_count, 1 + columns.max(initial=0)), np.int32)
    options[first, columns] = readings + 1
    return options
