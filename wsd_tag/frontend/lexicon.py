"""Finds every way to read tokens as WordNet's entries: single or multiword, inflected or not.

The lemmas are kept in a trie. Each edge is a part, which is one token of a lemma. Node 0 is the
root, and edge i leads to node i + 1.
"""

import collections
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.frontend.inflections import CONTRACTIONS, PLAIN, bases_of, inflection_of
from wsd_tag.frontend.inflections import INFLECTIONS as INFLECTIONS
from wsd_tag.frontend.inflections import Irregular as Irregular
from wsd_tag.indexing import joined_ranges
from wsd_tag.inventory import Inventory, pos_numbers
from wsd_tag.records import POS_NAMES
from wsd_tag.tokens import locate

POS = tuple(POS_NAMES)
_VERB = POS.index("v")
_ANY_POS = -1  # a token that is not inflected fits every part of speech
_ROOT = 0


class Readings(NamedTuple):
    """Each array has an item for each reading, in order of `first`."""

    first: np.ndarray  # token
    last: np.ndarray
    word: np.ndarray  # the entry's number in `Lexicon.words`
    inflection: np.ndarray


class _Analyses(NamedTuple):
    """The ways to take each distinct token as a part, end to end."""

    bounds: np.ndarray  # [distinct tokens + 1], where each token's start
    part: np.ndarray
    pos: np.ndarray
    inflection: np.ndarray


class _Matches(NamedTuple):
    """Runs of tokens, all of one length, that spell the start of a lemma."""

    first: np.ndarray  # token
    node: np.ndarray  # where the run leads in the trie
    pos: np.ndarray  # those of its inflected token, if it has one
    inflection: np.ndarray

    def only(self, kept: np.ndarray) -> _Matches:
        return _Matches(self.first[kept], self.node[kept], self.pos[kept], self.inflection[kept])


