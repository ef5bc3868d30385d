"""Chooses the distribution strategy and the precision."""

import dataclasses
import json
import os
from typing import Any

import tensorflow as tf

from common.training import machine
from common.training.settings import DeviceSettings
from wsd_tag.errors import WsdError


@dataclasses.dataclass(frozen=True)
class Cluster:
    strategy: tf.distribute.Strategy
    policy: str  # Keras's dtype policy
    xla: bool = False
    is_chief: bool = True
    worker: int = 0  # this process's place among the workers

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync

    @property
    def local_replicas(self) -> range:
        """The numbers of the replicas that this process feeds."""
        count = len(self.strategy.extended.worker_devices)
        return range(self.worker * count, (self.worker + 1) * count)


def dtype_policy(precision: str, tpu: bool = False) -> str:
    """Emulated bfloat16 is far slower than float32, so auto asks the hardware."""
    if precision == "auto":
        gpus = [tf.config.experimental.get_device_details(gpu) for gpu in _gpus()]
        if gpus:
            native = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in gpus)
        else:
            native = machine.cpu_has_bfloat16()
        precision = "bfloat16" if tpu or native else "float32"
    return "mixed_bfloat16" if precision == "bfloat16" else "float32"


def strategy_name(settings: DeviceSettings) -> str:
    if settings.tpu and settings.strategy not in ("auto", "tpu"):
        raise WsdError(f"--tpu: has no use with --strategy={settings.strategy}")
    if settings.strategy != "auto":
        return settings.strategy
    if settings.tpu:
        return "tpu"
    if os.environ.get("TF_CONFIG"):
        return "multi_worker"
    return "mirrored" if len(_gpus()) > 1 or settings.logical_cpus > 1 else "one_device"


def connect(settings: DeviceSettings) -> Cluster:
    """Call this before TensorFlow runs its first operation."""
    name = strategy_name(settings)
    policy = dtype_policy(settings.precision, tpu=name == "tpu")
    if _gpus():
        tf.config.experimental.enable_op_determinism()
    if settings.logical_cpus > 1:
        parts = [tf.config.LogicalDeviceConfiguration()] * settings.logical_cpus
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    if name == "tpu":
        return Cluster(_tpu_strategy(settings.tpu), policy, xla=True)
    if name == "multi_worker":
        worker = _worker_number()
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        return Cluster(strategy, policy, settings.xla, is_chief=worker == 0, worker=worker)
    devices = [d.name for d in tf.config.list_logical_devices("GPU" if _gpus() else "CPU")]
    if name == "mirrored":
        return Cluster(tf.distribute.MirroredStrategy(devices), policy, settings.xla)
    return Cluster(tf.distribute.OneDeviceStrategy(devices[0]), policy, settings.xla)


def hardware() -> dict[str, Any]:
    """What a result records about the machine."""
    gpus = [tf.config.experimental.get_device_details(gpu).get("device_name") for gpu in _gpus()]
    return {**machine.hardware(), "gpus": gpus, "tensorflow": tf.__version__}


def _gpus() -> list[Any]:
    return tf.config.list_physical_devices("GPU")


def _worker_number() -> int:
    """Counts the chief first, as TensorFlow numbers replicas."""
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        cluster, task = config["cluster"], config["task"]
        tasks = [(job, i) for job in ("chief", "worker") for i in range(len(cluster.get(job, ())))]
        return tasks.index((task["type"], task["index"]))
    except LookupError, ValueError, TypeError, AttributeError:
        raise WsdError(
            "$TF_CONFIG: multi_worker needs JSON with a cluster and this process's task in it"
        ) from None


def _tpu_strategy(name: str) -> tf.distribute.Strategy:
    if not name:
        raise WsdError("--strategy=tpu: needs --tpu, which is local on a TPU VM")
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver(name)
    tf.config.experimental_connect_to_cluster(resolver)
    tf.tpu.experimental.initialize_tpu_system(resolver)
    return tf.distribute.TPUStrategy(resolver)
