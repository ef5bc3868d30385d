"""One classifier for each polyseme, over context embeddings (section 3.2)."""

import dataclasses
from collections.abc import Iterator
from typing import Self

import numpy as np

from fofe_wsd.paper.metric import Metric, normalize
from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.arrays import Arrays

_QUERIES = 1024  # compared with a word's rows at a time
_LINEAR_PENALTY = 0.1  # unit vectors need a weak penalty
_OWN = ("words", "ranks", "vectors", "biases", "k")


@dataclasses.dataclass(frozen=True)
class SenseClassifiers:
    """All three kinds keep rows, and let the `k` that score highest against a query vote.

    A row is a training example for kNN. For the others it is a sense's centroid or linear weights,
    and `k` is 1. Senses are given by their rank, from 0, and a tied vote goes to the lower rank.
    """

    words: np.ndarray  # [rows], ascending numbers in the inventory
    ranks: np.ndarray  # [rows]
    vectors: np.ndarray  # [rows, width]
    biases: np.ndarray  # [rows]
    k: np.ndarray  # []
    metric: Metric

    @classmethod
    def fit(
        cls,
        embeddings: np.ndarray,
        words: np.ndarray,
        ranks: np.ndarray,
        settings: ClassifierSettings,
    ) -> Self:
        metric = Metric.fit(embeddings, words, ranks, settings)
        order = np.argsort(words, kind="stable")
        words, ranks = words[order], ranks[order]
        vectors = metric.unit_vectors(embeddings[order], words)
        if settings.classifier == "knn" or not len(words):
            biases = np.zeros(len(words), np.float32)
            return cls(words, ranks, vectors, biases, np.array(settings.k), metric)
        summarize = _centroids if settings.classifier == "centroid" else _linear
        parts = []
        for word, own in _runs(words):
            senses = np.unique(ranks[own])
            rows = summarize(vectors[own], ranks[own], senses)
            parts.append((np.full(len(senses), word), senses, *rows))
        words, ranks, vectors, biases = map(np.concatenate, zip(*parts, strict=True))
        return cls(words, ranks, vectors.astype(np.float32), biases, np.array(1), metric)

    def knows(self, words: np.ndarray) -> np.ndarray:
        return np.isin(words, self.words)

    def predict(self, embeddings: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Each query's rank. A word without training examples backs off to its first sense."""
        return self.votes(embeddings, words).argmax(axis=1)

    def votes(self, embeddings: np.ndarray, words: np.ndarray) -> np.ndarray:
        """[queries, ranks]"""
        order = np.argsort(words, kind="stable")
        queries = self.metric.unit_vectors(embeddings[order], words[order])
        votes = np.zeros((len(words), self.ranks.max(initial=0) + 1), np.float32)
        for word, own in _runs(words[order]):
            rows = slice(*self.words.searchsorted([word, word + 1]))
            if rows.stop > rows.start:
                for start in range(own.start, own.stop, _QUERIES):
                    part = slice(start, min(start + _QUERIES, own.stop))
                    counts = self._vote(queries[part], rows)
                    votes[order[part], : counts.shape[-1]] = counts
        return votes

    def _vote(self, queries: np.ndarray, rows: slice) -> np.ndarray:
        ranks, k = self.ranks[rows], int(self.k)
        if len(ranks) <= k:
            return np.bincount(ranks)
        scores = queries @ self.vectors[rows].T + self.biases[rows]
        voters = ranks[np.argpartition(-scores, k - 1)[:, :k]]
        return (voters[..., None] == np.arange(voters.max() + 1)).sum(axis=1)

    def to_arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in _OWN} | vars(self.metric)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        metric = Metric(**{name: array for name, array in arrays.items() if name not in _OWN})
        return cls(**{name: arrays[name] for name in _OWN}, metric=metric)


def _runs(ascending: np.ndarray) -> Iterator[tuple[int, slice]]:
    values, starts, counts = np.unique(ascending, return_index=True, return_counts=True)
    for value, start, count in zip(values.tolist(), starts.tolist(), counts.tolist(), strict=True):
        yield value, slice(start, start + count)


def _centroids(
    vectors: np.ndarray, ranks: np.ndarray, senses: np.ndarray
) -> tuple[np.ndarray, ...]:
    sums = (senses[:, None] == ranks).astype(np.float32) @ vectors
    return normalize(sums), np.zeros(len(senses))


def _linear(vectors: np.ndarray, ranks: np.ndarray, senses: np.ndarray) -> tuple[np.ndarray, ...]:
    from sklearn.linear_model import LogisticRegression

    weights, biases = np.zeros((len(senses), vectors.shape[1])), np.zeros(len(senses))
    if len(senses) > 1:
        model = LogisticRegression(alpha=_LINEAR_PENALTY, max_iter=500).fit(vectors, ranks)
        # Two classes share one row of weights, which is the second's.
        weights[-len(model.coef_) :], biases[-len(model.coef_) :] = model.coef_, model.intercept_
    return weights, biases
