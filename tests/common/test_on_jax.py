"""Both papers' commands on Keras's JAX backend, all in one new process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import wsd_tag
from common.training.supervisor import Supervisor
from experiments import fofe_pretrain, hcan_train

pytest.importorskip("jax")

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/experiments/format1"
TEXT = "The bank was by the river, and the plant grew there."
COMMANDS = {"hcan": hcan_train, "fofe": fofe_pretrain}
# Every setting of the optimiser has a value of its own, so that none can stand in for another.
OPTIMISER = [
    "--learning_rate=0.01",
    "--row_learning_rate=0.03",
    "--row_epsilon=1e-4",
    "--warmup_steps=2",
    "--schedule=linear",
    "--max_steps=6",
    "--monitor=none",
    "--precision=float32",
]
FLAGS = {
    "hcan": ["--flagfile=hcan_sample", "--nosense_buckets", "--instances_per_lemma=1"],
    "fofe": ["--flagfile=fofe_sample", "--batch_size=96", "--targets_kept=0.8"],
}
REFUSALS = {
    "--tpu=local": "--tpu: JAX finds no TPU",
    "--tpu=node": "--tpu=node: JAX must run on the TPU VM",
    "--strategy=multi_worker": "--strategy=multi_worker: with KERAS_BACKEND=jax",
    "--logical_cpus=3": "--logical_cpus=3: JAX has already started with 2",
}


def argv(model, folder, *flags):
    return [*FLAGS[model], *OPTIMISER, f"--model_dir={folder}", *flags]


def train_on_tensorflow(model, home):
    """Leaves a whole run, and copies of it as it stood at an early checkpoint."""
    whole = home / f"{model}_tensorflow"
    report = Supervisor.report

    def copying(self, step, *args, **kwargs):
        report(self, step, *args, **kwargs)
        if step == 2:
            for name in ("two_devices", "one_device"):
                shutil.copytree(whole, home / f"{model}_{name}")

    with mock.patch.object(Supervisor, "report", copying):
        COMMANDS[model].train(argv(model, whole, "--eval_steps=2"))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("jax")


@pytest.fixture(scope="module")
def outcomes(home):
    """What ended each command: None, or the message of its error."""
    commands = {}
    for model, module in COMMANDS.items():
        train_on_tensorflow(model, home)
        name = module.__name__.removeprefix("experiments.")
        two = argv(model, home / f"{model}_two_devices", "--eval_steps=2", "--logical_cpus=2")
        commands[f"{model}_two_devices"] = [name, two]
        commands[f"{model}_tag"] = ["tag", [str(STORED / model), TEXT]]
    one = argv("fofe", home / "fofe_one_device", "--eval_steps=2")
    commands["stopped"] = ["fofe_pretrain", one, 3]
    commands["resumed"] = ["fofe_pretrain", one]
    commands["classifiers"] = ["fofe_knn", [f"--model_dir={home / 'fofe_two_devices'}"]]
    commands["new"] = ["fofe_pretrain", argv("fofe", home / "new", "--norow_updates"), 1]
    commands["other_kind"] = ["tag", [str(STORED / "accurate"), TEXT]]
    for flag in REFUSALS:
        commands[flag] = ["hcan_train", argv("hcan", home / "refused", flag)]
    done = subprocess.run(
        [sys.executable, "-m", "tests.jax_commands", json.dumps(commands)],
        env=os.environ | {"KERAS_BACKEND": "jax", "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def result_of(folder):
    return json.loads((folder / "result.json").read_text())


def assert_same_run(actual, expected):
    actual_weights, expected_weights = (np.load(f / "weights.npz") for f in (actual, expected))
    assert actual_weights.files == expected_weights.files
    for name, weight in expected_weights.items():
        np.testing.assert_allclose(actual_weights[name], weight, atol=1e-4, err_msg=name)
    assert result_of(actual)["dev"] == pytest.approx(result_of(expected)["dev"], rel=1e-4)
    for key in ("step", "examples", "best_step"):
        assert result_of(actual)["training"][key] == result_of(expected)["training"][key]


@pytest.mark.parametrize("model", COMMANDS)
def test_two_jax_devices_take_the_steps_that_tensorflow_takes(outcomes, home, model):
    assert outcomes[f"{model}_two_devices"] is None
    hardware = result_of(home / f"{model}_two_devices")["hardware"]
    assert hardware["replicas"] == 2
    assert "jax" in hardware
    assert_same_run(home / f"{model}_two_devices", home / f"{model}_tensorflow")


def test_a_stopped_run_on_one_device_resumes_and_matches_two(outcomes, home):
    assert "stopped and saved at step 3" in outcomes["stopped"]
    assert outcomes["resumed"] is None
    assert result_of(home / "fofe_one_device")["hardware"]["replicas"] == 1
    assert_same_run(home / "fofe_one_device", home / "fofe_two_devices")


def test_tensorflow_finishes_a_run_that_jax_began(outcomes, home):
    assert "stopped and saved at step 1" in outcomes["new"]
    result, _ = fofe_pretrain.train(argv("fofe", home / "new", "--norow_updates"))
    assert result["training"]["step"] == 6
    assert (
        result["training"]["examples"]
        == result_of(home / "fofe_tensorflow")["training"]["examples"]
    )


def sense_keys(folder):
    return [word.sense_key for word in wsd_tag.load(folder).tag(TEXT)]


@pytest.mark.parametrize("model", COMMANDS)
def test_either_backend_tags_with_the_others_run_folder(outcomes, home, model):
    assert outcomes["classifiers"] is None
    assert sense_keys(home / f"{model}_two_devices")
    assert outcomes[f"{model}_tag"] == sense_keys(STORED / model) != []


def test_what_jax_cannot_do_is_refused_in_one_line(outcomes, home):
    assert outcomes["other_kind"].endswith("of the kind accurate runs only on tensorflow")
    for flag, opening in REFUSALS.items():
        assert outcomes[flag].startswith(opening)
    assert not (home / "refused").exists()
