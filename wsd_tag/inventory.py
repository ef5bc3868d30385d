"""A sense inventory: each entry's senses in rank order, with glosses and relations.

An entry is a lemma with its part of speech. The stored arrays call it a word.
"""

import collections
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from wsd_tag.arrays import Arrays, PackedLines, pack_lines, unpack_lines
from wsd_tag.records import POS_NAMES, Target

_SYNTACTIC_MARKER = re.compile(r"\((?:a|p|ip)\)")
Word = tuple[str, str]  # lemma, part of speech


class Synset(NamedTuple):
    definition: str = ""
    examples: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    pos: str = ""  # n, v, a, r, or s for a satellite adjective
    offset: int = 0
    lexicographer_file: int = 0
    relations: tuple[tuple[str, int], ...] = ()  # WordNet's pointer symbol, synset number


def without_marker(text: str) -> str:
    """Removes WordNet's marks of an adjective's position: (a), (p) and (ip)."""
    return _SYNTACTIC_MARKER.sub("", text) if "(" in text else text


def pos_numbers(packed_entries: np.ndarray) -> np.ndarray:
    """For each packed line "LEMMA POS", that part of speech's place in `POS_NAMES`, or -1."""
    line_ends = np.flatnonzero(packed_entries == ord("\n"))
    letters = packed_entries[line_ends - 1]
    number_of_byte = np.full(256, -1)
    for number, pos in enumerate(POS_NAMES):
        number_of_byte[ord(pos)] = number
    return number_of_byte[letters]


class Inventory:
    """Senses are numbered so that an entry's senses are consecutive, the first sense first."""

    ARRAYS = ("name", "words", "word_starts", "keys", "sense_synsets", "synsets")

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.name = unpack_lines(arrays["name"])[0]
        self.keys = unpack_lines(arrays["keys"])
        self.word_starts = arrays["word_starts"]  # [entries + 1], the number of each first sense
        self._starts = self.word_starts.tolist()  # a list is quicker to read one item from
        self._entry_lines = unpack_lines(arrays["words"])  # "LEMMA POS"

    @classmethod
    def build(
        cls, name: str, words: Mapping[Word, Sequence[tuple[str, int]]], synsets: Sequence[Synset]
    ) -> Self:
        """`words` gives each entry's (sense key, number in `synsets`) pairs in rank order."""
        senses = [sense for ranked in words.values() for sense in ranked]
        return cls(
            {
                "name": pack_lines([name]),
                "words": pack_lines(f"{lemma} {pos}" for lemma, pos in words),
                "word_starts": np.cumsum([0, *map(len, words.values())], dtype=np.int32),
                "keys": pack_lines(key for key, _ in senses),
                "sense_synsets": np.array([synset for _, synset in senses], np.int32),
                "synsets": pack_lines(map(_synset_line, synsets)),
            }
        )

    @classmethod
    def from_labels(cls, targets: Iterable[Target]) -> Self:
        """For labels that aren't WordNet's: ranks by frequency, and glosses a label with itself."""
        counts: dict[Word, collections.Counter[str]] = collections.defaultdict(collections.Counter)
        for target in targets:
            counts[target.lemma, target.pos].update(target.senses)
        entries: dict[Word, list[tuple[str, int]]] = {}
        synsets: list[Synset] = []
        for (lemma, pos), labels in counts.items():
            senses = []
            for label, _ in labels.most_common():
                senses.append((label, len(synsets)))
                synsets.append(Synset(label, lemmas=(lemma,), pos=pos))
            entries[lemma, pos] = senses
        return cls.build("the training labels", entries, synsets)

    def reordered(self, senses: np.ndarray) -> Self:
        """The same senses in another order. `senses` must keep each one among its own entry's."""
        keys = pack_lines(self.keys[sense] for sense in senses.tolist())
        synsets = self.arrays["sense_synsets"][senses]
        return type(self)(self.arrays | {"keys": keys, "sense_synsets": synsets})

    @property
    def is_wordnet(self) -> bool:
        """False for the embedded sample's senses, and for a corpus's own labels."""
        return self.name.startswith("WordNet 3.0")

    @property
    def entry_count(self) -> int:
        return len(self._entry_lines)

    def word_number(self, lemma: str, pos: str) -> int:
        """The entry's index in `word_starts`, or -1."""
        return self._entry_numbers.get(f"{lemma} {pos}", -1)

    def word(self, number: int) -> Word:
        lemma, _, pos = self._entry_lines[number].rpartition(" ")
        return lemma, pos

    def senses(self, lemma: str, pos: str) -> range:
        """The numbers of the entry's senses; none for an unknown entry."""
        entry = self.word_number(lemma, pos)
        if entry < 0:
            return range(0)
        return range(self._starts[entry], self._starts[entry + 1])

    def candidates(self, lemma: str, pos: str) -> list[str]:
        """The entry's sense keys in rank order; none for an unknown entry."""
        return [self.keys[sense] for sense in self.senses(lemma, pos)]

    def find(self, lemma: str, pos: str, key: str) -> int | None:
        """The number of the entry's sense `key`. Corpora may write a satellite's %5 as %3."""
        senses = self.senses(lemma, pos)
        plain = without_marker(key)
        for spelling in (key, plain, plain.replace("%3:", "%5:")):
            try:
                return self.keys.index(spelling, senses.start, senses.stop)
            except ValueError:
                continue
        return None

    def synset_number(self, sense: int) -> int:
        return int(self.arrays["sense_synsets"][sense])

    def synset(self, number: int) -> Synset:
        line = self._synset_lines[number]
        definition, lemmas, pos, offset, file, relations, *examples = line.split("\t")
        pointers = relations.split()  # a symbol, a synset's number, a symbol, …
        symbols = pointers[::2]
        related = map(int, pointers[1::2])
        return Synset(
            definition,
            tuple(examples),
            tuple(lemmas.split()),
            pos,
            int(offset),
            int(file),
            tuple(zip(symbols, related, strict=True)),
        )

    def synsets(self) -> Iterable[Synset]:
        return map(self.synset, range(len(self._synset_lines)))

    def definition(self, sense: int) -> str:
        return self.synset_definition(self.synset_number(sense))

    def synset_definition(self, number: int) -> str:
        definition, _, _ = self._synset_lines[number].partition("\t")
        return definition

    def text(self) -> str:
        """Every definition and lemma."""
        texts = []
        for line in unpack_lines(self.arrays["synsets"]):
            definition, lemmas, _ = line.split("\t", 2)
            texts += [definition, lemmas]
        return " ".join(texts)

    @functools.cached_property
    def _entry_numbers(self) -> dict[str, int]:
        return {line: number for number, line in enumerate(self._entry_lines)}

    @functools.cached_property
    def _synset_lines(self) -> PackedLines:
        return PackedLines(self.arrays["synsets"])


def _synset_line(synset: Synset) -> str:
    """The fields with tabs between them, as `Inventory.synset` reads them."""
    relations = " ".join(f"{symbol} {number}" for symbol, number in synset.relations)
    head = [synset.definition, " ".join(synset.lemmas), synset.pos]
    numbers = [str(synset.offset), str(synset.lexicographer_file)]
    return "\t".join([*head, *numbers, relations, *synset.examples])
