"""Babelfy's algorithm (Moro, Raganato and Navigli 2014) on WordNet's graph, not BabelNet's."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, targets_of

_RESTART = 0.85  # the chance that a walk goes back to its start
_OFTEN = 1e-4  # a signature's synsets have at least this share of a walk's visits
_LONGEST_WALK = 4  # steps; all longer ones together have less than `_OFTEN`
_MOST_CANDIDATES = 10  # of a word, in the last graph


class Babelfy:
    """A word keeps one sense within a document: the first, unless one scores `threshold`.

    `doubt` is a departure: it joins the sum that a word's scores are divided by. WordNet's graph is
    so sparse that otherwise a single edge often settles a word.
    """

    def __init__(self, inventory: Inventory, threshold: float = 0.8, doubt: float = 10.0) -> None:
        self.inventory = inventory
        self.threshold = threshold
        self.doubt = doubt
        self._steps = step_probabilities(inventory)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        answers = {}
        for _, own in itertools.groupby(sentences, lambda sentence: sentence.document):
            senses_of = {t.id: self.inventory.senses(t.lemma, t.pos) for t in targets_of(own)}
            words = [senses for senses in dict.fromkeys(senses_of.values()) if senses]
            chosen = dict(zip(words, self._chosen_senses(words), strict=True))
            for id, senses in senses_of.items():
                if senses:
                    answers[id] = (self.inventory.keys[chosen[senses]],)
        return answers

    def _chosen_senses(self, words: Sequence[range]) -> list[int]:
        """`words` has the candidate senses of each distinct word of a document."""
        if not words:
            return []
        senses = np.concatenate(words)
        owners = np.repeat(np.arange(len(words)), [len(own) for own in words])
        synsets = self.inventory.arrays["sense_synsets"][senses]
        in_signature = sparse.coo_array(signatures(self._steps, synsets)[:, synsets])
        is_edge = owners[in_signature.row] != owners[in_signature.col]
        ends = in_signature.row[is_edge], in_signature.col[is_edge]
        edges = sparse.csr_array((np.ones(is_edge.sum()), ends), in_signature.shape)

        graph = Graph(edges + edges.T, owners)
        kept = graph.densest()
        chosen = []
        for word, own in enumerate(words):
            scores = graph.scores(word, kept)
            is_clear = scores.max() >= self.threshold * (scores.sum() + self.doubt)
            chosen.append(own[scores.argmax() if is_clear else 0])
        return chosen


def step_probabilities(inventory: Inventory) -> sparse.csr_array:
    """[synsets, synsets]. An edge weighs one more than the number of triangles that it is in."""
    relations = [synset.relations for synset in inventory.synsets()]
    pairs = [(one, other) for one, own in enumerate(relations) for _, other in own if other != one]
    ends = np.array(pairs, np.int64).reshape(-1, 2).T
    pointers = sparse.csr_array((np.ones(len(pairs)), tuple(ends)), (len(relations),) * 2)
    linked = ((pointers + pointers.T) > 0).astype(np.float64)
    weights = linked + linked * (linked @ linked)
    return sparse.csr_array(weights / np.maximum(weights.sum(axis=1), 1)[:, None])


def signatures(steps: sparse.csr_array, synsets: np.ndarray) -> sparse.csr_array:
    """[synsets, all synsets]: whether a walk with restart from the one often visits the other."""
    starts = np.arange(len(synsets)), synsets
    shape = len(synsets), steps.shape[1]
    walkers = sparse.csr_array((np.full(len(synsets), _RESTART), starts), shape)
    visits = walkers
    for _ in range(_LONGEST_WALK):
        walkers = (1 - _RESTART) * (walkers @ steps)
        visits = visits + walkers
    return visits >= _OFTEN


class Graph:
    """A document's candidates. `links` counts the edges between two; `owners` has their words."""

    def __init__(self, links: sparse.csr_array, owners: np.ndarray) -> None:
        self._links = links
        self._owners = owners

    def densest(self) -> np.ndarray:
        """Which candidates are in the densest graph on the way, as the weakest are dropped."""
        kept = np.ones(len(self._owners), bool)
        best, best_density = kept.copy(), self._mean_degree(kept)
        while (counts := np.bincount(self._owners[kept])).max() > _MOST_CANDIDATES:
            word = int(counts.argmax())
            candidates = np.flatnonzero(self._owners == word)
            scores = np.where(kept[candidates], self.scores(word, kept), np.inf)
            last_weakest = np.flatnonzero(scores == scores.min())[-1]
            kept[candidates[last_weakest]] = False
            if (density := self._mean_degree(kept)) > best_density:
                best, best_density = kept.copy(), density
        return best

    def scores(self, word: int, kept: np.ndarray) -> np.ndarray:
        """Each candidate's degree times the number of words that it touches."""
        products = []
        for candidate in np.flatnonzero(self._owners == word).tolist():
            own = slice(self._links.indptr[candidate], self._links.indptr[candidate + 1])
            others = self._links.indices[own]
            is_linked = kept[others] & kept[candidate]
            touched_words = len(set(self._owners[others[is_linked]].tolist()))
            products.append(self._links.data[own][is_linked].sum() * touched_words)
        return np.array(products)

    def _mean_degree(self, kept: np.ndarray) -> float:
        return (self._links @ kept)[kept].mean()