def lexicon_arrays(inventory: Inventory, exceptions: Iterable[Irregular]) -> Arrays:
    """What `Lexicon` is made from."""
    parts: dict[str, int] = {}
    children: dict[tuple[int, int], int] = {}  # from a node and a part
    entry_nodes = []
    for entry in unpack_lines(inventory.arrays["words"]):
        lemma, _, _ = entry.rpartition(" ")
        node = _ROOT
        for token in locate(lemma).tokens:
            part = parts.setdefault(token, len(parts))
            node = children.setdefault((node, part), len(children) + 1)
        entry_nodes.append(node)
    irregular = [
        f"{form} {base} {pos}" for form, base, pos in [*exceptions, *CONTRACTIONS] if base in parts
    ]
    return {
        "words": inventory.arrays["words"],
        "sense_counts": np.diff(inventory.word_starts).astype(np.int16),
        "parts": pack_lines(parts),
        "edges": np.array(list(children), np.int32).T.copy(),  # [2, edges]: nodes, then parts
        "word_nodes": np.array(entry_nodes, np.int32),
        "exceptions": pack_lines(irregular),
    }


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.words = unpack_lines(arrays["words"])  # the entries, as "LEMMA POS"
        self.sense_counts = arrays["sense_counts"]
        self.pos = np.maximum(pos_numbers(arrays["words"]), 0)  # an entry without one is a noun
        self._parts = {part: number for number, part in enumerate(unpack_lines(arrays["parts"]))}
        edge_nodes, edge_parts = arrays["edges"]
        self._edges = _Multimap(self._edge_keys(edge_nodes, edge_parts))
        self._node_entries = _Multimap(arrays["word_nodes"])
        self._irregular = collections.defaultdict(list)
        for line in unpack_lines(arrays["exceptions"]):
            form, base, pos = line.split()
            self._irregular[form].append((base, pos))
        self._cached_analyses = functools.lru_cache(1 << 17)(self._analyses_of_token)

    def readings(self, tokens: Sequence[str], sentences: np.ndarray) -> Readings:
        """A reading stays within one value of `sentences`, which has one for each token.

        One of its tokens may be inflected: a verb's first, or any of another entry's.
        """
        spellings, spelling_numbers = distinct(tokens)
        analyses = self._analyses(spellings)
        sentences = np.append(sentences, -1)  # so that the last token's sentence ends too

        # A match starts at every token. All walk down the trie together, a token at a time.
        matches = _Matches(
            first=np.arange(len(tokens)),
            node=np.full(len(tokens), _ROOT),
            pos=np.full(len(tokens), _ANY_POS),
            inflection=np.full(len(tokens), PLAIN),
        )
        found = []
        for depth in itertools.count():
            next_spellings = spelling_numbers[matches.first + depth]
            matches = self._extended(matches, next_spellings, analyses, is_first=depth == 0)
            found.append(self._whole_entries(matches, depth))
            sentence_goes_on = sentences[matches.first + depth + 1] == sentences[matches.first]
            matches = matches.only(sentence_goes_on)
            if not len(matches.first):
                break

        fields = np.concatenate(found, axis=1)  # [the fields of `Readings`, readings]
        by_first_token = np.argsort(fields[0], kind="stable")
        return Readings(*fields[:, by_first_token])

    def _extended(
        self, matches: _Matches, spellings: np.ndarray, analyses: _Analyses, is_first: bool
    ) -> _Matches:
        """Lengthens each match by its next token, in every way that the trie has an edge for."""
        match, analysis = joined_ranges(analyses.bounds[spellings], analyses.bounds[spellings + 1])
        if not is_first:
            may_inflect = (matches.inflection[match] == PLAIN) & (analyses.pos[analysis] != _VERB)
            is_allowed = may_inflect | (analyses.inflection[analysis] == PLAIN)
            match = match[is_allowed]
            analysis = analysis[is_allowed]

        keys = self._edge_keys(matches.node[match], analyses.part[analysis])
        has_edge, edge = self._edges.find(keys)
        match = match[has_edge]
        analysis = analysis[has_edge]
        is_inflected = analyses.inflection[analysis] != PLAIN
        return _Matches(
            first=matches.first[match],
            node=edge + 1,
            pos=np.where(is_inflected, analyses.pos[analysis], matches.pos[match]),
            inflection=np.where(
                is_inflected, analyses.inflection[analysis], matches.inflection[match]
            ),
        )

    def _whole_entries(self, matches: _Matches, depth: int) -> Readings:
        """The matches that spell a whole lemma, in a part of speech that fits their inflection."""
        match, entry = self._node_entries.find(matches.node)
        fits = (matches.pos[match] == _ANY_POS) | (matches.pos[match] == self.pos[entry])
        match = match[fits]
        first = matches.first[match]
        return Readings(first, first + depth, entry[fits], matches.inflection[match])

    def _edge_keys(self, nodes: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """One number for each pair of a node and a part."""
        return nodes.astype(np.int64) * len(self._parts) + parts

    def _analyses(self, spellings: list[str]) -> _Analyses:
        by_spelling = [self._cached_analyses(spelling) for spelling in spellings]
        triples = itertools.chain.from_iterable(by_spelling)
        numbers = np.fromiter(itertools.chain.from_iterable(triples), np.int64)
        part, pos, inflection = numbers.reshape(-1, 3).T
        bounds = np.cumsum([0, *map(len, by_spelling)])
        return _Analyses(bounds, part, pos, inflection)

    def _analyses_of_token(self, token: str) -> list[tuple[int, int, int]]:
        """The token itself and each of its bases, as (part, part of speech, inflection)."""
        analyses = []
        if token in self._parts:
            analyses.append((self._parts[token], _ANY_POS, PLAIN))
        bases = bases_of(token, self._irregular.get(token, ()))
        for base, pos in dict.fromkeys(bases):  # two rules may give the same one
            if base in self._parts and base != token:
                analyses.append((self._parts[base], POS.index(pos), inflection_of(token, pos)))
        return analyses


def distinct(tokens: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The different tokens, and each token's number among them."""
    spellings = list(dict.fromkeys(tokens))
    numbers = {spelling: number for number, spelling in enumerate(spellings)}
    return spellings, np.array([numbers[token] for token in tokens], np.int64)


class _Multimap:
    """Looks many integers up at once, among keys that may repeat."""

    def __init__(self, keys: np.ndarray) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[self._order].astype(np.int64)

    def find(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each query and key that are equal, the query's index and the key's."""
        starts = self._sorted_keys.searchsorted(queries, "left")
        stops = self._sorted_keys.searchsorted(queries, "right")
        query_indices, sorted_places = joined_ranges(starts, stops)
        return query_indices, self._order[sorted_places]
