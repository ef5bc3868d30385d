import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from common.training.devices import Cluster
from experiments import training
from experiments.benchmarks.fofe.workload import fofe_arguments
from experiments.benchmarks.hcan.workload import hcan_inputs
from experiments.benchmarks.workloads import Workload
from hcan.paper.job import HcanJob

SCRIPT = """
import sys, keras, numpy as np
from fofe_wsd.paper.model import PseudoLanguageModel
from hcan.paper.model import Hcan
known = {"Hcan": Hcan, "PseudoLanguageModel": PseudoLanguageModel}
for path in sys.argv[1:]:
    model, batch = keras.saving.load_model(path + ".keras", known), dict(np.load(path + ".npz"))
    print(keras.backend.backend(), model(batch, training=True)["loss"].item())
"""


def test_both_models_give_the_same_loss_on_kerass_torch_backend(tmp_path):
    pytest.importorskip("torch")
    sample, cluster = Workload(sample=True), Cluster(tf.distribute.get_strategy(), "float32")
    jobs = {
        tmp_path / "hcan": HcanJob(*hcan_inputs(sample), 0, cluster),
        tmp_path / "fofe": training.inputs_of("fofe", fofe_arguments(sample, "quick")).make_job(
            cluster
        ),
    }
    expected = []
    for path, job in jobs.items():
        for variable in job.model.trainable_variables:
            variable.assign(np.random.default_rng(0).normal(0, 0.3, variable.shape))
        expected.append(float(job.model(job.batch(0, 0), training=True)["loss"]))
        job.model.save(f"{path}.keras")
        np.savez(f"{path}.npz", **job.batch(0, 0))
    env = {**os.environ, "KERAS_BACKEND": "torch", "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, *jobs], env=env, capture_output=True, text=True
    )
    assert done.stdout.split()[::2] == ["torch", "torch"], done.stderr
    assert [*map(float, done.stdout.split()[1::2])] == pytest.approx(expected, rel=1e-4)
