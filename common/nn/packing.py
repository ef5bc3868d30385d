"""The input pipeline's side of our layers: sequences laid out with almost no padding."""

from typing import NamedTuple

import numpy as np

MASKS = 4096  # how many keys `KeyedDropout` takes


class Packing(NamedTuple):
    """Time-major layout, longest sequence first: step t holds the sequences longer than t."""

    sizes: np.ndarray  # [steps], slots in each step
    slots: np.ndarray  # [sequences, steps], each token's slot; 0 past a sequence's end
    real: np.ndarray  # [sequences, steps], whether there is a token

    def pack(self, values: np.ndarray) -> np.ndarray:
        """[sequences, steps] -> [slots], with zeros in the unused slots."""
        packed = np.zeros(self.sizes.sum(), values.dtype)
        packed[self.slots[self.real]] = values[self.real]
        return packed


def plan_packing(real: np.ndarray, static: bool = False) -> Packing:
    """`real` [sequences, steps] marks a prefix of each row.

    Sizes are rounded up so that few kernels get compiled. With `static`, every step has a slot for
    every sequence, and the layout's shape depends on the shape of `real` alone.
    """
    counts = np.maximum(real.sum(axis=0), 1)
    unit = np.where(counts <= 512, 16, 64)
    sizes = np.full_like(counts, len(real)) if static else -(-counts // unit) * unit
    rank = np.argsort(np.argsort(-real.sum(axis=1), kind="stable"))
    slots = (np.cumsum(sizes) - sizes + rank[:, None]) * real
    return Packing(sizes.astype(np.int32), slots.astype(np.int32), real)
