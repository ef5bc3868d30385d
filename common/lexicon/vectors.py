"""Static word vectors, from GloVe's text format, a spaCy model, or a fast model's file."""

import gzip
import itertools
import json
import struct
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Self, cast

import msgpack
import numpy as np

from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.compact import load_compact
from wsd_tag.decoding import text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.tokens import tokenize

MAX_LINES = 500_000  # vector files put frequent words first; the rest is not read
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError)  # the last is for a locked zip
_LARGEST = float(np.finfo(np.float16).max)
_SPACY_TABLE = "key2row"
_USUAL_SPREAD = 0.4  # the standard deviation of en_core_web_lg's values, which the flagfiles suit

type _Table = tuple[Iterable[tuple[str, int]], np.ndarray]  # each word with its row, and the rows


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


def known_words(
    vectors: WordVectors, frequent: int, sentences: Sequence[Sentence], inventory: Inventory
) -> list[str]:
    """The `frequent` first words of `vectors`, then its others in `sentences` or `inventory`."""
    text = {word for sentence in sentences for word in sentence.words}
    text.update(inventory.text().split())
    tokens = set(tokenize(" ".join(text)))
    return vectors.words[:frequent] + [word for word in vectors.words[frequent:] if word in tokens]


def read_vectors(path: Path) -> WordVectors:
    """A word that has no lower-case entry takes the first entry in another case."""
    entries, matrix = _read_table(path)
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


def could_hold_vectors(path: Path) -> bool:
    return path.is_file() or any(path.rglob(_SPACY_TABLE))


def _read_table(path: Path) -> _Table:
    if path.is_dir():
        return _read_spacy([table.parent for table in path.rglob(_SPACY_TABLE)], path)
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return _read_fast_model(path)
    with reading(path, *ZIP_DAMAGE):
        if suffix in (".zip", ".whl"):
            return _read_zip(path)
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            return _read_text(cast(IO[bytes], file), path)


def _read_zip(path: Path) -> _Table:
    with zipfile.ZipFile(path) as archive:
        members = [zipfile.Path(archive, name) for name in archive.namelist()]
        files = [member for member in members if member.is_file() and member.name[0] != "."]
        vocabs = [cast(zipfile.Path, file.parent) for file in files if file.name == _SPACY_TABLE]
        if vocabs or path.suffix.lower() == ".whl":
            return _read_spacy(vocabs, path)
        if len(files) != 1:
            raise WsdError(f"{path}: holds {len(files)} files; unpack the one that you want")
        with files[0].open("rb") as file:
            return _read_text(file, path)


def _read_fast_model(path: Path) -> _Table:
    """The model keeps principal components with unit variance, and zeros for its reserved words."""
    arrays = load_compact(path, path)
    if not {"vocabulary", "vectors"} <= arrays.keys():
        raise WsdError(f"{path}: not a fast model's compact.npz")
    words, matrix = unpack_lines(arrays["vocabulary"]), arrays["vectors"]
    known = np.flatnonzero(matrix.any(axis=1)).tolist()
    return [(words[row], row) for row in known], matrix * _USUAL_SPREAD


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _read_text(file: IO[bytes], path: Path) -> _Table:
    words: list[str] = []
    rows: list[np.ndarray] = []
    width = 0
    for number, line in enumerate(itertools.islice(text_lines(file, path), MAX_LINES), 1):
        fields = [field for field in line.replace("\t", " ").split(" ") if field]
        if not line.strip() or (not width and len(fields) == 2 and "".join(fields).isdigit()):
            continue  # a blank line, or word2vec's "count width"
        word, *values = fields
        if line[0] in " \t" and len(fields) == width and _is_number(word):
            continue  # the vector of a space, which some trainers write
        while width and len(values) > width and not _is_number(values[0]):
            word += " " + values.pop(0)  # GloVe 840B has a few words with spaces
        width = width or len(values)
        words.append(word)
        rows.append(_vector(values, width, f"{path}, line {number}"))
    return zip(words, itertools.count()), np.array(rows)


def _vector(values: list[str], width: int, place: str) -> np.ndarray:
    if not width:
        raise WsdError(f"{place}: expected a word and its numbers, with spaces or tabs between")
    if len(values) != width:
        raise WsdError(f"{place}: {len(values)} numbers, not {width}")
    try:
        vector = np.array(values, np.float32)
    except ValueError as error:
        raise WsdError(f"{place}: {error}") from None
    if not np.abs(vector).max() <= _LARGEST:
        raise WsdError(f"{place}: a value is NaN or beyond ±{_LARGEST:.0f}")
    return vector.astype(np.float16)


def _read_spacy(vocabs: Sequence[Path | zipfile.Path], path: Path) -> _Table:
    """`vocabs` are the folders in `path` that hold a table of spaCy's."""
    if not vocabs:
        raise WsdError(f"{path}: not a spaCy model with vectors (no vocab/{_SPACY_TABLE} in it)")
    if len(vocabs) > 1:
        raise WsdError(f"{path}: holds {len(vocabs)} spaCy models; name the one that you want")
    [vocab] = vocabs
    with reading(vocab, ValueError, msgpack.UnpackException):
        rows = msgpack.unpackb((vocab / _SPACY_TABLE).read_bytes(), strict_map_key=False)
        strings = json.loads((vocab / "strings.json").read_bytes())
        with (vocab / "vectors").open("rb") as file:
            matrix = np.lib.format.read_array(file, allow_pickle=False)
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
