"""Named arrays in one .npz file, with lists of strings among them. Nothing is pickled."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from wsd_tag.errors import WsdError, reading

Arrays = dict[str, np.ndarray]
# A network is written once, as a function of its `ops`: Keras's to train, and NumPy's to predict.
type Ops = Any  # `keras.ops` or `wsd_tag.numpy_ops`
type Tensor = Any  # a NumPy array or a tensor of Keras's backend, which share no class


def pack_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("".join(line + "\n" for line in lines).encode(), np.uint8)


def unpack_lines(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


class PackedLines:
    """Gives one of the lines at a time, for when few of them are wanted."""

    def __init__(self, packed: np.ndarray) -> None:
        self._bytes = memoryview(packed)
        line_breaks = np.flatnonzero(packed == ord("\n"))
        self._starts = [0, *(line_breaks + 1).tolist()]  # the last is the end of all

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        start, line_break = self._starts[number], self._starts[number + 1] - 1
        return str(self._bytes[start:line_break], "utf-8")


def save_arrays(arrays: Arrays, file: Path | IO[bytes]) -> None:
    np.savez(file, allow_pickle=False, **arrays)


def load_arrays(file: Path | IO[bytes], name: object) -> Arrays:
    """`name` stands for the file in errors. The zip format's checksums catch damage."""
    with (
        reading(name, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error),
        file.open("rb") if isinstance(file, Path) else file as stream,
    ):
        return dict(np.lib.npyio.NpzFile(stream))


def require_arrays(arrays: Arrays, required: Iterable[str], name: object) -> None:
    for array in required:
        if array not in arrays:
            raise WsdError(f"{name}: damaged or in the wrong format (it has no array {array!r})")
