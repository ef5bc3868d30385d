"""One classifier for each polyseme, over context embeddings (section 3.2).

An entry is a lemma with its part of speech, given by its number in the inventory. A sense is given
by its rank among its entry's, from 0.
"""

import dataclasses
from typing import NamedTuple, Self

import numpy as np

from fofe_wsd.paper.metric import Metric, normalize
from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.arrays import Arrays
from wsd_tag.indexing import groups_of

_QUERIES = 1024  # compared with an entry's voters at a time
_LINEAR_PENALTY = 0.1  # unit vectors need a weak penalty
_LINEAR_ITERATIONS = 500


class Voters(NamedTuple):
    """A voter's score for a query is their product plus its bias.

    For kNN a voter is a training example. Otherwise it is a sense's centroid or linear weights.
    """

    entries: np.ndarray  # [voters], ascending
    ranks: np.ndarray  # [voters], the sense that each votes for
    vectors: np.ndarray  # [voters, width]
    biases: np.ndarray  # [voters]


@dataclasses.dataclass(frozen=True)
class SenseClassifiers:
    """The `k` voters of a query's entry that score highest vote. A tie goes to the lower rank."""

    voters: Voters
    k: int
    metric: Metric

    @classmethod
    def fit(
        cls,
        embeddings: np.ndarray,
        entries: np.ndarray,
        ranks: np.ndarray,
        settings: ClassifierSettings,
    ) -> Self:
        """Takes examples' `embeddings` [examples, width], `entries` and `ranks` [examples]."""
        metric = Metric.fit(embeddings, entries, ranks, settings)
        order = np.argsort(entries, kind="stable")
        vectors = metric.unit_vectors(embeddings[order], entries[order])
        examples = Voters(entries[order], ranks[order], vectors, np.zeros(len(order), np.float32))
        if settings.classifier == "knn" or len(order) == 0:
            return cls(examples, settings.k, metric)
        return cls(_one_voter_for_each_sense(examples, settings.classifier), 1, metric)

    def knows(self, entries: np.ndarray) -> np.ndarray:
        return np.isin(entries, self.voters.entries)

    def predict(self, embeddings: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """Each query's rank. An entry without training examples backs off to its first sense."""
        return self.votes(embeddings, entries).argmax(axis=1)

    def votes(self, embeddings: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """[queries, ranks]"""
        queries = self.metric.unit_vectors(embeddings.copy(), entries)
        votes = np.zeros((len(entries), self.voters.ranks.max(initial=0) + 1), np.float32)
        for entry, asking in groups_of(entries):
            first_voter, end_voter = self.voters.entries.searchsorted([entry, entry + 1])
            if first_voter == end_voter:
                continue
            for start in range(0, len(asking), _QUERIES):
                part = asking[start : start + _QUERIES]
                counts = self._vote(queries[part], slice(first_voter, end_voter))
                votes[part, : counts.shape[-1]] = counts
        return votes

    def _vote(self, queries: np.ndarray, own: slice) -> np.ndarray:
        """The votes [queries, ranks] of the voters `own`, or [ranks] if all of those vote."""
        ranks = self.voters.ranks[own]
        if len(ranks) <= self.k:
            return np.bincount(ranks)
        scores = queries @ self.voters.vectors[own].T + self.voters.biases[own]
        nearest = np.argpartition(-scores, self.k - 1)[:, : self.k]
        ballots = ranks[nearest]
        is_for_rank = ballots[..., None] == np.arange(ballots.max() + 1)  # [queries, k, ranks]
        return is_for_rank.sum(axis=1)

    def to_arrays(self) -> Arrays:
        return self.metric.to_arrays() | {
            "words": self.voters.entries,
            "ranks": self.voters.ranks,
            "vectors": self.voters.vectors,
            "biases": self.voters.biases,
            "k": np.array(self.k),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        voters = Voters(arrays["words"], arrays["ranks"], arrays["vectors"], arrays["biases"])
        return cls(voters, int(arrays["k"]), Metric.from_arrays(arrays))


def _one_voter_for_each_sense(examples: Voters, classifier: str) -> Voters:
    summarize = _centroids if classifier == "centroid" else _linear_weights
    parts = []
    for entry, own in groups_of(examples.entries):
        senses = np.unique(examples.ranks[own])
        vectors, biases = summarize(examples.vectors[own], examples.ranks[own], senses)
        parts.append(Voters(np.full(len(senses), entry), senses, vectors, biases))
    return Voters(
        entries=np.concatenate([part.entries for part in parts]),
        ranks=np.concatenate([part.ranks for part in parts]),
        vectors=np.concatenate([part.vectors for part in parts], dtype=np.float32),
        biases=np.concatenate([part.biases for part in parts]),
    )


def _centroids(
    vectors: np.ndarray, ranks: np.ndarray, senses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Section 3.2's sense embeddings, s_i = Σ_j c_j / n_i, at unit length and with no bias."""
    is_example = senses[:, None] == ranks  # [senses, examples]
    sums = is_example.astype(np.float32) @ vectors
    return normalize(sums), np.zeros(len(senses))


def _linear_weights(
    vectors: np.ndarray, ranks: np.ndarray, senses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((len(senses), vectors.shape[1]))
    biases = np.zeros(len(senses))
    if len(senses) > 1:
        model = LogisticRegression(alpha=_LINEAR_PENALTY, max_iter=_LINEAR_ITERATIONS)
        model.fit(vectors, ranks)
        # Of two classes only the second gets weights, and the first's stay zero.
        fitted = len(model.coef_)
        weights[-fitted:] = model.coef_
        biases[-fitted:] = model.intercept_
    return weights, biases
