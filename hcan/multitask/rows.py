"""A corpus as rows of tokens, each a sentence or a part of one.

Axes: R rows of L tokens, T targets, N candidate senses.
"""

from typing import NotRequired, TypedDict

import numpy as np

from common.nn.tensors import Tensor
from hcan.paper.trained_words import TrainedWords
from wsd_tag.indexing import joined_ranges
from wsd_tag.instances import Instances


class RowBatch(TypedDict):
    tokens: Tensor  # [R, L], with 0 for padding
    places: Tensor  # [T], each target's first token among the R × L
    sense_indices: Tensor  # [T, N], into the table of senses
    is_sense: Tensor  # [T, N], false beyond an entry's senses
    # The rest are for training.
    gold: NotRequired[Tensor]  # [T, N]; none is true for padding, or for a word with one sense
    weights: NotRequired[Tensor]  # [T], 0 for padding
    files: NotRequired[Tensor]  # [T], the lexicographer file of each target's first gold sense
    tags: NotRequired[Tensor]  # [R, L], places among `UNIVERSAL_TAGS`, or -1 for no label
    dropout: NotRequired[Tensor]  # [R, L], keys for `KeyedDropout`


class Rows:
    """Those that have a target."""

    def __init__(self, instances: Instances, words: TrainedWords, length: int) -> None:
        self._instances = instances
        self._words = words
        self._length = length
        sizes = instances.end - instances.start
        part_sizes = np.ceil(sizes / np.ceil(sizes / length)).astype(np.int64)
        parts = (instances.first - instances.start) // part_sizes
        starts = instances.start + parts * part_sizes  # of each instance's row
        stops = np.minimum(starts + part_sizes, instances.end)

        self._by_row = np.argsort(starts, kind="stable")  # the instances
        self._starts, firsts = np.unique(starts[self._by_row], return_index=True)
        self._stops = stops[self._by_row[firsts]]
        self._bounds = np.append(firsts, len(starts))  # of each row's part of `_by_row`

    def __len__(self) -> int:
        return len(self._starts)

    def of_tokens(self, values: np.ndarray, rows: np.ndarray, padding: int = 0) -> np.ndarray:
        """[R, L], from a value for each token of the corpus."""
        positions = self._starts[rows, None] + np.arange(self._length)
        is_real = positions < self._stops[rows, None]
        return np.where(is_real, values.take(positions, mode="clip"), padding).astype(np.int32)

    def batch(self, rows: np.ndarray, width: int = 0) -> tuple[np.ndarray, RowBatch]:
        """The numbers of the instances in `rows`, and their batch. N is `width`, or the least."""
        instances = self._instances
        owners, places = joined_ranges(self._bounds[rows], self._bounds[rows + 1])
        members = self._by_row[places]
        columns = instances.first[members] - self._starts[rows[owners]]
        ranks = np.arange(width or instances.sense_count[members].max())
        is_sense = ranks < instances.sense_count[members, None]
        senses = instances.first_sense[members, None] + np.where(is_sense, ranks, 0)
        return members, RowBatch(
            tokens=self.of_tokens(instances.tokens, rows),
            places=(owners * self._length + columns).astype(np.int32),
            sense_indices=self._words.sense_indices[senses],
            is_sense=is_sense,
        )
