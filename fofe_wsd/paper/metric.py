"""The space in which the classifiers compare context embeddings."""

import dataclasses
from typing import Self

import numpy as np

from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.arrays import Arrays

_RIDGE = 0.01  # of the mean variance within senses, which may be singular
_LEAST_RIDGE = 1e-6
_LEAST_LENGTH = 1e-12


def _unused() -> np.ndarray:
    return np.zeros(0, np.float32)


@dataclasses.dataclass(frozen=True)
class Metric:
    """Cosine, from an origin and along axes that the training examples give."""

    center: np.ndarray  # [width]
    # The rest are empty without --discriminant.
    entries: np.ndarray = dataclasses.field(default_factory=_unused)  # [entries], ascending
    entry_means: np.ndarray = dataclasses.field(default_factory=_unused)  # [entries, width]
    axes: np.ndarray = dataclasses.field(default_factory=_unused)  # [width, width]

    @classmethod
    def fit(
        cls,
        embeddings: np.ndarray,
        entries: np.ndarray,
        ranks: np.ndarray,
        settings: ClassifierSettings,
    ) -> Self:
        """Takes examples' `embeddings` [examples, width], `entries` and `ranks` [examples]."""
        center = np.zeros(embeddings.shape[1], np.float32)
        if len(embeddings) == 0:
            return cls(center)
        if settings.center:
            center = embeddings.mean(axis=0, dtype=np.float64).astype(np.float32)
        if not settings.discriminant:
            return cls(center)

        distinct_entries, entry_groups = np.unique(entries, return_inverse=True)
        entry_means = _group_means(embeddings, entry_groups)
        sense_codes = entry_groups * (ranks.max() + 1) + ranks  # one for each entry and rank
        sense_groups = np.unique_inverse(sense_codes).inverse_indices
        axes = _discriminants(embeddings - entry_means[entry_groups], sense_groups)
        return cls(center, distinct_entries, entry_means, axes)

    def unit_vectors(self, embeddings: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """Their products are the similarities. `embeddings`, which may be huge, are overwritten."""
        embeddings -= self.center
        if self.axes.size > 0:
            has_mean = np.isin(entries, self.entries)
            origins = self.entry_means - self.center
            embeddings[has_mean] -= origins[self.entries.searchsorted(entries[has_mean])]
            embeddings = embeddings @ self.axes
        return normalize(embeddings)

    def to_arrays(self) -> Arrays:
        return {
            "center": self.center,
            "centred_words": self.entries,
            "word_means": self.entry_means,
            "axes": self.axes,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        if "axes" not in arrays:  # an older file
            return cls(arrays["center"])
        return cls(arrays["center"], arrays["centred_words"], arrays["word_means"], arrays["axes"])


def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scales [vectors, width] to unit length, in place."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, _LEAST_LENGTH)[:, None]
    return vectors


def _group_means(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[groups, width], where `groups` [vectors] numbers each vector's group from 0."""
    from scipy.sparse import csr_array

    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)
    averaging = csr_array((shares, (groups, np.arange(len(groups)))))  # [groups, vectors]
    return averaging @ vectors


def _discriminants(vectors: np.ndarray, senses: np.ndarray) -> np.ndarray:
    """Fisher's axes [width, width], for all entries at once.

    Each is scaled by its ratio of the variance between an entry's senses to that within them.
    `vectors` are centred by entry, and are overwritten.
    """
    from scipy.linalg import eigh

    sense_means = _group_means(vectors, senses)
    between = (sense_means.T * np.bincount(senses)) @ sense_means
    vectors -= sense_means[senses]
    within = (vectors.T @ vectors).astype(np.float64)
    width = len(within)
    within += np.eye(width) * (_RIDGE * np.trace(within) / width + _LEAST_RIDGE)
    ratios, axes = eigh(between, within)
    return (axes * ratios * len(vectors) ** 0.5).astype(np.float32)
