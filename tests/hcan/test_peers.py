"""The benchmark's peers compute what our models compute."""

import numpy as np
import pytest
import tensorflow as tf

from common.training.devices import Cluster
from experiments.benchmarks.hcan import plain_keras
from experiments.benchmarks.hcan.workload import hcan_inputs, paper_batches
from experiments.benchmarks.workloads import Workload
from hcan.paper.job import HcanJob
from tests.named_weights import shaken

SAMPLE = Workload(sample=True)


@pytest.fixture(scope="module")
def cluster():
    return Cluster(tf.distribute.get_strategy(), "float32")


@pytest.fixture(scope="module")
def hcan(cluster):
    return shaken(HcanJob(*hcan_inputs(SAMPLE), 0, cluster))


def our_outputs(job, batch):
    """The peers' batches are cut to their longest texts, and ours have fixed lengths."""
    n, m = 2 * job.settings.context_words + 1, job.settings.gloss_words
    lengths = {"context_tokens": n, "distances": n, "gloss_tokens": m}
    padded = {
        name: np.pad(batch[name], ((0, 0), (0, 0), (0, length - batch[name].shape[2])))
        for name, length in lengths.items()
    }
    return job.model(batch | padded)


@pytest.mark.filterwarnings("error:.*does not support masking")
def test_plain_keras_hcan(hcan):
    job, w = hcan
    batch = paper_batches(job.batches, count=1)[0]
    assert (batch["context_tokens"] == 0).any(), "the peer must meet padding"
    peer = plain_keras.PlainHcan(job.settings, *job.batches.features.words.table_sizes)
    peer(batch)
    levels = ("word_attention", "sentence_attention")
    peer.balance.assign(w["hcan.balance"])
    for layer, weights in (
        (peer.embedding, [w["embedding.table"]]),
        (peer.lstm, [weight.numpy() for weight in job.model.lstm.weights]),
        *((peer.similarities[i], [w[f"{level}.similarity"]]) for i, level in enumerate(levels)),
        (peer.distance_bias, [np.stack([w[f"{level}.distance_bias"] for level in levels], 1)]),
        (peer.transfer, [w["transfer.kernel"], w["transfer.bias"]]),
        (peer.projections, [w["projections.table"]]),
        (peer.mixtures, [w["mixtures.table"]]),
    ):
        for variable, value in zip(layer.weights, weights, strict=True):
            variable.assign(value)
    assert np.sum(peer(batch)) == pytest.approx(float(our_outputs(job, batch)["loss"]), rel=1e-4)


@pytest.mark.parametrize("way", ["plain", "grouped", "cached"])
def test_pytorch_hcan(hcan, way):
    torch = pytest.importorskip("torch")
    from experiments.benchmarks.hcan import pytorch

    job, w = hcan
    peer = pytorch.TorchHcan(
        job.settings, w["embedding.table"], *job.batches.features.words.table_sizes[1:]
    )
    levels = ("word_attention", "sentence_attention")
    state = {
        "embedding.weight": w["embedding.table"],
        "distance_bias": np.stack([w[f"{level}.distance_bias"] for level in levels]),
        **{
            f"similarities.{i}.weight": w[f"{level}.similarity"].T for i, level in enumerate(levels)
        },
        **{f"{name}.weight": w[f"{name}.table"] for name in ("projections", "mixtures")},
        "transfer.weight": w["transfer.kernel"].T,
        "transfer.bias": w["transfer.bias"],
        "balance": w["hcan.balance"],
    }
    for direction, end in (("forward", "l0"), ("backward", "l0_reverse")):
        kernel, recurrent, bias = (
            w[f"lstm.{direction}_{name}"] for name in ("kernel", "recurrent", "bias")
        )
        parts = {
            "weight_ih": kernel.T,
            "weight_hh": recurrent.T,
            "bias_ih": bias,
            "bias_hh": 0 * bias,
        }
        state |= {f"lstm.{name}_{end}": value for name, value in parts.items()}
    peer.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    peer.eval().packed = True
    batch = job.batch_of(0) if way != "plain" else paper_batches(job.batches, count=1)[0]
    if way == "cached":
        peer.cache_glosses(job.batches.features.tables(job.batches.instances).glosses.tokens)
    actual = peer(pytorch.tensors(batch), way).detach().numpy()
    real = batch["gold"].any(-1)
    np.testing.assert_allclose(
        actual[real], our_outputs(job, batch)["scores"].numpy()[real], atol=1e-4
    )
