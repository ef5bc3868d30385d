"""A run folder's encoder in other programs: as a Keras model, and as a SavedModel."""

import random
import subprocess
import sys

import numpy as np
import pytest

import fofe_wsd
from common.resources import load, store
from common.training.folder import RunFolder
from experiments import training
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.projector import lemma_points
from wsd_tag import WsdError, kinds
from wsd_tag.instances import encode
from wsd_tag.loading import load_system

FORMAT_1 = store.SAMPLE.parents[2] / "tests/experiments/format1/fofe"
TEXT = "The boat took place beside the bank, xyzzy."
WORDS = ["The", "boat", "took_place", "beside", "the", "bank", ",", "xyzzy", "."]

WITHOUT_OUR_CODE = """
import sys
import numpy as np, tensorflow as tf
for path in sys.argv[1:]:
    signatures, batch = tf.saved_model.load(path).signatures, dict(np.load(path + ".npz"))
    expected = batch.pop("expected")
    np.testing.assert_allclose(signatures["serving_default"](**batch)["embeddings"], expected, 1e-5)
    long = "the boat took place beside the bank , xyzzy .".split()
    tokens = tf.constant([long, ["a", "bank"] + [""] * 8])
    outputs = signatures["embed_tokens"](tokens=tokens, first=[2, 1], last=[3, 1])
    np.testing.assert_allclose(outputs["embeddings"], expected, atol=1e-6)
assert "fofe_wsd" not in sys.modules
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    lstm = tmp_path_factory.mktemp("lstm")
    flags = ["--flagfile=fofe_sample", "--encoder=lstm", "--window=3", "--max_steps=0"]
    training.train("fofe", [*flags, "--precision=float32", f"--model_dir={lstm}"])
    return {"fofe": FORMAT_1, "lstm": lstm}


@pytest.mark.parametrize("name", ["fofe", "lstm"])
def test_predict_gives_the_embeddings_that_the_classifiers_get(runs, name):
    embedder = Embedder.load(RunFolder(runs[name]), "float32")
    sentences = load.corpus("sample_test").value
    instances = encode(sentences, embedder.vocabulary, load.inventory("sample").value)
    expected = embedder.embed(instances, np.arange(len(instances.targets)))
    model = fofe_wsd.keras_model(runs[name])
    for corpus in ("sample_test", store.SAMPLE / "test.xml", sentences):
        actual = model.predict(fofe_wsd.dataset(runs[name], corpus, batch_size=5), verbose=0)
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_plain_sentences_in_each_form():
    state = random.getstate()
    model = fofe_wsd.keras_model(FORMAT_1)
    assert random.getstate() == state
    corpus = [(TEXT, "Bank"), (WORDS, 5), (TEXT, "took place"), (WORDS, 2), "", TEXT]
    found = fofe_wsd.context_embeddings(FORMAT_1, corpus)
    assert (found.shape, found.dtype) == ((4 + 10, model.settings.context_size), np.float32)
    np.testing.assert_allclose(found[[1, 3, 4 + 6]], found[[0, 2, 0]], atol=1e-6)
    assert not np.allclose(found[0], found[2])
    assert fofe_wsd.context_embeddings(FORMAT_1, []).shape == (0, found.shape[1])


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ((TEXT, "ban"), "doesn't have the word 'ban'"),
        ((TEXT, ""), "doesn't have the word ''"),
        ((WORDS, 9), "has 9 words, so none at position 9"),
        ((TEXT, 1), "must be a text"),
        (["a", "bank"], "must be a text"),
        (None, "must be a text"),
    ],
)
def test_a_bad_sentence_is_named(sentence, cause):
    with pytest.raises(WsdError, match=f"^sentence 1: {cause}"):
        fofe_wsd.dataset(FORMAT_1, [TEXT, sentence])


def test_the_saved_model_gives_the_same_numbers_without_our_code(runs, tmp_path):
    corpus = [(TEXT, "took place"), ("A bank", "bank")]
    for name, run in runs.items():
        kinds.declared("fofe").export(RunFolder(run, writable=False), str(tmp_path / name))
        [batch] = fofe_wsd.dataset(run, corpus)
        rows = {key: batch[key] for key in ("tokens", "sentences", "first", "last")}
        np.savez(tmp_path / f"{name}.npz", **rows, expected=fofe_wsd.keras_model(run)(batch))
    command = [sys.executable, "-c", WITHOUT_OUR_CODE, *runs]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_lemmas_points_are_its_instances():
    sentences = load.corpus("sample").value
    points = lemma_points(load_system(FORMAT_1), sentences, " Bank", most=3)
    targets = [t for sentence in sentences for t in sentence.targets if t.lemma == "bank"]
    assert points.senses == [target.senses[0] for target in targets[:3]]
    assert all("bank" in context for context in points.contexts)
    np.testing.assert_allclose(np.linalg.norm(points.vectors, axis=1), [1, 1, 1], rtol=1e-5)
