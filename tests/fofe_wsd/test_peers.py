"""The benchmark's peers compute what our models compute."""

import dataclasses

import pytest
import tensorflow as tf

from common.training.devices import Cluster
from experiments.benchmarks.fofe import ours, ratios
from experiments.benchmarks.fofe.workload import fofe_arguments
from experiments.benchmarks.workloads import Workload
from tests.named_weights import shaken

SAMPLE = Workload(sample=True)


@pytest.fixture(scope="module")
def cluster():
    return Cluster(tf.distribute.get_strategy(), "float32")


def test_pytorch_fofe(cluster):
    torch = pytest.importorskip("torch")
    from experiments.benchmarks.fofe import pytorch
    from experiments.benchmarks.torch_training import tensors

    job, w = shaken(ours.fofe_job(SAMPLE, cluster))
    peer = pytorch.TorchFofe(job.settings, job.batches.words)
    state = {
        f"{name}.weight": w[f"{name}.table"]
        for name in ("embedding", "word_vectors", "word_biases")
    }
    for i in range(2):
        state |= {
            f"hidden.{2 * i}.weight": w[f"hidden_{i}.kernel"].T,
            f"hidden.{2 * i}.bias": w[f"hidden_{i}.bias"],
        }
    peer.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    batch = job.batch_of(0)
    assert peer(tensors(batch)).item() * 64 == pytest.approx(
        float(job.model(batch)["loss"]), rel=1e-4
    )


def test_the_equal_comparison_takes_one_precision_for_both_sides():
    def rates(name, bfloat16, float32):
        return {f"{name} bfloat16": {"median": bfloat16}, f"{name} float32": {"median": float32}}

    equal, unequal = ratios._keras_lines(rates("ours", 20, 12), rates("plain Keras", 5, 8))
    assert (equal["name"], equal["ratio"]) == ("fofe_train_vs_keras_equal", 1.5)
    assert (unequal["name"], unequal["ratio"]) == ("fofe_train_vs_keras", 2.5)


def test_useful_flops_counts_the_dense_weights_and_the_samples():
    settings = dataclasses.replace(fofe_arguments(Workload()).settings(ours.FofeSettings))
    assert ours.useful_flops(settings) == 6 * (3072 * 4096 + 2 * 4096**2 + 4096 * 1025)


def test_a_comparison_runs_from_end_to_end():
    [line] = ratios.knn(SAMPLE)
    assert (line["name"], line["differing_answers"]) == ("knn_vs_sklearn", 0)
    assert line["rates"].keys() == {"ours", "scikit-learn"}
