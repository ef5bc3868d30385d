import json
import signal
import socket

import pytest
import tensorflow as tf

from common.training import devices, loop
from common.training.batching import Share
from common.training.settings import DeviceSettings
from experiments import training
from wsd_tag.errors import WsdError

TOLERANCE = 2e-4  # sums are taken in another order


def worker_environments():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    return [{"TF_CONFIG": json.dumps(config), "no_proxy": "127.0.0.1"} for config in configs]


def test_mirrored_matches_one_device(trainer, command, tmp_path):
    status, _, err = command(*trainer.command(tmp_path, "--strategy=mirrored", "--logical_cpus=2"))
    assert status == 0, err
    assert json.loads((tmp_path / "result.json").read_text())["hardware"]["replicas"] == 2
    trainer.assert_matches(tmp_path, TOLERANCE)


KILL_AT_STEP_6 = """
import os, signal
from common.training import loop
scale = loop.rate_scale
def dying(step, *rest):
    if step == 6:
        os.kill(os.getpid(), signal.SIGKILL)
    return scale(step, *rest)
loop.rate_scale = dying
"""
NEVER_WRITES = """
import tensorflow as tf
tf.io.gfile.rename = tf.io.gfile.makedirs = None
tf.train.Checkpoint.write = tf.summary.create_file_writer = None
"""


def test_two_workers_match_one_device_even_after_one_is_killed(trainer, start, tmp_path):
    arguments = trainer.command(tmp_path, "--checkpoint_seconds=0")

    def launch(second_prelude):
        pairs = zip(worker_environments(), ("", second_prelude), strict=True)
        return [start(*arguments, env=env, prelude=prelude) for env, prelude in pairs]

    chief, worker = launch(KILL_AT_STEP_6)
    assert worker.wait(200) == -signal.SIGKILL
    assert "lost a worker at step 6" in chief.communicate(timeout=200)[1]

    chief, worker = launch(NEVER_WRITES)
    (out, err), (other_out, other_err) = (p.communicate(timeout=200) for p in (chief, worker))
    assert (chief.returncode, worker.returncode) == (0, 0), err + other_err
    assert "resuming at step 6" in err
    assert ("Development F1" in out, other_out) == (True, "")
    trainer.assert_matches(tmp_path, TOLERANCE)


def test_two_workers_train_in_bfloat16(trainer, start, tmp_path):
    arguments = trainer.command(tmp_path, "--precision=bfloat16", "--max_steps=2")
    for worker in [start(*arguments, env=env) for env in worker_environments()]:
        err = worker.communicate(timeout=200)[1]
        assert worker.returncode == 0, err
    assert json.loads((tmp_path / "result.json").read_text())["dtype_policy"] == "mixed_bfloat16"


def test_xla_compiles_a_bounded_set_of_shapes(trainer, tmp_path, monkeypatch):
    steps = []
    make = loop.TrainingStep
    monkeypatch.setattr(loop, "TrainingStep", lambda *a: steps.append(make(*a)) or steps[-1])
    result = trainer.train(tmp_path, "--xla")
    assert result["training"]["step"] >= 12
    assert (
        steps[0].function.experimental_get_tracing_count() <= {"hcan": 3, "fofe": 1}[trainer.model]
    )
    trainer.assert_matches(tmp_path, TOLERANCE)


def test_shapes_on_semcor_are_few_and_the_same_in_every_epoch(real_data):
    real_data("semcor", "vectors")
    arguments = training.arguments_of("hcan", ["--flagfile=hcan_quick", "--lemma_cap=0"])
    cluster = devices.connect(DeviceSettings("float32", xla=True))
    job = training.inputs_of("hcan", arguments).make_job(cluster)

    def shapes(epoch):
        steps = tf.data.Dataset.range(job.steps_per_epoch)
        steps = steps.map(lambda step: step + epoch * job.steps_per_epoch)
        batches = job.dataset(steps, Share(0, 8, static=True)).as_numpy_iterator()
        return {tuple(array.shape for array in batch.values()) for batch in batches}

    first = shapes(0)
    assert first == shapes(1)
    assert len(first) <= 50


def test_auto_chooses_by_flag_then_environment(monkeypatch):
    assert devices.strategy_name(DeviceSettings(logical_cpus=2)) == "mirrored"
    monkeypatch.setenv("TF_CONFIG", "{}")
    assert devices.strategy_name(DeviceSettings(tpu="name")) == "tpu"
    assert devices.strategy_name(DeviceSettings()) == "multi_worker"
    with pytest.raises(WsdError, match="TF_CONFIG"):
        devices.connect(DeviceSettings())


@pytest.mark.parametrize(("native", "policy"), [(True, "mixed_bfloat16"), (False, "float32")])
def test_auto_precision_follows_the_cpu(monkeypatch, native, policy):
    monkeypatch.setattr(devices, "_gpus", list)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    monkeypatch.setattr(devices.machine, "__cpu_features__", {"AVX512BF16": native})
    assert devices.dtype_policy("auto") == policy


def test_bfloat16_stays_close_to_float32(trainer, tmp_path):
    loss = trainer.train(tmp_path, "--precision=bfloat16")["dev"]["loss"]
    expected = json.loads((trainer.reference / "result.json").read_text())["dev"]["loss"]
    assert loss != expected
    assert loss == pytest.approx(expected, rel=0.02)
