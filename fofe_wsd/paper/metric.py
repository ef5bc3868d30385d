"""The space in which the classifiers compare context embeddings."""

import dataclasses
from typing import Self

import numpy as np

from fofe_wsd.paper.settings import ClassifierSettings

_RIDGE = 0.01  # of the mean variance within senses, which may be singular


def _unused() -> np.ndarray:
    return np.zeros(0, np.float32)


@dataclasses.dataclass(frozen=True)
class Metric:
    """Cosine, from an origin and along axes that the training examples give."""

    center: np.ndarray  # [width]
    # The rest are empty without --discriminant.
    centred_words: np.ndarray = dataclasses.field(default_factory=_unused)  # ascending
    word_means: np.ndarray = dataclasses.field(default_factory=_unused)  # [centred_words, width]
    axes: np.ndarray = dataclasses.field(default_factory=_unused)  # [width, width]

    @classmethod
    def fit(
        cls,
        embeddings: np.ndarray,
        words: np.ndarray,
        ranks: np.ndarray,
        settings: ClassifierSettings,
    ) -> Self:
        center = np.zeros(embeddings.shape[1], np.float32)
        if settings.center and len(words):
            center = embeddings.mean(axis=0, dtype=np.float64).astype(np.float32)
        if not (settings.discriminant and len(words)):
            return cls(center)
        distinct, places = np.unique(words, return_inverse=True)
        means = _means(embeddings, places)
        senses = np.unique(places * (ranks.max() + 1) + ranks, return_inverse=True)[1]
        return cls(center, distinct, means, _discriminants(embeddings - means[places], senses))

    def unit_vectors(self, embeddings: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Their products are the similarities. `embeddings`, which may be huge, are overwritten."""
        embeddings -= self.center
        if self.axes.size:
            known = np.isin(words, self.centred_words)
            origins = self.word_means - self.center
            embeddings[known] -= origins[self.centred_words.searchsorted(words[known])]
            embeddings = embeddings @ self.axes
        return normalize(embeddings)


def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scales to unit length, in place."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors


def _means(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_array

    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return csr_array((shares, (groups, np.arange(len(groups))))) @ vectors


def _discriminants(vectors: np.ndarray, senses: np.ndarray) -> np.ndarray:
    """Fisher's axes for all words at once, each scaled by its ratio of the variance between a
    word's senses to that within them. `vectors` are centred by word, and are overwritten.
    """
    from scipy.linalg import eigh

    means = _means(vectors, senses)
    between = (means.T * np.bincount(senses)) @ means
    vectors -= means[senses]
    within = (vectors.T @ vectors).astype(np.float64)
    within += np.eye(len(within)) * (_RIDGE * np.trace(within) / len(within) + 1e-6)
    ratios, axes = eigh(between, within)
    return (axes * ratios * len(vectors) ** 0.5).astype(np.float32)
