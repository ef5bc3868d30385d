"""Reads the word vectors in a spaCy model's files, without spaCy."""

import json
import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path

import msgpack
import numpy as np

from wsd_tag.errors import WsdError, reading

TABLE = "key2row"  # the file that maps each word's key to the index of its vector
_MULTIPLIER = 0xC6A4A7935BD1E995
_SHIFT = 47
_LOW_64_BITS = 2**64 - 1


def read_spacy(
    vocabs: Sequence[Path | zipfile.Path], path: Path
) -> tuple[list[tuple[str, int]], np.ndarray]:
    """Each word with its vector's index, and the vectors.

    `vocabs` are the folders in `path` that hold a `TABLE`.
    """
    if not vocabs:
        raise WsdError(f"{path}: not a spaCy model with vectors (no vocab/{TABLE} in it)")
    if len(vocabs) > 1:
        raise WsdError(f"{path}: holds {len(vocabs)} spaCy models; name the one that you want")
    [vocab] = vocabs
    with reading(vocab, ValueError, msgpack.UnpackException):
        indices = msgpack.unpackb((vocab / TABLE).read_bytes(), strict_map_key=False)
        strings = json.loads((vocab / "strings.json").read_bytes())
        with (vocab / "vectors").open("rb") as file:
            matrix = np.lib.format.read_array(file, allow_pickle=False)
    word_of_key = {spacy_key(string): string for string in strings}
    # The table's own order is by frequency; its indices, after pruning, are not.
    words = [(word_of_key[key], index) for key, index in indices.items() if key in word_of_key]
    return words, matrix


def spacy_key(string: str) -> int:
    """MurmurHash64A with seed 1, by which spaCy names a string."""
    data = string.encode(errors="surrogatepass")
    block_count = len(data) // 8
    state = 1 ^ _multiplied(len(data))
    for block in struct.unpack_from(f"<{block_count}Q", data):
        mixed = _multiplied(_folded(_multiplied(block)))
        state = _multiplied(state ^ mixed)
    if tail := data[8 * block_count :]:
        state = _multiplied(state ^ int.from_bytes(tail, "little"))
    return _folded(_multiplied(_folded(state)))


def _multiplied(value: int) -> int:
    return (value * _MULTIPLIER) & _LOW_64_BITS


def _folded(value: int) -> int:
    """Lets the high bits bear on the low ones."""
    return value ^ (value >> _SHIFT)
