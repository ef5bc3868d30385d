import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from common.corpora.task import TaskSettings, load_task
from common.training import lock, loop
from common.training.folder import RunFolder
from common.training.signals import StoppedError
from common.training.weights import saved_arrays
from experiments import fofe_knn, training
from experiments.predict import load_system
from wsd_tag.errors import WsdError


def snapshot(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and "tensorboard" not in p.parts)
    return {path: path.read_bytes() for path in files if path.name != ".lock"}


def at_step(monkeypatch, when, action):
    """Runs `action` just before step `when`. If it returns a number, that scales the step."""
    scale = loop.rate_scale
    monkeypatch.setattr(loop, "rate_scale", lambda s, *a: (s == when and action()) or scale(s, *a))


def wrap_make_job(monkeypatch, name, wrapper):
    """Has the kind make its job with `wrapper(make_job, cluster)`."""
    kind = type(training.kind_named(name))
    inputs = kind.inputs

    def wrapped(*arguments):
        own = inputs(*arguments)
        return own._replace(make_job=lambda cluster: wrapper(own.make_job, cluster))

    monkeypatch.setattr(kind, "inputs", wrapped)


# As in this process. On some CPUs the graph's optimiser changes the last digit of a sum.
NO_OPTIMISER = """
from common.startup import load_tensorflow
load_tensorflow()
import tensorflow as tf
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
"""
# Kills the process while the checkpoint of step 7 is half written.
KILL_IN_A_WRITE = """
import os, signal, tensorflow as tf
write = tf.train.Checkpoint.write
def dying(self, path):
    write(self, path)
    if path.endswith("step-7"):
        os.truncate(path + ".data-00000-of-00001", 100)
        os.kill(os.getpid(), signal.SIGKILL)
tf.train.Checkpoint.write = dying
"""


