import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.settings import ClassifierSettings


def reference(settings, examples, ranks, queries):
    senses = np.unique(ranks)
    if settings.classifier == "knn":
        model = KNeighborsClassifier(min(settings.k, len(ranks)), metric="cosine")
        return model.fit(examples, ranks).predict(queries)
    if settings.classifier == "centroid" or len(senses) == 1:
        centroids = [normalize(examples[ranks == sense]).mean(axis=0) for sense in senses]
        return senses[cosine_similarity(queries, centroids).argmax(axis=1)]
    model = LogisticRegression(alpha=0.1, max_iter=500).fit(normalize(examples), ranks)
    return model.predict(normalize(queries))


@pytest.mark.parametrize("kind", ["knn", "centroid", "linear"])
@given(st.integers(0, 999), st.integers(2, 60), st.integers(1, 9), st.booleans())
def test_answers_equal_scikit_learns(kind, seed, size, k, center):
    rng, settings = np.random.default_rng(seed), ClassifierSettings(kind, k, center)
    examples, queries = (rng.normal(1, 1, (n, 5)).astype(np.float32) for n in (size, 20))
    words, asked, ranks = (
        rng.integers(3, size=size),
        rng.integers(4, size=20),
        rng.choice([0, 2, 3], size),
    )
    actual = SenseClassifiers.fit(examples, words, ranks, settings).predict(queries, asked)

    mean, expected = examples.mean(axis=0) * center, np.zeros(20)  # unseen words: the first sense
    for word in set(words) & set(asked):
        own = words == word
        expected[asked == word] = reference(
            settings, examples[own] - mean, ranks[own], queries[asked == word] - mean
        )
    assert actual.tolist() == expected.tolist()
