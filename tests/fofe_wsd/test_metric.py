import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.metric import Metric
from fofe_wsd.paper.settings import ClassifierSettings

DISCRIMINANT = ClassifierSettings(discriminant=True)


@given(st.integers(0, 999), st.integers(20, 60))
def test_discriminant_cosines_equal_a_plain_loop(seed, size):
    rng = np.random.default_rng(seed)
    examples, queries = (rng.normal(1, 1, (n, 4)).astype(np.float32) for n in (size, 6))
    words, ranks = rng.choice([2, 5, 9], size), rng.choice([0, 3], size)
    within, between = np.zeros((2, 4, 4))
    for vector, word, rank in zip(examples, words, ranks, strict=True):
        sense = examples[(words == word) & (ranks == rank)].mean(axis=0)
        apart = sense - examples[words == word].mean(axis=0)
        within += np.outer(vector - sense, vector - sense)
        between += np.outer(apart, apart)
    values, axes = np.linalg.eigh(within + 0.01 * np.trace(within) / 4 * np.eye(4))
    whiten = axes / np.sqrt(values)
    mapped = (queries - examples[words == words[0]].mean(axis=0)) @ whiten
    expected = cosine_similarity(mapped @ whiten.T @ between @ whiten)

    metric = Metric.fit(examples, words, ranks, DISCRIMINANT)
    actual = metric.unit_vectors(queries, np.full(6, words[0]))
    np.testing.assert_allclose(actual @ actual.T, expected, atol=1e-3)


def test_the_discriminant_finds_a_faint_cue_among_noise():
    rng = np.random.default_rng(0)
    words, ranks = rng.integers(40, size=1200), rng.integers(2, size=1200)
    vectors = (rng.normal(size=(1200, 30)) + rng.normal(0, 3, (40, 30))[words]).astype(np.float32)
    vectors[:, 0] = 0.2 * ranks + rng.normal(0, 0.02, 1200)

    def accuracy(settings):
        fitted = SenseClassifiers.fit(vectors[:1000], words[:1000], ranks[:1000], settings)
        stored = SenseClassifiers.from_arrays(fitted.to_arrays())
        return np.mean(stored.predict(vectors[1000:], words[1000:]) == ranks[1000:])

    assert accuracy(DISCRIMINANT) > 0.9 > 0.7 > accuracy(ClassifierSettings(center=True))


@pytest.mark.parametrize("size", [0, 1, 3])
@pytest.mark.parametrize("kind", ["knn", "centroid", "linear"])
def test_too_few_examples_still_give_answers(kind, size):
    vectors, settings = np.ones((4, 5), np.float32), ClassifierSettings(kind, discriminant=True)
    fitted = SenseClassifiers.fit(vectors[:size], np.full(size, 7), np.full(size, 2), settings)
    assert fitted.predict(vectors[:3], np.array([1, 7, 8])).tolist() == [0, 2 if size else 0, 0]


def test_classifiers_stored_with_a_center_alone_open():
    arrays = {"words": np.array([3, 3]), "ranks": np.array([0, 1]), "k": np.array(1)}
    arrays |= {"vectors": np.eye(2), "biases": np.zeros(2), "center": np.array([5.0, 0.0])}
    classifiers = SenseClassifiers.from_arrays(arrays)
    assert classifiers.predict(np.array([[5.0, 1.0]]), np.array([3])).tolist() == [1]
