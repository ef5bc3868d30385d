"""Unlabelled text as a file of ids, from which any stretch can be read."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common.resources import store
from wsd_tag.arrays import load_arrays, require_arrays, unpack_lines
from wsd_tag.errors import WsdError

TOKENS = "tokens.int32"
INDEX = "index.npz"
_ID_BYTES = 4
_BLOCK = 1 << 18  # tokens that `sentences` reads at a time
_REPEATED = 32  # sentences with which each of its blocks overlaps the one before


def stream_folder(fingerprint: str, filter_version: int) -> Path:
    """Where a stream is cached. Each version of the overlap filter leaves other text."""
    suffix = f"-{filter_version}" if filter_version > 1 else ""
    return store.data_dir() / "tokenised" / f"{fingerprint}{suffix}"


class TokenStream:
    """Words are numbered from 1 as they first appear. A sentence's first id is negated."""

    def __init__(self, folder: Path) -> None:
        index = load_arrays(folder / INDEX, folder / INDEX)
        require_arrays(index, ("words", "counts", "dropped"), folder / INDEX)
        self.folder = folder
        self.words = unpack_lines(index["words"])
        self.counts = index["counts"]
        self.dropped = int(index["dropped"])  # sentences that overlapped evaluation text
        self._path = folder / TOKENS
        self.size = int(self.counts.sum())
        if os.path.getsize(self._path) != _ID_BYTES * self.size:
            raise WsdError(f"{folder}: damaged; delete it and it will be made again")

    def read(self, starts: np.ndarray, length: int) -> np.ndarray:
        """The ids [starts, length] from each of `starts`, with 0 beyond the stream's ends.

        The file isn't mapped, so memory stays the same however much of it has been read.
        """
        rows = np.zeros((len(starts), length), np.int32)
        with self._path.open("rb", buffering=0) as file:
            for row, start in zip(rows, starts.tolist(), strict=True):
                before_stream = max(-start, 0)  # ids, which stay 0
                file.seek(_ID_BYTES * (start + before_stream))
                file.readinto(row[before_stream:].data)
        return rows

    def sentences(self) -> Iterator[list[list[str]]]:
        """All of the text, as blocks of consecutive sentences.

        The blocks overlap, so that a run of words that crosses a block's end is whole in the next.
        """
        block: list[list[str]] = []
        for start in range(0, self.size, _BLOCK):
            [ids] = self.read(np.array([start]), min(_BLOCK, self.size - start))
            for id in ids.tolist():
                if id < 0:
                    block.append([])
                block[-1].append(self.words[abs(id)])
            yield block
            block = [sentence.copy() for sentence in block[-_REPEATED:]]  # the last may go on
