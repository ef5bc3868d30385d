"""The paths for accelerators and cloud storage, with stand-ins for what this machine lacks."""

import logging
import os

import pytest
import tensorflow as tf

from common.training import devices, machine, summaries
from common.training.folder import RunFolder
from common.training.settings import DeviceSettings
from tests import gpu_kernels
from wsd_tag.errors import WsdError


def test_a_gpu_grows_its_memory_and_keeps_its_tables(monkeypatch):
    calls, cpus = [], tf.config.list_logical_devices("CPU")
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(devices, "_gpus", lambda: ["the GPU"])
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda _: cpus)
    for name in ("set_memory_growth", "enable_op_determinism"):
        monkeypatch.setattr(
            tf.config.experimental, name, lambda *a, name=name: calls.append((name, *a))
        )
    cluster = devices.connect(DeviceSettings("float32"))
    assert calls == [("set_memory_growth", "the GPU", True), ("enable_op_determinism",)]
    assert os.environ["TF_DISABLE_SCATTER_OP_DETERMINISM"] == "1"
    assert cluster.steps_per_call > 1


@pytest.mark.parametrize(("visible", "warns"), [("0", True), ("", False), ("-1", False)])
def test_a_gpu_that_tensorflow_cannot_use_is_named(tmp_path, monkeypatch, caplog, visible, warns):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(machine, "_NVIDIA_FILES", [f"{tmp_path}/nvidia[0-9]*"])
    monkeypatch.setattr(devices, "_gpus", list)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    devices.connect(DeviceSettings("float32"))
    assert ("training is on the CPU" in caplog.text) == warns


def test_a_run_names_its_devices_and_precision(monkeypatch, caplog):
    monkeypatch.setattr(devices, "_gpus", list)
    with caplog.at_level(logging.INFO, "common"):
        devices.announce(devices.connect(DeviceSettings("bfloat16", logical_cpus=2)))
    assert caplog.messages[-1] == "training on CPU:0, CPU:1 in mixed_bfloat16"


def test_missing_tpu_kernels_are_one_line_before_any_resolver(monkeypatch):
    monkeypatch.setattr(tf.distribute.cluster_resolver, "TPUClusterResolver", None)
    with pytest.raises(WsdError, match=r"no TPU kernels.*tensorflow-tpu.*KERAS_BACKEND=jax"):
        devices.connect(DeviceSettings(tpu="local"))


@pytest.mark.skipif(not gpu_kernels.wheel_has_gpu_kernels(), reason="a wheel for CPUs alone")
def test_the_check_of_gpu_kernels_looks_at_types_and_into_called_functions():
    inner = tf.function(lambda values: tf.sort(tf.cumsum(values)), autograph=False)
    outer = tf.function(lambda values: inner(values), autograph=False)
    floats, shorts = (
        outer.get_concrete_function(tf.TensorSpec([3], t)) for t in ("float32", "int16")
    )
    assert not gpu_kernels.without_gpu_kernel(floats)
    assert "Cumsum(int16, int32)" in gpu_kernels.without_gpu_kernel(shorts)


def test_summaries_for_remote_storage_wait_for_their_time():
    def stored_steps():
        [path] = tf.io.gfile.glob(folder.file("tensorboard/events*"))
        events = tf.compat.v1.train.summary_iterator(path)
        return [event.step for event in events if event.step]

    folder = RunFolder("ram://runs/summaries")
    folder.write_json("run.json", {"settings": {"sizes": [1, 2]}})
    writer = summaries.Summaries(folder)
    for step in range(1, 31):
        writer.write("train", {"loss": 1.0}, step)
    assert stored_steps() == []
    writer.close()
    assert stored_steps() == list(range(1, 31))
