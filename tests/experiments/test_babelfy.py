import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from experiments.baselines import babelfy
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import Sentence, Target


def inventory_of(edges, count, words=None):
    synsets = [
        Synset(relations=tuple(("+", other) for one, other in edges if one == number))
        for number in range(count)
    ]
    entries = {
        (lemma, "n"): [(f"{lemma}{synset}", synset) for synset in own]
        for lemma, own in (words or {"a": [0]}).items()
    }
    return Inventory.build("a graph", entries, synsets)


@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=25))
def test_signatures_are_those_of_the_exact_walk(edges):
    linked = {(a, b) for edge in edges for a, b in (edge, edge[::-1]) if a != b}
    weights = np.zeros((12, 12))
    for a, b in linked:
        weights[a, b] = 1 + sum((a, c) in linked and (b, c) in linked for c in range(12))
    steps = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    visits = 0.85 * np.linalg.inv(np.eye(12) - 0.15 * steps)

    ours = babelfy.step_probabilities(inventory_of(edges, 12))
    np.testing.assert_allclose(ours.toarray(), steps)
    found = babelfy.signatures(ours, np.arange(12)).toarray()
    assert found[visits > 2e-4].all() and not found[visits < 1e-4].any()


def test_a_word_takes_the_sense_that_its_document_supports():
    words = {"bank": [0, 1], "river": [2], "water": [3], "loan": [4]}
    inventory = inventory_of([(1, 2), (1, 3), (0, 4)], 5, words)

    def bank_among(*lemmas, doubt=0):
        targets = [Target(lemma, 0, lemma, "n") for lemma in ("bank", "unknown", *lemmas)]
        system = babelfy.Babelfy(inventory, doubt=doubt)
        answers = system.predict([Sentence("d", ("w",), ("",), tuple(targets))])
        assert answers.keys() == {"bank", *lemmas}
        return answers["bank"][0]

    assert bank_among("river") == bank_among("river", "water", "loan") == "bank1"
    assert bank_among() == bank_among("river", "loan") == bank_among("river", doubt=1) == "bank0"


def test_the_weakest_candidates_go_until_ten_are_left():
    owners = np.array([0] * 13 + [1])
    links = np.zeros((14, 14))
    for strong, other in itertools.product(range(2, 12), [13]):
        links[strong, other] = links[other, strong] = 1
    kept = babelfy.Graph(sparse.csr_array(links), owners).densest()
    assert np.flatnonzero(~kept).tolist() == [0, 1, 12]
