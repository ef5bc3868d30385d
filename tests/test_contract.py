"""What every kind of model must do. A kind in the table is tested here with no edit.

It trains from its bundled NAME_sample flagfile, or else on the sample with its defaults.
"""

import dataclasses
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from common.formats.keys import read_keys
from common.resources import load
from common.runs.kind import Kind
from common.training import devices, loop, optimizer
from common.training.feed import distributed_batches
from common.training.settings import DeviceSettings, TrainingSettings
from common.training.signals import StoppedError
from common.training.step import TrainingStep
from experiments import cli, fofe_knn, label, training
from tests import gpu_kernels
from wsd_tag import kinds
from wsd_tag.errors import WsdError
from wsd_tag.loading import load_system
from wsd_tag.records import gold_of

TOY = ("toy", "tests.toy.kind:ToyKind")
NAMES = [*kinds.names(), "toy"]
# Two epochs, so that each kind meets a short step and a new order. The last weights are kept.
SHORT_RUN = {"epochs": 2, "eval_steps": 1000, "monitor": "none", "precision": "float32"}
TEXT = "She went to the bank."

NEW_PROCESS = f"""
import json, sys
import wsd_tag
from experiments import predict

wsd_tag.kinds.register(*{TOY})
for folder in sys.argv[1:]:
    flags = ["--corpus=sample_test", "--precision=float32"]
    predict.main([f"--model_dir={{folder}}", f"--output={{folder}}.key", *flags])
    words = wsd_tag.load(folder).tag({TEXT!r})
    with open(folder + ".json", "w") as file:
        json.dump([word.to_dict() for word in words], file)
"""


class Runs:
    """Trains any kind, and keeps an unbroken run of each on one device."""

    def __init__(self, home, encoder):
        self.home = home
        self.encoder = str(encoder)

    def arguments(self, name, **values):
        has_flagfile = (cli.CONFIGS / f"{name}_sample.cfg").exists()
        flag = f"--flagfile={name}_sample" if has_flagfile else "--train=sample"
        arguments = training.arguments_of(name, [flag])
        groups = training.kind_named(name).all_settings
        flags = {field.name for group in groups for field in dataclasses.fields(group)}
        if flags & {"gloss_encoder", "members"}:
            values |= {"encoder": self.encoder, "gloss_encoder": self.encoder}
        elif name == "balanced":
            values["encoder"] = self.encoder
        if "labels" in flags:
            values["labels"] = str(self._labels())
        return arguments.with_values(SHORT_RUN | values)

    def train(self, name, folder, **values):
        arguments = self.arguments(name, model_dir=str(folder), **values)
        return training.kind_named(name).train(arguments).result

    def unbroken(self, name):
        folder = self.home / name
        if not folder.exists():
            self.train(name, folder)
            if name == "fofe":  # whose senses come from a second command
                fofe_knn.build([f"--model_dir={folder}"])
        return folder

    def _labels(self):
        folder = self.home / "labels"
        if not folder.exists():
            flags = [f"--teacher={self.unbroken('accurate')}", f"--labels={folder}"]
            label.label(["--flagfile=fast_sample", "--precision=float32", *flags])
        return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory, encoders):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kinds, "_TABLE", dict(kinds._TABLE))  # so that no other test meets the toy
        kinds.register(*TOY)
        # Where a gradient is zero but for rounding, Adam's usual ε would make a whole step of that.
        patch.setattr(optimizer, "EPSILON", 1e-5)
        yield Runs(tmp_path_factory.mktemp("contract"), encoders["roberta"])


@pytest.fixture(scope="module")
def moved(runs, tmp_path_factory, request):
    """Holds a copy of each run, with the answers and the words that one new process got from it."""
    home = tmp_path_factory.mktemp("moved")
    tests = [item for item in request.session.items if request.fixturename in item.fixturenames]
    names = filter(gives_senses, [test.callspec.params["name"] for test in tests])  # as -k chose
    folders = [shutil.copytree(runs.unbroken(name), home / name) for name in names]
    command = [sys.executable, "-c", NEW_PROCESS, *folders]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return home


def gives_senses(name):
    return type(training.kind_named(name)).load is not Kind.load