def test_sigkill_in_a_checkpoint_write_changes_nothing(fofe, command, tmp_path, monkeypatch):
    flag = "--checkpoint_seconds=0"
    assert (
        command(*fofe.command(tmp_path, flag), prelude=NO_OPTIMISER + KILL_IN_A_WRITE)[0]
        == -signal.SIGKILL
    )
    asked, batches = [], loop.distributed_batches
    monkeypatch.setattr(loop, "distributed_batches", lambda *a: asked.append(a[1]) or batches(*a))
    fofe.train(tmp_path, flag)
    assert asked[0].start == 6
    fofe.assert_matches(tmp_path)
    assert os.listdir(tmp_path / "checkpoints") == ["latest.json"]


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("name", ["run.json", "vocabulary.npz", "weights.npz", "result.json"])
def test_dying_before_any_file_is_committed_changes_nothing(fofe, tmp_path, monkeypatch, name):
    replace = os.replace

    def dying(source, target):
        if str(target).endswith(name):
            patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # the dead don't tidy up
            raise KilledError
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(os, "replace", dying)
        fofe.train(tmp_path)
    assert list(tmp_path.glob(".partial-*"))
    fofe.train(tmp_path)
    assert not list(tmp_path.rglob(".partial-*"))
    fofe.assert_matches(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_save_first(fofe, tmp_path, monkeypatch, number):
    with (
        monkeypatch.context() as patch,
        pytest.raises(StoppedError, match="step 6") as stopped,
    ):
        at_step(patch, 5, lambda: signal.raise_signal(number))
        fofe.train(tmp_path)
    assert stopped.value.exit_status == 128 + number
    assert json.loads((tmp_path / "checkpoints/latest.json").read_text())["step"] == 6
    fofe.train(tmp_path)
    fofe.assert_matches(tmp_path)


@pytest.mark.parametrize("flag", ["--checkpoint_seconds=0", "--checkpoint_seconds=999"])
@pytest.mark.parametrize("step", [4, 5], ids=["in the loss", "in the weights alone"])
def test_nan_leaves_the_checkpoint_and_the_best_model(fofe, tmp_path, monkeypatch, flag, step):
    before = {}
    with monkeypatch.context() as patch, pytest.raises(WsdError, match=r"nan|not finite"):
        at_step(patch, step, lambda: before.update(snapshot(tmp_path)) or np.nan)
        fofe.train(tmp_path, flag, "--eval_steps=3")
    assert tmp_path / "weights.npz" in before
    assert snapshot(tmp_path) == before


FULL_FROM_STEP_6 = """
import resource
from common.training import loop
scale = loop.rate_scale
def filling(step, *rest):
    if step == 6:
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    return scale(step, *rest)
loop.rate_scale = filling
"""


def test_a_full_disk_is_one_line_and_the_run_resumes(fofe, command, tmp_path):
    arguments = fofe.command(tmp_path, "--checkpoint_seconds=0")
    status, _, err = command(*arguments, prelude=NO_OPTIMISER + FULL_FROM_STEP_6)
    assert (status, "Traceback" in err) == (1, False)
    assert err.splitlines()[-1] == f"error: {tmp_path}/checkpoints/step-7: File too large"
    assert {name.partition(".")[0] for name in os.listdir(tmp_path / "checkpoints")} == {
        "latest",
        "step-6",
    }
    fofe.train(tmp_path)
    fofe.assert_matches(tmp_path)


def test_a_finished_run_is_never_overwritten(trainer):
    before = snapshot(trainer.reference)
    trainer.train(trainer.reference, "--checkpoint_seconds=5")
    with pytest.raises(WsdError, match="--seed was 0, now 1"):
        trainer.train(trainer.reference, "--seed=1")
    with pytest.raises(WsdError, match="the dev data has changed"):
        trainer.train(trainer.reference, "--dev=sample_test")
    assert snapshot(trainer.reference) == before


def test_another_seed_gives_other_weights(fofe, tmp_path):
    fofe.train(tmp_path, "--seed=1")
    with pytest.raises(AssertionError):
        fofe.assert_matches(tmp_path, 1e-3)


HOLDS_THE_FOLDER = """
import sys
from common.training import lock
from common.training.folder import RunFolder
with lock.claimed(RunFolder(sys.argv[1])):
    print("claimed", flush=True)
    sys.stdin.read()
"""


def test_a_folder_in_use_is_refused(fofe, tmp_path):
    command = [sys.executable, "-c", HOLDS_THE_FOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"claimed"
        with pytest.raises(WsdError, match="in use by another process"):
            fofe.train(tmp_path)


def test_early_stopping_keeps_the_best(fofe, tmp_path, monkeypatch):
    losses, seen = iter([3.0, 1.0, 2.0, 1.5, 0.0]), []

    def with_given_losses(make_job, cluster):
        job = make_job(cluster)

        def evaluate():
            seen.append(saved_arrays(job.kept_model))
            return {"f1": 0.0, "loss": next(losses)}

        job.evaluate = evaluate
        return job

    wrap_make_job(monkeypatch, "fofe", with_given_losses)
    progress = fofe.train(tmp_path, "--eval_steps=2", "--patience=2", "--monitor=loss")["training"]
    assert (progress["best_step"], progress["step"]) == (4, 8)
    np.testing.assert_equal(dict(np.load(tmp_path / "weights.npz")), seen[1])


def test_a_run_folder_on_another_file_system(fofe, monkeypatch):
    path = "ram://runs/fofe"
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        at_step(patch, 5, lambda: signal.raise_signal(signal.SIGTERM))
        fofe.train(path)
    with lock.claimed(RunFolder(path)), pytest.raises(WsdError, match="in use by process"):
        fofe.train(path)
    fofe.train(path)
    fofe_knn.build([f"--model_dir={path}"])
    test = load_task(TaskSettings(train="sample")).test
    assert load_system(path).predict(test) == load_system(str(fofe.reference)).predict(test)
    assert RunFolder(path).read("weights.npz") == (fofe.reference / "weights.npz").read_bytes()


def test_an_unfinished_run_says_so_and_damage_shows_before_the_model_is_made(
    trainers, tmp_path, monkeypatch, caplog
):
    hcan, run = trainers["hcan"], tmp_path / "a[2] *"
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        last = json.loads((hcan.reference / "result.json").read_text())["training"]["step"]
        at_step(patch, last - 3, lambda: signal.raise_signal(signal.SIGTERM))
        hcan.train(run)
    load_system(str(run))
    assert "training is unfinished" in caplog.text

    with monkeypatch.context() as patch:
        wrap_make_job(patch, "hcan", lambda *_: pytest.fail("the model was made"))
        for path in [*run.glob("*.npz"), *run.glob("checkpoints/*")]:
            whole = path.read_bytes()
            for damaged in (whole[: len(whole) // 2], b""):
                path.write_bytes(damaged)
                with pytest.raises(WsdError, match=rf"{path.name.partition('.')[0]}.*damaged"):
                    hcan.train(run)
            path.write_bytes(whole)
    hcan.train(run)
    hcan.assert_matches(run)
