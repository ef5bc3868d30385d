"""Lays a corpus's targets out in rows of text, as the codes take them."""

from collections.abc import Iterator

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.instances import Instances

_BLOCK = 32  # tokens


class TargetRows:
    """Targets that lie close together share a row, and so its embedding look-ups."""

    def __init__(
        self, instances: Instances, chosen: np.ndarray, window: int, row_targets: int = 8
    ) -> None:
        """`chosen` are some of the `instances`, in ascending order."""
        self._tokens, self._window, self._row_targets = instances.tokens, window, row_targets
        self._spans = np.stack([instances.first[chosen], instances.last[chosen]])
        numbers, blocks = np.arange(len(chosen)), self._spans[0] // _BLOCK
        block_starts = np.maximum.accumulate(numbers * (np.diff(blocks, prepend=-1) != 0))
        heads = np.flatnonzero((numbers - block_starts) % row_targets == 0)
        self._bounds, self._origins = np.append(heads, len(chosen)), blocks[heads] * _BLOCK - window
        edges = np.zeros(len(instances.tokens) + 1, np.int32)
        edges[instances.start] = edges[instances.end] = 1
        self._sentences = np.cumsum(edges[:-1], dtype=np.int32)

    def __len__(self) -> int:
        return len(self._origins)

    def batch(self, rows: np.ndarray, multiple: int = 1) -> tuple[np.ndarray, Arrays]:
        """The places among `chosen` of the targets in `rows`, and the batch.

        That holds tokens, sentences, first and last, as `codes` describes them, and chosen
        [targets], their places among the R × T. L is a multiple of `multiple`.
        """
        members = self._bounds[rows, None] + np.arange(self._row_targets)
        real, origins = members < self._bounds[rows + 1, None], self._origins[rows, None]
        spans = ((self._spans.take(members, 1, mode="clip") - origins) * real).astype(np.int32)
        positions = origins + np.arange(-(-(spans.max() + self._window + 1) // multiple) * multiple)
        inside = (positions >= 0) & (positions < len(self._tokens))
        return members[real], {
            "tokens": self._tokens.take(positions, mode="clip"),
            "sentences": self._sentences.take(positions, mode="clip") * inside,
            "first": spans[0],
            "last": spans[1],
            "chosen": np.flatnonzero(real).astype(np.int32),
        }

    def batches(self, size: int) -> Iterator[tuple[np.ndarray, Arrays]]:
        for start in range(0, len(self), size):
            yield self.batch(np.arange(start, min(start + size, len(self))))
