"""Finds every way to read tokens as WordNet's entries: single or multiword, inflected or not."""

import collections
import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.inventory import Inventory
from wsd_tag.records import POS_NAMES
from wsd_tag.tokens import locate

POS = tuple(POS_NAMES)
PLAIN, S, PAST, ING, DEGREE = INFLECTIONS = range(5)
Irregular = tuple[str, str, str]  # an irregular form, its base, and their part of speech

# By part of speech, the endings to take off and what to put back. Each applies once.
_S = [("s", ""), ("ies", "y"), *((f"{stem}es", stem) for stem in ("s", "x", "z", "ch", "sh", "o"))]
_STEMS = [("", "e"), ("", ""), *((2 * letter, letter) for letter in "bdglmnprt")]
_ENDINGS = {
    "n": [*_S, ("men", "man")],
    "v": [*_S, ("ied", "y"), *((x + end, new) for end in ("ed", "ing") for x, new in _STEMS)],
    "a": [(x + end, new) for end in ("er", "est") for x, new in _STEMS],
}
_INFLECTED = re.compile(r"([^s]s|men|ed|ing|er|est)$")
_CONTRACTED = [("'s", "be"), ("'re", "be"), ("'m", "be"), ("'ve", "have")]
_ANY_POS = -1


class Readings(NamedTuple):
    """An entry for each reading, in order of `first`."""

    first: np.ndarray  # token
    last: np.ndarray
    word: np.ndarray  # number in `Lexicon.words`
    inflection: np.ndarray


def lexicon_arrays(inventory: Inventory, exceptions: Iterable[Irregular]) -> Arrays:
    """A trie over the tokens of the inventory's lemmas. Node 0 is its root."""
    words = unpack_lines(inventory.arrays["words"])
    parts: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    edges: dict[tuple[int, int], int] = collections.defaultdict(itertools.count(1).__next__)
    nodes = []
    for word in words:
        node = 0
        for token in locate(word.rpartition(" ")[0]).tokens:
            node = edges[node, parts[token]]
        nodes.append(node)
    irregular = [*exceptions, *((form, base, "v") for form, base in _CONTRACTED)]
    return {
        "words": inventory.arrays["words"],
        "sense_counts": np.diff(inventory.word_starts).astype(np.int16),
        "parts": pack_lines(parts),
        "edges": np.array(list(edges), np.int32).T.copy(),
        "word_nodes": np.array(nodes, np.int32),
        "exceptions": pack_lines(" ".join(entry) for entry in irregular if entry[1] in parts),
    }


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.words = unpack_lines(arrays["words"])  # "LEMMA POS"
        self.sense_counts = arrays["sense_counts"]
        line_ends = np.flatnonzero(arrays["words"] == ord("\n"))
        letters = arrays["words"][line_ends - 1]
        self.pos = (letters[:, None] == [*map(ord, POS)]).argmax(axis=1)
        self._parts = dict(zip(unpack_lines(arrays["parts"]), itertools.count(), strict=False))
        self._edges = _Multimap(self._edge(*arrays["edges"]))
        self._node_words = _Multimap(arrays["word_nodes"])
        self._irregular = collections.defaultdict(list)
        for form, base, pos in map(str.split, unpack_lines(arrays["exceptions"])):
            self._irregular[form].append((base, pos))
        self._forms = functools.lru_cache(1 << 17)(self._analyse)

    def _edge(self, node: np.ndarray, part: np.ndarray) -> np.ndarray:
        return node.astype(np.int64) * len(self._parts) + part

    def _analyse(self, token: str) -> list[tuple[int, int, int]]:
        """The token itself and each of its bases, as (part, part of speech, inflection)."""
        bases = list(self._irregular.get(token, ()))
        known, regular = {pos for _, pos in bases}, _INFLECTED.search(token)
        for pos, endings in _ENDINGS.items():
            for old, new in endings if regular and pos not in known else ():
                if token.endswith(old) and len(base := token[: -len(old)] + new) > 1:
                    bases.append((base, pos))
        forms = [(self._parts[token], _ANY_POS, PLAIN)] if token in self._parts else []
        return forms + [
            (self._parts[base], POS.index(pos), _inflection(token, pos))
            for base, pos in dict.fromkeys(bases)
            if base in self._parts and base != token
        ]

    def readings(self, tokens: Sequence[str], sentences: np.ndarray) -> Readings:
        """A reading stays within one value of `sentences`, which has one for each token.

        One of its tokens may be inflected: a verb's first, or any of another entry's.
        """
        types, numbers = distinct(tokens)
        analyses = [*map(self._forms, types)]
        flat = itertools.chain.from_iterable(itertools.chain.from_iterable(analyses))
        part, form_pos, form_inflection = np.fromiter(flat, np.int64).reshape(-1, 3).T
        bounds = np.cumsum([0, *map(len, analyses)])
        sentences = np.append(sentences, -1)

        # All matches walk down the trie together, a token at a time.
        first = np.arange(len(tokens))
        node, pos, inflection = (np.full_like(first, x) for x in (0, _ANY_POS, PLAIN))
        found = []
        for depth in itertools.count():
            at = numbers[first + depth]
            match, form = _ranges(bounds[at], bounds[at + 1])
            if depth:
                free = (inflection[match] == PLAIN) & (form_pos[form] != POS.index("v"))
                allowed = free | (form_inflection[form] == PLAIN)
                match, form = match[allowed], form[allowed]
            hit, edge = self._edges.find(self._edge(node[match], part[form]))
            match, form, node = match[hit], form[hit], edge + 1
            first, pos = first[match], np.maximum(pos[match], form_pos[form])
            inflection = inflection[match] + form_inflection[form]

            match, word = self._node_words.find(node)
            ended = np.stack([first[match], first[match] + depth, word, inflection[match]])
            found.append(ended[:, (pos[match] == _ANY_POS) | (pos[match] == self.pos[word])])
            going = sentences[first + depth + 1] == sentences[first]
            first, node, pos, inflection = (x[going] for x in (first, node, pos, inflection))
            if not len(first):
                break
        table = np.concatenate(found, axis=1)
        return Readings(*table[:, np.argsort(table[0], kind="stable")])


def distinct(tokens: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The different tokens, and each token's number among them."""
    numbers = dict(zip(dict.fromkeys(tokens), itertools.count(), strict=False))
    return list(numbers), np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))


def _inflection(token: str, pos: str) -> int:
    if pos != "v":
        return S if pos == "n" else DEGREE
    return ING if token.endswith("ing") else S if token.endswith("s") else PAST


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every value in each range, with the number of its range."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (stops - lengths.cumsum())[owners]


class _Multimap:
    def __init__(self, keys: np.ndarray) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order].astype(np.int64)

    def find(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs (number of a query, number of a key) that are equal."""
        which, places = _ranges(*(self._keys.searchsorted(queries, s) for s in ("left", "right")))
        return which, self._order[places]