def weights_in(folder):
    """By file and path. An ensemble has several files."""
    weights = {}
    for file in folder.rglob("weights.npz"):
        for path, array in np.load(file).items():
            weights[f"{file.relative_to(folder)}: {path}"] = array
    assert weights
    return weights


def assert_same_weights(folder, expected_folder, tolerance=0.0):
    actual, expected = weights_in(folder), weights_in(expected_folder)
    assert actual.keys() == expected.keys()
    for name in expected:
        # A calibration comes from a numerical search, which ends anywhere near the best point.
        allowed = 20 * tolerance if name.endswith("calibration") else tolerance
        np.testing.assert_allclose(actual[name], expected[name], 0, allowed, err_msg=name)


@pytest.mark.parametrize("name", NAMES)
def test_a_stopped_run_resumes_bit_for_bit(runs, name, tmp_path, monkeypatch):
    expected, rate_scale = runs.unbroken(name), loop.rate_scale

    def signalling(step, *rest):
        if step == 1:
            signal.raise_signal(signal.SIGTERM)
        return rate_scale(step, *rest)

    with monkeypatch.context() as patch, pytest.raises(StoppedError, match="at step 2;"):
        patch.setattr(loop, "rate_scale", signalling)
        runs.train(name, tmp_path)
    [index] = tmp_path.rglob("step-2.index")
    checkpoint = tf.train.load_checkpoint(str(index.with_suffix("")))
    moments = [key for key in checkpoint.get_variable_to_shape_map() if key.startswith("moments")]
    assert any(checkpoint.get_tensor(key).any() for key in moments)  # so it has been learning

    result = runs.train(name, tmp_path)
    assert result["dev"] == json.loads((expected / "result.json").read_text())["dev"]
    assert_same_weights(tmp_path, expected)


@pytest.mark.parametrize("name", NAMES)
def test_two_replicas_match_one_device(runs, name, tmp_path):
    runs.train(name, tmp_path, strategy="mirrored", logical_cpus=2)
    results = [json.loads(path.read_text()) for path in tmp_path.rglob("result.json")]
    assert 2 in [result["hardware"].get("replicas") for result in results]
    assert_same_weights(tmp_path, runs.unbroken(name), 2e-4)  # sums are taken in another order


@pytest.mark.parametrize("name", NAMES)
def test_a_moved_run_predicts_and_tags_in_a_new_process(runs, moved, name):
    if not gives_senses(name):
        with pytest.raises(WsdError, match="gives no senses"):
            load_system(runs.unbroken(name))
        return
    [stored] = [path for path in (moved / name).rglob("*.key.gz") if "members" not in path.parts]
    answers = read_keys(moved / f"{name}.key")
    assert answers == read_keys(stored)
    assert answers.keys() == gold_of(load.corpus("sample_test").value).keys()

    [word] = json.loads((moved / f"{name}.json").read_text())
    assert (word["text"], word["start"], word["sense_key"][:6]) == ("bank", 16, "bank%1")
    probabilities = [sense["probability"] for sense in word["alternatives"]]
    assert sum(probabilities) == pytest.approx(1, abs=1e-3)


@pytest.mark.skipif(not gpu_kernels.wheel_has_gpu_kernels(), reason="a wheel for CPUs alone")
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", NAMES)
def test_every_operation_of_a_step_has_a_gpu_kernel(runs, name, precision, tmp_path, monkeypatch):
    if type(training.kind_named(name)).inputs is Kind.inputs:
        pytest.skip("it takes no steps of its own")
    arguments = runs.arguments(name, model_dir=str(tmp_path))
    cluster = devices.connect(DeviceSettings(precision))
    inputs = training.inputs_of(name, arguments)
    # A layer may choose other operations where there is a GPU.
    devices_of = tf.config.list_logical_devices
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda _=None: devices_of("CPU"))
    job = inputs.make_job(cluster)
    step = TrainingStep(job.model, job.batch_size, arguments.settings(TrainingSettings), cluster)
    function = step.graph(distributed_batches(job, range(1), cluster)).get_concrete_function()

    assert gpu_kernels.without_gpu_kernel(function) == {}
    # On a GPU a scatter isn't held to an order, which is safe only where no index repeats.
    scatters = {node.op for node in gpu_kernels.operations(function) if "Scatter" in node.op}
    assert scatters <= {"ResourceScatterUpdate"}
