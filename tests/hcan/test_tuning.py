"""A run folder's model in the user's hands: under Keras's `fit`, exported, and as a variant."""

import dataclasses
import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import hcan
from common.resources import load
from common.training.folder import RunFolder
from experiments import hcan_train
from hcan.paper.kind import HcanKind
from hcan.paper.model import Hcan, Matched
from hcan.paper.settings import HcanSettings
from wsd_tag import kinds
from wsd_tag.errors import WsdError
from wsd_tag.loading import load_system
from wsd_tag.records import Sentence, Target
from wsd_tag.settings import setting
from wsd_tag.vocabulary import pieces_of


@dataclasses.dataclass(frozen=True)
class SharpSettings(HcanSettings):
    model: str = setting("sharp", "HCAN with a learned temperature.", choices=("sharp",))
    sharpness: float = setting(1.0, "What multiplies μ at first.", above=0)


@keras.saving.register_keras_serializable("tests")
class Sharp(Hcan):
    settings: SharpSettings

    def build(self, batch_shape=None):
        super().build(batch_shape)
        start = keras.initializers.Constant(self.settings.sharpness)
        self.sharpness = self.add_weight((), start, autocast=False, name="sharpness")

    def match(self, batch, training=False):
        similarity, context = super().match(batch, training)
        return Matched(self.sharpness * similarity, context)


