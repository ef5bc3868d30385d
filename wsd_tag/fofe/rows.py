"""Lays a corpus's targets out in rows of text, as the codes take them.

Axes: R rows of L tokens, T slots for targets in a row.
"""

from collections.abc import Iterator
from typing import TypedDict, cast

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.indexing import ceil_div, group_starts
from wsd_tag.instances import Instances

_BLOCK = 32  # a row's targets all start in one block of this many tokens


class RowBatch(TypedDict):
    tokens: np.ndarray  # [R, L]
    sentences: np.ndarray  # [R, L], equal for the tokens of one sentence
    first: np.ndarray  # [R, T], the position of a target's first token; 0 in an empty slot
    last: np.ndarray  # [R, T]
    chosen: np.ndarray  # [targets], the slots that hold one, counted through all R × T


class TargetRows:
    """Targets that lie close together share a row, and so its embedding look-ups."""

    def __init__(
        self, instances: Instances, chosen: np.ndarray, window: int, row_targets: int = 8
    ) -> None:
        """`chosen` are some of the `instances`, in ascending order."""
        self._tokens = instances.tokens
        self._sentences = _sentence_numbers(instances)
        self._first = instances.first[chosen]
        self._last = instances.last[chosen]
        self._window = window
        self._row_targets = row_targets

        # A row begins with each block, and again whenever it is full.
        blocks = self._first // _BLOCK
        place_in_block = np.arange(len(chosen)) - group_starts(blocks)
        row_starts = np.flatnonzero(place_in_block % row_targets == 0)
        self._target_bounds = np.append(row_starts, len(chosen))  # [rows + 1]
        self._origins = blocks[row_starts] * _BLOCK - window  # each row's first token

    def __len__(self) -> int:
        return len(self._origins)

    def batch(self, rows: np.ndarray, multiple: int = 1) -> tuple[np.ndarray, Arrays]:
        """The places among `chosen` of the targets in `rows`, and their `RowBatch`.

        L is a multiple of `multiple`.
        """
        members = self._target_bounds[rows, None] + np.arange(self._row_targets)
        is_filled = members < self._target_bounds[rows + 1, None]
        origins = self._origins[rows, None]
        first = np.where(is_filled, self._first.take(members, mode="clip") - origins, 0)
        last = np.where(is_filled, self._last.take(members, mode="clip") - origins, 0)

        needed_length = last.max() + 1 + self._window
        positions = origins + np.arange(ceil_div(needed_length, multiple) * multiple)
        in_corpus = (positions >= 0) & (positions < len(self._tokens))
        batch = RowBatch(
            tokens=self._tokens.take(positions, mode="clip"),
            sentences=np.where(in_corpus, self._sentences.take(positions, mode="clip"), 0),
            first=first.astype(np.int32),
            last=last.astype(np.int32),
            chosen=np.flatnonzero(is_filled).astype(np.int32),
        )
        return members[is_filled], cast(Arrays, batch)

    def batches(self, size: int) -> Iterator[tuple[np.ndarray, Arrays]]:
        """All the rows in order, `size` at a time."""
        for start in range(0, len(self), size):
            stop = min(start + size, len(self))
            yield self.batch(np.arange(start, stop))


def _sentence_numbers(instances: Instances) -> np.ndarray:
    """For each token, a number that rises at both ends of a target's sentence, from 1."""
    rises = np.zeros(len(instances.tokens) + 1, np.int32)
    rises[instances.start] = 1
    rises[instances.end] = 1
    return np.cumsum(rises[:-1], dtype=np.int32)
