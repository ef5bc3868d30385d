"""Saved models give TensorFlow's outputs in a new process, on Keras's other backends."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from common.training.batching import Share
from common.training.devices import Cluster
from experiments import training
from fofe_wsd import Fofe
from tests.backends import BACKENDS, run_on

SCRIPT = """
import os, sys
import numpy as np
os.chdir(sys.argv[1])

from fofe_wsd import Fofe
assert "common" not in sys.modules
model, data = keras.saving.load_model("layer.keras"), np.load("layer.npz")
np.testing.assert_allclose(model.predict(data["ids"], verbose=0), data["codes"], atol=1e-5)
model.compile(keras.optimizers.SGD(0.1), "mse")
model.fit(data["ids"], np.ones_like(data["codes"]), verbose=0)
np.testing.assert_allclose(model.get_weights()[0], data["trained"], atol=1e-5)

import fofe_wsd.paper.lstm
for name in ("fofe", "lstm"):
    model, batch = keras.saving.load_model(name + ".keras"), dict(np.load(name + ".npz"))
    expected = batch.pop("loss")
    loss = lambda batch: model(batch, training=True)["loss"]
    if keras.backend.backend() == "jax":
        import jax
        loss = jax.jit(loss)
    np.testing.assert_allclose(loss(batch).item(), expected, rtol=1e-4)
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("saved"), np.random.default_rng(0)
    tokens = keras.Input([None], dtype="int32")
    codes = Fofe([0.5, 1], order=2)(keras.layers.Embedding(6, 3, mask_zero=True)(tokens))
    model = keras.Model(tokens, codes)
    model.save(folder / "layer.keras")
    ids = np.array([[3, 1, 4, 0, 0], [0, 0, 5, 2, 2], [3, 0, 0, 5, 1], [1, 2, 3, 4, 5]])
    codes = model(ids).numpy()
    model.compile(keras.optimizers.SGD(0.1), "mse")
    model.train_on_batch(ids, np.ones_like(codes))
    np.savez(folder / "layer.npz", ids=ids, codes=codes, trained=model.get_weights()[0])

    for name in ("fofe", "lstm"):
        flags = ["--flagfile=fofe_sample", f"--encoder={name}", "--window=3"]
        inputs = training.inputs_of("fofe", training.arguments_of("fofe", flags))
        job = inputs.make_job(Cluster(tf.distribute.get_strategy(), "float32"))
        for variable in job.model.trainable_variables:
            variable.assign(rng.normal(0, 0.3, variable.shape))
        batch = job.batch_of(0, Share(static=True))
        np.savez(folder / f"{name}.npz", **batch, loss=job.model(batch, training=True)["loss"])
        job.model.save(folder / f"{name}.keras")
    return folder


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_layer_and_both_language_models(backend, saved):
    run_on(backend, SCRIPT, saved)
