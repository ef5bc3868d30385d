"""Which of a text's readings are right, going by what its lessons know.

Axes: L tokens, R readings, K readings that start at one token.
"""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired, TypedDict, cast

import numpy as np

from common.nn.tensors import Tensor
from fofe_wsd.frontend.lessons import NO_ENTRY, Lesson
from fofe_wsd.frontend.states import StateSource
from wsd_tag.frontend.features import HINTED_RIGHT, HINTED_WRONG, OUTCOMES, RIGHT, WRONG, Featurizer
from wsd_tag.frontend.hints import agreement, token_hints
from wsd_tag.frontend.lexicon import INFLECTIONS
from wsd_tag.frontend.rules import Listing
from wsd_tag.frontend.text import Tokens
from wsd_tag.indexing import joined_ranges

_UNLABELLED = -2  # in place of an entry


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


class Verdicts(NamedTuple):
    listing: Listing
    is_right: np.ndarray  # [R]: people gave just these tokens this entry
    may_be_right: np.ndarray  # [R]: that, or the hints allow it
    may_start_none: np.ndarray  # [L]
    is_hinted: np.ndarray  # [L]: people gave it neither an entry nor none
    style: np.ndarray  # for each lesson, as `Featurizer` takes it


class LabelledText(NamedTuple):
    batch: LabelledBatch
    sentence_starts: np.ndarray  # each lesson's first token, and then L


class Labeller:
    def __init__(self, featurize: Featurizer, model: StateSource | None = None) -> None:
        self.featurize = featurize
        self._model = model

    def states(self, verdicts: Verdicts) -> np.ndarray | None:
        return self._model.states(verdicts.listing.tokens) if self._model else None

    def verdicts(self, lessons: Sequence[Lesson]) -> Verdicts:
        """A token with no right choice has no loss.

        So it is for a labelled word's later tokens, and for one whose entry isn't a reading of it.
        """
        listing = self.featurize.listing([lesson.text for lesson in lessons])
        tokens, readings, _ = listing
        entry, word_first, word_last = _labelled_words(tokens, lessons)
        first = readings.first
        own_last = np.where(readings.is_split, first, readings.last)
        is_right = (word_first[first] == first) & (word_last[first] == own_last)
        is_right &= entry[first] == readings.word

        hints = token_hints(tokens, (lesson.hints for lesson in lessons))
        pos = self.featurize.lexicon.pos[readings.word]
        allowed = agreement(hints, tokens, readings, pos, self.featurize.cases[readings.word])
        is_hinted = entry == _UNLABELLED
        # Had these tokens been one entry, people would have labelled them together.
        stays_unlabelled = is_hinted[readings.last] | (entry[readings.last] == NO_ENTRY)
        may_be_right = np.where(is_hinted[first], allowed.reading & stays_unlabelled, is_right)
        may_start_none = np.where(is_hinted, allowed.no_reading, entry == NO_ENTRY)
        style = np.array([not len(lesson.words) for lesson in lessons], np.float32)
        return Verdicts(listing, is_right, may_be_right, may_start_none, is_hinted, style)

    def counts(self, groups: Sequence[Verdicts]) -> np.ndarray:
        """[entries, inflections, outcomes]: how often each reading is right, and wrong."""
        entry_count = len(self.featurize.lexicon.words)
        counts = np.zeros((entry_count, len(INFLECTIONS), len(OUTCOMES)), np.int32)
        for listing, is_right, may_be_right, may_start_none, is_hinted, _ in groups:
            first, _, entry, inflection, _ = listing.readings
            by_people = np.where(is_right, RIGHT, WRONG)
            by_hints = np.where(may_be_right, HINTED_RIGHT, HINTED_WRONG)
            outcome = np.where(is_hinted[first], by_hints, by_people)
            is_open = is_hinted[first] & may_be_right & may_start_none[first]
            np.add.at(counts, (entry[~is_open], inflection[~is_open], outcome[~is_open]), 1)
        return counts

    def labelled(self, verdicts: Verdicts, counts: np.ndarray) -> LabelledText:
        inputs = self.featurize(verdicts.listing, counts, verdicts.style, self.states(verdicts))
        right_options = np.append(False, verdicts.may_be_right)[inputs["options"]]  # from 1
        gold = np.column_stack([verdicts.may_start_none, right_options])
        owner = verdicts.listing.tokens.owner
        starts = np.append(np.unique(owner, return_index=True)[1], len(owner))
        return LabelledText(cast(LabelledBatch, {**inputs, "gold": gold}), starts)


def _labelled_words(
    tokens: Tokens, lessons: Sequence[Lesson]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each token, the entry that people gave its word, and that word's first and last token."""
    entry, first, last = np.full((3, len(tokens)), _UNLABELLED)
    for owner, lesson in enumerate(lessons):
        starts, ends, entries = lesson.words.reshape(-1, 3).T
        firsts, stops = tokens.starting_from(owner, starts), tokens.starting_from(owner, ends)
        word, token = joined_ranges(firsts, stops)
        entry[token], first[token], last[token] = entries[word], firsts[word], stops[word] - 1
    return entry, first, last
