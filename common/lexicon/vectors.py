"""Static word vectors, from GloVe's text format, a spaCy model, or a fast model's file."""

import gzip
import itertools
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self, cast

import numpy as np

from common.lexicon import spacy_files
from common.lexicon.spacy_files import spacy_key as spacy_key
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
_USUAL_SPREAD = 0.4  # the standard deviation of en_core_web_lg's values, which the flagfiles suit

# Each word with the index of its vector, and the vectors.
type _Table = tuple[list[tuple[str, int]], np.ndarray]


class WordVectors:
    """Lower-case words, the most frequent first, and their float16 vectors [words, width]."""

    def __init__(self, words: list[str], matrix: np.ndarray) -> None:
        self.words = words
        self.matrix = matrix
        self.rows = {word: index for index, word in enumerate(words)}  # of `matrix`

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(unpack_lines(arrays["words"]), arrays["matrix"])

    def to_arrays(self) -> Arrays:
        return {"words": pack_lines(self.words), "matrix": self.matrix}

    def table(self, words: Sequence[str]) -> np.ndarray:
        """The vectors of `words`, with zeros for a word that has none."""
        indices = np.array([self.rows.get(word, -1) for word in words], np.int64)
        table = self.matrix[indices]
        table[indices < 0] = 0
        return table


def known_words(
    vectors: WordVectors, frequent: int, sentences: Sequence[Sentence], inventory: Inventory
) -> list[str]:
    """The `frequent` first words of `vectors`, then its others in `sentences` or `inventory`."""
    text = {word for sentence in sentences for word in sentence.words}
    text.update(inventory.text().split())
    tokens = set(tokenize(" ".join(text)))
    rare_words = [word for word in vectors.words[frequent:] if word in tokens]
    return vectors.words[:frequent] + rare_words


def read_vectors(path: Path) -> WordVectors:
    """A word that the file lacks in lower case takes its first vector in another case."""
    indexed_words, matrix = _read_table(path)
    index_of: dict[str, int] = {}
    seen_in_lower_case = set()
    for word, index in indexed_words:
        lower = word.lower()
        if word == lower and lower not in seen_in_lower_case:
            seen_in_lower_case.add(lower)
            index_of[lower] = index
        else:
            index_of.setdefault(lower, index)
    words = [word for word in index_of if word.split() == [word]]  # those with no white space
    if not words:
        raise WsdError(f"{path}: holds no word vectors")
    indices = [index_of[word] for word in words]
    return WordVectors(words, matrix[indices].astype(np.float16))


def could_hold_vectors(path: Path) -> bool:
    return path.is_file() or any(path.rglob(spacy_files.TABLE))


def _read_table(path: Path) -> _Table:
    if path.is_dir():
        vocabs = [table.parent for table in path.rglob(spacy_files.TABLE)]
        return spacy_files.read_spacy(vocabs, path)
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
        tables = [file for file in files if file.name == spacy_files.TABLE]
        vocabs = [cast(zipfile.Path, table.parent) for table in tables]
        if vocabs or path.suffix.lower() == ".whl":
            return spacy_files.read_spacy(vocabs, path)
        if len(files) != 1:
            raise WsdError(f"{path}: holds {len(files)} files; unpack the one that you want")
        with files[0].open("rb") as file:
            return _read_text(file, path)


def _read_fast_model(path: Path) -> _Table:
    """The model keeps principal components with unit variance, and zeros for its reserved words."""
    arrays = load_compact(path, path)
    if not {"vocabulary", "vectors"} <= arrays.keys():
        raise WsdError(f"{path}: not a fast model's compact.npz")
    words = unpack_lines(arrays["vocabulary"])
    matrix = arrays["vectors"]
    known = np.flatnonzero(matrix.any(axis=1)).tolist()
    return [(words[index], index) for index in known], matrix * _USUAL_SPREAD


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _read_text(file: IO[bytes], path: Path) -> _Table:
    """GloVe's format: a word and its numbers on each line."""
    words: list[str] = []
    vectors: list[np.ndarray] = []
    width = 0  # until the first vector sets it
    for number, line in enumerate(itertools.islice(text_lines(file, path), MAX_LINES), 1):
        fields = [field for field in line.replace("\t", " ").split(" ") if field]
        # word2vec starts its files with the count and the width of the vectors.
        is_header = not width and len(fields) == 2 and "".join(fields).isdigit()
        if not line.strip() or is_header:
            continue
        word, *values = fields
        if line[0] in " \t" and len(fields) == width and _is_number(word):
            continue  # the vector of a space, which some trainers write
        while width and len(values) > width and not _is_number(values[0]):
            word += " " + values.pop(0)  # GloVe 840B has a few words with spaces
        width = width or len(values)
        words.append(word)
        vectors.append(_vector(values, width, f"{path}, line {number}"))
    return [(word, index) for index, word in enumerate(words)], np.array(vectors)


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


def principal_components(table: np.ndarray, count: int) -> np.ndarray:
    """The vectors, centred, on their `count` main axes and with unit variance. Zeros stay zero."""
    known = np.asarray(table.any(axis=1))
    centred = table - table[known].mean(axis=0, dtype=np.float32)
    centred[~known] = 0
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors  # columns, by ascending variance
    main_axes = axes[:, ::-1][:, :count]
    reduced = centred @ main_axes
    return reduced / reduced[known].std()
