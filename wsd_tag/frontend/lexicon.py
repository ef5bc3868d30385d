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
PARTICLES = tuple(
    """about across along apart around aside away back by down forward in off on out over round
    through together up""".split()  # noqa: SIM905
)
FURTHEST_PARTICLE = 7  # tokens from its verb


class Readings(NamedTuple):
    """Each array has an item for each reading, in order of `first`."""

    first: np.ndarray  # token
    last: np.ndarray
    word: np.ndarray  # the entry's number in `Lexicon.words`
    inflection: np.ndarray
    is_split: np.ndarray  # a verb and its particle, with other words between the two

    def only(self, kept: np.ndarray) -> Readings:
        return Readings(*(field[kept] for field in self))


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
        self.packed_words = arrays["words"]
        self.words = unpack_lines(arrays["words"])  # the entries, as "LEMMA POS"
        self.sense_counts = arrays["sense_counts"]
        self.pos = np.maximum(pos_numbers(arrays["words"]), 0)  # an entry without one is a noun
        self.has_inner_stop = _have_inner_stops(arrays["words"])
        self._parts = {part: number for number, part in enumerate(unpack_lines(arrays["parts"]))}
        edge_nodes, edge_parts = arrays["edges"]
        self._edges = _Multimap(self._edge_keys(edge_nodes, edge_parts))
        self._entry_nodes = arrays["word_nodes"]
        self._node_entries = _Multimap(self._entry_nodes)
        self._irregular = collections.defaultdict(list)
        for line in unpack_lines(arrays["exceptions"]):
            form, base, pos = line.split()
            self._irregular[form].append((base, pos))
        self._cached_analyses = functools.lru_cache(1 << 17)(self._analyses_of_token)

    def readings(self, spellings: list[str], tokens: np.ndarray, stretches: np.ndarray) -> Readings:
        """`tokens` are places in `spellings`. A reading stays within one value of `stretches`.

        One of its tokens may be inflected: a verb's first, or any of another entry's.
        """
        analyses = self._analyses(spellings)
        stretches = np.append(stretches, -1)  # so that the last token's stretch ends too

        # A match starts at every token. All walk down the trie together, a token at a time.
        matches = _Matches(
            first=np.arange(len(tokens)),
            node=np.full(len(tokens), _ROOT),
            pos=np.full(len(tokens), _ANY_POS),
            inflection=np.full(len(tokens), PLAIN),
        )
        found = []
        for depth in itertools.count():
            next_spellings = tokens[matches.first + depth]
            matches = self._extended(matches, next_spellings, analyses, is_first=depth == 0)
            found.append(self._whole_entries(matches, depth))
            stretch_goes_on = stretches[matches.first + depth + 1] == stretches[matches.first]
            matches = matches.only(stretch_goes_on)
            if not len(matches.first):
                break
        return _merged(found)

    def with_split_verbs(
        self, readings: Readings, spellings: list[str], tokens: np.ndarray, sentences: np.ndarray
    ) -> Readings:
        """Adds the likes of "called the wedding off", for each verb and each particle after it."""
        particle_parts = {particle: self._parts.get(particle, -1) for particle in PARTICLES}
        parts = np.array([particle_parts.get(spelling, -1) for spelling in spellings], np.int64)
        particles = np.flatnonzero(parts[tokens] >= 0)
        verbs = readings.only(
            (self.pos[readings.word] == _VERB) & (readings.first == readings.last)
        )

        nearest = particles.searchsorted(verbs.first + 2)
        beyond = particles.searchsorted(verbs.first + FURTHEST_PARTICLE, "right")
        verb, place = joined_ranges(nearest, beyond)
        pairs = verbs.only(verb)._replace(last=particles[place], is_split=np.ones(len(verb), bool))
        pairs = pairs.only(sentences[pairs.first] == sentences[pairs.last])

        keys = self._edge_keys(self._entry_nodes[pairs.word], parts[tokens[pairs.last]])
        has_edge, edge = self._edges.find(keys)
        has_entry, entry = self._node_entries.find(edge + 1)
        split = pairs.only(has_edge[has_entry])._replace(word=entry)
        return _merged([readings, split.only(self.pos[entry] == _VERB)])

    def entries_of(self, lemma: str) -> list[int]:
        """The numbers of the entries with just this lemma."""
        _, entries = self._node_entries.find(self._nodes(locate(lemma).tokens))
        return [entry for entry in entries.tolist() if self.words[entry][:-2] == lemma]

    def entry(self, lemma: str, pos: str) -> int:
        """The number of an entry that is sure to be there."""
        return next(own for own in self.entries_of(lemma) if POS[self.pos[own]] == pos)

    def spells_entry(self, word: str) -> bool:
        """Whether this is a lemma, hyphens and all, or an inflected form of one."""
        *heads, tail = word.split("-")
        node = self._nodes(heads)
        tails = np.array([part for part, _, _ in self._cached_analyses(tail)], np.int64)
        _, edges = self._edges.find(self._edge_keys(node[:, None], tails).ravel())
        _, entries = self._node_entries.find(edges + 1)
        return any(self.words[entry].count("-") == len(heads) for entry in entries.tolist())

    def _nodes(self, tokens: Sequence[str]) -> np.ndarray:
        """Where the tokens lead from the root, as an array with one node or none."""
        node = np.array([_ROOT])
        for token in tokens:
            if token not in self._parts:
                return node[:0]
            _, edge = self._edges.find(self._edge_keys(node, np.array(self._parts[token])))
            node = edge + 1
        return node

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
        is_split = np.zeros(len(first), bool)
        return Readings(first, first + depth, entry[fits], matches.inflection[match], is_split)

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


def _have_inner_stops(packed_entries: np.ndarray) -> np.ndarray:
    """For each packed line "LEMMA POS", whether a full stop stands before the lemma's end."""
    line_ends = np.flatnonzero(packed_entries == ord("\n"))
    stops = np.flatnonzero(packed_entries == ord("."))
    inner_stops = stops[packed_entries[stops + 1] != ord(" ")]
    has_one = np.zeros(len(line_ends), bool)
    has_one[line_ends.searchsorted(inner_stops)] = True
    return has_one


def _merged(groups: Sequence[Readings]) -> Readings:
    readings = Readings(*map(np.concatenate, zip(*groups, strict=True)))
    return readings.only(np.argsort(readings.first, kind="stable"))


def distinct(tokens: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The different tokens, and each token's number among them."""
    spellings = list(dict.fromkeys(tokens))
    numbers = {spelling: number for number, spelling in enumerate(spellings)}
    return spellings, np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))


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
