"""Static word vectors, from GloVe's text or zip or from a spaCy model's folder."""

import contextlib
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Self

import msgpack
import numpy as np

from common.arrays import Arrays, pack_lines, unpack_lines
from common.errors import WsdError, reading

MAX_LINES = 500_000  # vector files put frequent words first; the rest is not read
_LARGEST = float(np.finfo(np.float16).max)


class WordVectors:
    """Lower-case words, the most frequent first, and their float16 vectors [words, width]."""

    def __init__(self, words: list[str], matrix: np.ndarray) -> None:
        self.words, self.matrix = words, matrix
        self.rows = {word: row for row, word in enumerate(words)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(unpack_lines(arrays["words"]), arrays["matrix"])

    def to_arrays(self) -> Arrays:
        return {"words": pack_lines(self.words), "matrix": self.matrix}

    def table(self, words: Sequence[str]) -> np.ndarray:
        """The vectors of `words`, with zeros for a word that has none."""
        rows = np.array([self.rows.get(word, -1) for word in words], np.int64)
        table = self.matrix[rows]
        table[rows < 0] = 0
        return table


def read_vectors(path: Path) -> WordVectors:
    """A word that has no lower-case entry takes the first entry in another case."""
    entries, matrix = _read_spacy(path) if path.is_dir() else _read_text(path)
    chosen: dict[str, int] = {}
    exact = set()
    for word, row in entries:
        lower = word.lower()
        if word == lower and lower not in exact:
            exact.add(lower)
            chosen[lower] = row
        else:
            chosen.setdefault(lower, row)
    words = [word for word in chosen if word.split() == [word]]
    if not words:
        raise WsdError(f"{path}: holds no word vectors")
    return WordVectors(words, matrix[[chosen[word] for word in words]].astype(np.float16))


@contextlib.contextmanager
def _open_text(path: Path) -> Iterator[IO[str]]:
    with contextlib.ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            names = [n for n in archive.namelist() if not n.startswith("__MACOSX") and n[-1] != "/"]
            if len(names) != 1:
                raise WsdError(f"{path}: holds {len(names)} files; unpack the one that you want")
            file = stack.enter_context(archive.open(names[0]))
        yield io.TextIOWrapper(file, encoding="utf-8-sig")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _read_text(path: Path) -> tuple[Iterable[tuple[str, int]], np.ndarray]:
    words: list[str] = []
    rows: list[np.ndarray] = []
    width = 0
    with reading(path, zipfile.BadZipFile, zlib.error), _open_text(path) as lines:
        for number, line in zip(range(1, MAX_LINES + 1), lines, strict=False):
            fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
            if not fields or (not width and len(fields) == 2 and "".join(fields).isdigit()):
                continue  # a blank line, or word2vec's "count width"
            word, *values = fields
            while width and len(values) > width and not _is_number(values[0]):
                word += " " + values.pop(0)  # GloVe 840B has a few words with spaces
            width = width or len(values)
            if len(values) != width or not width:
                wanted = width or "a vector"
                raise WsdError(f"{path}, line {number}: {len(values)} numbers, not {wanted}")
            try:
                row = np.array(values, np.float32)
            except ValueError as error:
                raise WsdError(f"{path}, line {number}: {error}") from None
            if not np.abs(row).max() <= _LARGEST:
                raise WsdError(f"{path}, line {number}: a value is NaN or beyond ±{_LARGEST:.0f}")
            words.append(word)
            rows.append(row.astype(np.float16))
    return zip(words, range(len(words)), strict=True), np.array(rows)


def _read_spacy(path: Path) -> tuple[Iterable[tuple[str, int]], np.ndarray]:
    table = next(path.rglob("key2row"), None)
    if table is None:
        raise WsdError(f"{path}: not a spaCy model with vectors (no vocab/key2row below it)")
    with reading(table.parent, ValueError, msgpack.UnpackException):
        rows = msgpack.unpackb(table.read_bytes(), strict_map_key=False)
        strings = json.loads(table.with_name("strings.json").read_bytes())
        matrix = np.load(table.with_name("vectors"), allow_pickle=False)
    # The table's own order is by frequency; its row numbers, after pruning, are not.
    by_key = {spacy_key(string): string for string in strings}
    return ((by_key[key], row) for key, row in rows.items() if key in by_key), matrix


def spacy_key(string: str) -> int:
    """MurmurHash64A with seed 1, by which spaCy names a string."""
    data = string.encode(errors="surrogatepass")
    multiplier, mask = 0xC6A4A7935BD1E995, 2**64 - 1
    state = (1 ^ len(data) * multiplier) & mask
    whole = len(data) // 8
    for block in struct.unpack_from(f"<{whole}Q", data):
        block = block * multiplier & mask
        state = (state ^ (block ^ block >> 47) * multiplier & mask) * multiplier & mask
    if len(data) % 8:
        state = (state ^ int.from_bytes(data[8 * whole :], "little")) * multiplier & mask
    state = (state ^ state >> 47) * multiplier & mask
    return state ^ state >> 47


def principal_components(table: np.ndarray, count: int) -> np.ndarray:
    """The rows, centred, on their `count` main axes and with unit variance. Zero rows stay zero."""
    known = np.asarray(table.any(axis=1))
    centred = (table - table[known].mean(axis=0, dtype=np.float32)) * known[:, None]
    reduced = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    return reduced / reduced[known].std()