class SharpKind(HcanKind):
    settings = (SharpSettings,)
    model = f"{__name__}:Sharp"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Of a variant, so that every test here also shows that one needs only the classes above."""
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(kinds._TABLE, "sharp", f"{__name__}:SharpKind")
        flags = ["--model=sharp", "--sharpness=2", "--unseen_words=first_sense", "--epochs=1"]
        hcan_train.train(
            ["--flagfile=hcan_sample", *flags, "--precision=float32", f"--model_dir={folder}"]
        )
        yield folder


@pytest.fixture(scope="module")
def sentences():
    return load.corpus("sample_test").value


@pytest.fixture(scope="module")
def system(run):
    return load_system(run, "float32")


def test_a_variant_trains_its_own_weights_and_loads(system):
    assert isinstance(system.model, Sharp)
    assert 0 < abs(float(system.model.sharpness.numpy()) - 2) < 0.2


def test_predict_and_evaluate_agree_with_the_run(run, system, sentences):
    model = hcan.keras_model(run)
    ranking = system.rank(sentences)
    expected = ranking.probabilities
    batches = hcan.dataset(run, sentences, batch_size=3)
    probabilities = model.predict(batches, verbose=0)
    np.testing.assert_allclose(probabilities[:, : expected.shape[1]], expected, atol=1e-5)
    assert not probabilities[:, expected.shape[1] :].any()
    answers = ranking.answers(system.inventory)
    assert hcan.answers(model, run, "sample_test") == answers

    # Without the word that is unseen in training, whose answer isn't the network's.
    seen = np.array([target.lemma != "plant" for target in ranking.instances.targets])
    gold = ranking.instances.gold(system.inventory)[seen, : expected.shape[1]]
    own = [sentence for sentence in sentences if sentence.targets[0].lemma != "plant"]
    model.compile("sgd")
    figures = model.evaluate(hcan.dataset(run, own, batch_size=3), verbose=0, return_dict=True)
    assert figures == pytest.approx(
        {
            "loss": -np.log((expected[seen] * gold).sum(1)).mean(),
            "accuracy": np.mean(expected[seen].argmax(1) == gold.argmax(1)),
        },
        rel=1e-4,
    )


def test_fit_moves_a_repeated_sense_one_step_and_the_result_can_be_saved(run, sentences, tmp_path):
    model = hcan.keras_model(run)
    table = model.network.sense_output.projections.table
    before = table.numpy()
    model.compile(keras.optimizers.Adam(0.01))
    model.fit(hcan.dataset(run, "sample", batch_size=999), shuffle=False, verbose=0)
    # Adam's first step is its learning rate, however often an id stands in the batch.
    assert np.abs(table.numpy() - before).max() == pytest.approx(0.01, rel=0.01)

    shuffled = hcan.dataset(run, "sample", batch_size=12, shuffle=True)
    losses = model.fit(shuffled, epochs=4, shuffle=False, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    [batch] = hcan.dataset(run, sentences, batch_size=99)
    expected = model(batch).numpy()

    hcan.save_run(model, run, tmp_path / "tuned")
    tuned = load_system(tmp_path / "tuned", "float32").rank(sentences).probabilities
    np.testing.assert_allclose(tuned, expected[:, : tuned.shape[1]], atol=1e-5)
    with pytest.raises(WsdError, match="use a new folder"):
        hcan.save_run(model, run, run)
    model.save(tmp_path / "tuned.keras")
    loaded = keras.saving.load_model(tmp_path / "tuned.keras")
    np.testing.assert_allclose(loaded(batch), expected, atol=1e-6)


def test_each_epoch_has_its_own_order_and_dropout(run):
    batches = hcan.dataset(run, "sample", batch_size=4, shuffle=True)

    def epoch(name):
        return [str(batch[name].numpy().tolist()) for batch in batches]

    first, second = epoch("context_tokens"), epoch("context_tokens")
    assert first != second and sorted(first) == sorted(second)
    assert not set(epoch("context_dropout")) & set(epoch("context_dropout"))


def test_bad_input_is_named(run):
    unlabelled = Sentence("", ("bank",), ("",), (Target("a", 0, "bank", "n"),))
    for corpus, options, message in (
        ([], {}, "no target"),
        (["a bank"], {}, "a list of"),
        ([unlabelled], {"shuffle": True}, "no labelled target"),
        ([unlabelled], {"batch_size": 0}, "at least 1"),
    ):
        with pytest.raises(WsdError, match=message):
            hcan.dataset(run, corpus, **options)


WITHOUT_OUR_CODE = """
import json, sys, tensorflow as tf
saved = tf.saved_model.load("saved")
inputs = {name: tf.constant(value) for name, value in json.load(sys.stdin).items()}
outputs = saved.signatures["serving_default"](**inputs)
assert not {"hcan", "common", "wsd_tag"} & set(sys.modules)
keys = [[key.decode() for key in line] for line in outputs["senses"].numpy()]
print(json.dumps([keys, outputs["probabilities"].numpy().tolist()]))
"""


def test_the_saved_model_gives_the_same_numbers_without_our_code(run, system, sentences, tmp_path):
    SharpKind("sharp").export(RunFolder(run, writable=False), str(tmp_path / "saved"))
    inputs = {"tokens": [["x"]], "first": [0], "last": [0], "lemma": ["no_such"], "pos": ["n"]}
    for sentence in sentences:
        [target] = sentence.targets
        pieces = [pieces_of(word) for word in sentence.words]
        first = sum(map(len, pieces[: target.position]))
        inputs["tokens"].append([piece.upper() for word in pieces for piece in word])
        inputs["first"].append(first)
        inputs["last"].append(first + len(pieces[target.position]) - 1)
        inputs["lemma"].append(target.lemma)
        inputs["pos"].append(target.pos)
    inputs["tokens"] = [tokens + [""] * (40 - len(tokens)) for tokens in inputs["tokens"]]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_OUR_CODE],
        input=json.dumps(inputs),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    keys, probabilities = json.loads(done.stdout)
    assert not any(keys[0]) and not any(probabilities[0])
    np.testing.assert_allclose(probabilities[1:], system.rank(sentences).probabilities, atol=1e-5)
    for line, sentence in zip(keys[1:], sentences, strict=True):
        [target] = sentence.targets
        assert [*filter(None, line)] == system.inventory.candidates(target.lemma, target.pos)

    inputs["last"][0] = 1
    saved = tf.saved_model.load(str(tmp_path / "saved"))
    with pytest.raises(tf.errors.InvalidArgumentError, match="each target needs"):
        saved.disambiguate(**inputs)
