"""Saved models give TensorFlow's outputs in a new process, on Keras's other backends."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from common.training.batching import Share
from common.training.devices import Cluster
from experiments import training
from fofe_wsd import Fofe
from hcan import CoAttention
from tests.named_weights import shaken

OUR_MODELS = {
    "fofe": ("fofe", "--window=3"),
    "lstm": ("fofe", "--window=3", "--encoder=lstm"),
    "hcan": ("hcan",),
}
SCRIPT = """
import sys
import fofe_wsd, hcan
assert "keras" not in sys.modules
from fofe_wsd import Fofe
from hcan import CoAttention
assert "common" not in sys.modules
import keras, numpy as np
backend, *our_models = sys.argv[1:]
assert keras.backend.backend() == backend

model, data = keras.saving.load_model("layers.keras"), np.load("layers.npz")
ids = [data["contexts"], data["glosses"]]
expected = [data[name] for name in ("codes", "c", "g")]
for output, own in zip(model.predict(ids, verbose=0), expected, strict=True):
    np.testing.assert_allclose(output, own, atol=1e-5)
model.compile(keras.optimizers.SGD(0.1), ["mse"] * 3)
model.fit(ids, [np.ones_like(own) for own in expected], verbose=0)
for number, weight in enumerate(model.get_weights()):
    np.testing.assert_allclose(weight, data[f"arr_{number}"], atol=1e-5)

import fofe_wsd.paper.lstm, hcan.paper.model
for name in our_models:
    model, batch = keras.saving.load_model(name + ".keras"), dict(np.load(name + ".npz"))
    expected = batch.pop("loss")
    loss = lambda batch: model(batch, training=True)["loss"]
    if backend == "jax":
        import jax
        loss = jax.jit(loss)
    np.testing.assert_allclose(loss(batch).item(), expected, rtol=1e-4)
"""


def save_a_users_model(folder):
    """With both layers' outputs, and its weights after one step."""
    inputs = [keras.Input([None], dtype="int32") for _ in range(2)]
    embed = keras.layers.Embedding(6, 3, keras.initializers.RandomNormal(0, 1, 0), mask_zero=True)
    context, gloss = map(embed, inputs)
    outputs = [Fofe([0.5, 1], order=2)(context), *CoAttention("mean", init=0.5)([context, gloss])]
    model = keras.Model(inputs, outputs)
    model.save(folder / "layers.keras")

    contexts = np.array([[3, 1, 4, 0, 0], [0, 0, 5, 2, 2], [3, 0, 0, 5, 1], [1, 2, 3, 4, 5]])
    glosses = np.array([[2, 0], [1, 5], [4, 0], [3, 3]])
    codes, c, g = (output.numpy() for output in model([contexts, glosses]))
    model.compile(keras.optimizers.SGD(0.1), ["mse"] * 3)
    model.train_on_batch([contexts, glosses], [np.ones_like(own) for own in (codes, c, g)])
    arrays = {"contexts": contexts, "glosses": glosses, "codes": codes, "c": c, "g": g}
    np.savez(folder / "layers.npz", *model.get_weights(), **arrays)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    save_a_users_model(folder)
    for name, (kind, *flags) in OUR_MODELS.items():
        arguments = training.arguments_of(kind, [f"--flagfile={kind}_sample", *flags])
        cluster = Cluster(tf.distribute.get_strategy(), "float32")
        job, _ = shaken(training.inputs_of(kind, arguments).make_job(cluster))
        batch = job.batch_of(0, Share(static=True))
        np.savez(folder / f"{name}.npz", **batch, loss=job.model(batch, training=True)["loss"])
        job.model.save(folder / f"{name}.keras")
    return folder


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_both_layers_and_the_papers_models(backend, saved):
    if not importlib.util.find_spec(backend):
        pytest.skip(f"{backend} is not installed")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, backend, *OUR_MODELS],
        env=os.environ | {"KERAS_BACKEND": backend, "PYTHONPATH": str(Path(__file__).parents[1])},
        cwd=saved,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
