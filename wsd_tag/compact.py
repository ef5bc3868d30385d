"""Arrays as one small file, with each large matrix rounded to 8 bits.

It isn't compressed, as unpacking would take longer than all the rest of loading a model.
"""

from collections.abc import Collection
from pathlib import Path
from typing import IO

import numpy as np

from wsd_tag.arrays import Arrays, load_arrays, save_arrays

_SCALE = ".scale"
_SMALL = 20_000  # values; smaller arrays are kept exactly


def save_compact(arrays: Arrays, file: Path | IO[bytes], levels: float = 16) -> None:
    """Fewer `levels` round more coarsely, and make a smaller wheel."""
    stored = {}
    for name, array in arrays.items():
        is_float_matrix = array.ndim == 2 and array.dtype.kind == "f"
        if is_float_matrix and array.size > _SMALL:
            scales, multiples = _rounded(array.astype(np.float32), levels)
            stored[name + _SCALE] = scales
            stored[name] = multiples
        else:
            stored[name] = array
    save_arrays(stored, file)


def _rounded(vectors: np.ndarray, levels: float) -> tuple[np.ndarray, np.ndarray]:
    """A scale for each vector, and its components as multiples of that, in 8 bits.

    The scale is the vector's root mean square over `levels`, unless 8 bits need a larger one.
    """
    root_mean_squares = np.sqrt(np.mean(vectors**2, axis=1))
    least_scales = np.abs(vectors).max(axis=1) / np.iinfo(np.int8).max
    scales = np.maximum(root_mean_squares / levels, least_scales)
    divisors = np.maximum(scales, 1e-30)  # a vector of zeros has the scale 0
    return scales, np.rint(vectors / divisors[:, None]).astype(np.int8)


def load_compact(file: Path | IO[bytes], name: object) -> Arrays:
    return expanded(load_arrays(file, name))


def expanded(stored: Arrays, leaving: Collection[str] = ()) -> Arrays:
    """What `save_compact` was given, in float32, from the arrays in its file."""
    arrays = {}
    for name, array in stored.items():
        if name in leaving or name.endswith(_SCALE):
            continue
        scales = stored.get(name + _SCALE)  # only a rounded matrix has them
        arrays[name] = array if scales is None else array * scales[:, None]
    return arrays


class Lookup:
    """A large matrix among stored arrays. Only the rows that are asked for are expanded."""

    def __init__(self, stored: Arrays, name: str) -> None:
        self._values = stored[name]
        self._scales = stored.get(name + _SCALE)
        self.shape = self._values.shape

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        vectors = self._values.take(rows, axis=0).astype(np.float32, copy=False)
        if self._scales is not None:
            vectors *= self._scales[rows, None]
        return vectors
