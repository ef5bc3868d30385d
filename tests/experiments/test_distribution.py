import collections
import json
import signal
import socket
import types

import pytest
import tensorflow as tf

from common.training import devices, loop
from common.training.batching import Share
from common.training.settings import DeviceSettings
from experiments import training
from wsd_tag.errors import WsdError

TOLERANCE = 2e-4  # sums are taken in another order
Ended = collections.namedtuple("Ended", "status out err")


def worker_environments():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    return [{"TF_CONFIG": json.dumps(config), "no_proxy": "127.0.0.1"} for config in configs]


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
# Trains the runs in OTHER_RUNS before the command's own, as starting workers takes long.
OTHER_RUNS_FIRST = """
import json, os, signal
from common.training import loop
from common.training.signals import StoppedError
from experiments import training

scale = loop.rate_scale
def signalling(step, *rest):
    if step == 4 and json.loads(os.environ["TF_CONFIG"])["task"]["index"] == 1:
        signal.raise_signal(signal.SIGTERM)
    return scale(step, *rest)

for name, argv, is_stopped in json.loads(os.environ["OTHER_RUNS"]):
    loop.rate_scale = signalling if is_stopped else scale
    try:
        training.train(name, argv)
    except StoppedError as error:
        print(error)
loop.rate_scale = scale
"""


@pytest.fixture(scope="module")
def two_workers(trainers, start, tmp_path_factory):
    """Starts two workers twice: one is killed in the first run, and then they do all the others."""
    home, fofe = tmp_path_factory.mktemp("workers"), trainers["fofe"]
    command = fofe.command(home / "fofe", "--checkpoint_seconds=0")

    def launch(chiefs_prelude, workers_prelude, **variables):
        pairs = zip(worker_environments(), (chiefs_prelude, workers_prelude), strict=True)
        processes = [start(*command, env=env | variables, prelude=own) for env, own in pairs]
        outputs = [process.communicate(timeout=400) for process in processes]
        return [Ended(p.returncode, *output) for p, output in zip(processes, outputs, strict=True)]

    others = [
        ("hcan", trainers["hcan"].argv(home / "hcan"), False),
        ("fofe", fofe.argv(home / "stopped", "--steps_per_call=3"), True),
    ]
    for name, trainer in trainers.items():
        flags = "--precision=bfloat16", "--max_steps=2"
        others.append((name, trainer.argv(home / f"bfloat16_{name}", *flags), False))
    first = launch("", KILL_AT_STEP_6)
    second = launch(
        OTHER_RUNS_FIRST, NEVER_WRITES + OTHER_RUNS_FIRST, OTHER_RUNS=json.dumps(others)
    )
    assert [ended.status for ended in second] == [0, 0], second[0].err + second[1].err
    return types.SimpleNamespace(home=home, first=first, second=second)


def test_two_workers_resume_after_one_is_killed_and_only_the_chief_reports(two_workers):
    chief, worker = two_workers.first
    assert (chief.status, worker.status) == (1, -signal.SIGKILL)
    assert "lost a worker at step 6" in chief.err
    chief, worker = two_workers.second
    assert "resuming at step 6" in chief.err
    assert "(2 replicas over all workers)" in chief.err
    assert "Development F1" in chief.out
    assert "Development F1" not in worker.out


def test_two_workers_match_one_device(two_workers, trainer):
    trainer.assert_matches(two_workers.home / trainer.model, TOLERANCE)


def test_one_workers_signal_stops_both_at_the_end_of_a_call(two_workers):
    for ended in two_workers.second:
        assert "stopped and saved at step 6;" in ended.out
    assert (two_workers.home / "stopped/checkpoints/step-6.index").exists()


def test_two_workers_train_in_bfloat16(two_workers, trainer):
    result = two_workers.home / f"bfloat16_{trainer.model}/result.json"
    assert json.loads(result.read_text())["dtype_policy"] == "mixed_bfloat16"


def test_several_steps_to_a_call_change_nothing(trainer, tmp_path):
    trainer.train(tmp_path, "--steps_per_call=3")
    trainer.assert_matches(tmp_path, 1e-6)


def test_two_replicas_take_several_steps_to_a_call(fofe, tmp_path):
    fofe.train(tmp_path, "--steps_per_call=3", "--logical_cpus=2")
    fofe.assert_matches(tmp_path, TOLERANCE)


def test_losses_are_read_only_at_summaries(fofe, tmp_path, monkeypatch):
    read, take_sums = [], loop.TrainingStep.take_sums

    def watched(self):
        read.append(take_sums(self))
        return read[-1]

    monkeypatch.setattr(loop.TrainingStep, "take_sums", watched)
    progress = fofe.train(tmp_path, "--epochs=99", "--max_steps=110", "--eval_steps=70")["training"]
    assert len(read) == len([50, 70, 100, 110])
    assert sum(sums.examples for sums in read) == progress["examples"]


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
        first = epoch * job.steps_per_epoch
        steps = tf.data.Dataset.range(first, first + job.steps_per_epoch)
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
