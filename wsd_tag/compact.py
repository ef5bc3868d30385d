"""Arrays as one small file: compressed, with each large matrix rounded to 8 bits."""

from pathlib import Path
from typing import IO

import numpy as np

from wsd_tag.arrays import Arrays, load_arrays

_SCALE = ".scale"
_SMALL = 20_000  # values; smaller arrays are kept exactly


def save_compact(arrays: Arrays, file: Path | IO[bytes], levels: float = 16) -> None:
    """A row is rounded to its root mean square over `levels`, so fewer levels compress better."""
    stored = {}
    for name, array in arrays.items():
        if array.ndim == 2 and array.dtype.kind == "f" and array.size > _SMALL:
            rows = array.astype(np.float32)
            scale = np.maximum(np.sqrt(np.mean(rows**2, 1)) / levels, np.abs(rows).max(1) / 127)
            stored[name + _SCALE] = scale
            array = np.rint(rows / np.maximum(scale, 1e-30)[:, None]).astype(np.int8)
        stored[name] = array
    np.savez_compressed(file, allow_pickle=False, **stored)


def load_compact(file: Path | IO[bytes], name: object) -> Arrays:
    return expanded(load_arrays(file, name))


def expanded(stored: Arrays) -> Arrays:
    """What `save_compact` was given, in float32, from the arrays in its file."""
    return {
        name: array * stored[name + _SCALE][:, None] if name + _SCALE in stored else array
        for name, array in stored.items()
        if not name.endswith(_SCALE)
    }
