"""Chooses the distribution strategy and the precision."""

import contextlib
import dataclasses
import functools
import json
import logging
import os
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import kernels

from common.training import machine
from common.training.settings import DeviceSettings
from wsd_tag.errors import WsdError

log = logging.getLogger(__name__)
_GPU_STEPS_PER_CALL = 10  # On a CPU, a call costs little beside a step, and a graph's loop more.
_FIRST_GPU_WITH_BFLOAT16 = (8, 0)  # a compute capability


@dataclasses.dataclass(frozen=True)
class Cluster:
    """The devices that a run trains on, and how."""

    strategy: tf.distribute.Strategy
    policy: str  # Keras's dtype policy
    xla: bool = False
    is_chief: bool = True  # whether this process is the one that writes to the run folder
    steps_per_call: int = 1

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync

    @property
    def local_devices(self) -> tuple[str, ...]:
        """Those of the replicas that this process feeds."""
        return self.strategy.extended.worker_devices

    @property
    def has_other_workers(self) -> bool:
        return self.replicas > len(self.local_devices)


def dtype_policy(precision: str, tpu: bool = False) -> str:
    """Emulated bfloat16 is far slower than float32, so auto asks the hardware."""
    if precision == "auto":
        precision = "bfloat16" if tpu or _has_bfloat16() else "float32"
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
    """Sets TensorFlow up for training. Call this before it runs its first operation."""
    name = strategy_name(settings)
    policy = dtype_policy(settings.precision, tpu=name == "tpu")
    if name == "tpu":
        return Cluster(_tpu_strategy(settings.tpu), policy, xla=True)
    if _gpus():
        _prepare_gpus()
    elif machine.offers_nvidia_gpu():
        log.warning(
            "This machine has an NVIDIA GPU that TensorFlow can't use, so training is on the CPU. "
            "pip install 'tensorflow[and-cuda]' brings the libraries that it needs."
        )
    if settings.logical_cpus > 1:
        parts = [tf.config.LogicalDeviceConfiguration()] * settings.logical_cpus
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)

    is_chief = name != "multi_worker" or _worker_number() == 0
    return Cluster(_strategy(name), policy, settings.xla, is_chief, _steps_per_call(settings))


def announce(cluster: Cluster) -> None:
    """Logs the devices and the precision."""
    specs = [tf.DeviceSpec.from_string(device) for device in cluster.local_devices]
    place = ", ".join(f"{spec.device_type}:{spec.device_index}" for spec in specs)
    if cluster.has_other_workers:
        place += f" ({cluster.replicas} replicas over all workers)"
    log.info("training on %s in %s%s", place, cluster.policy, " with XLA" if cluster.xla else "")


def hardware() -> dict[str, Any]:
    """What a result records about the machine."""
    names = [details.get("device_name") for details in _gpu_details()]
    return {**machine.hardware(), "gpus": names, "tensorflow": tf.__version__}


def _gpus() -> list[tf.config.PhysicalDevice]:
    return tf.config.list_physical_devices("GPU")


def _gpu_details() -> list[dict[str, Any]]:
    return [tf.config.experimental.get_device_details(gpu) for gpu in _gpus()]


def _has_bfloat16() -> bool:
    if not _gpus():
        return machine.cpu_has_bfloat16()
    capabilities = [details.get("compute_capability", (0, 0)) for details in _gpu_details()]
    return min(capabilities) >= _FIRST_GPU_WITH_BFLOAT16


def _prepare_gpus() -> None:
    """Has them take memory as they need it, and repeat their results exactly."""
    for gpu in _gpus():
        # A program that has already set its GPUs up, or used them, keeps its own choice.
        with contextlib.suppress(RuntimeError, ValueError):
            tf.config.experimental.set_memory_growth(gpu, True)
    tf.config.experimental.enable_op_determinism()
    # That alone would copy each table to the host and back at every step, to update it there in a
    # fixed order. `RowAdam` writes no index twice, so it needs none. This is the only switch.
    os.environ.setdefault("TF_DISABLE_SCATTER_OP_DETERMINISM", "1")


def _steps_per_call(settings: DeviceSettings) -> int:
    if settings.xla:  # Python must see each batch, to pick the trace for its shapes
        return 1
    return settings.steps_per_call or (_GPU_STEPS_PER_CALL if _gpus() else 1)


def _strategy(name: str) -> tf.distribute.Strategy:
    if name == "multi_worker":
        return _shared_strategy(tf.distribute.MultiWorkerMirroredStrategy)
    devices = tf.config.list_logical_devices("GPU" if _gpus() else "CPU")
    if name == "mirrored":
        names = tuple(device.name for device in devices)
        return _shared_strategy(tf.distribute.MirroredStrategy, names)
    return tf.distribute.OneDeviceStrategy(devices[0].name)


@functools.cache
def _shared_strategy(
    strategy_class: type[tf.distribute.Strategy], *arguments: object
) -> tf.distribute.Strategy:
    """One serves all the runs of a process.

    A second would number its exchanges from the start again, and TensorFlow would take them for
    the first one's.
    """
    return strategy_class(*arguments)


def _worker_number() -> int:
    """Counts the chief first, as TensorFlow numbers replicas."""
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        tasks = []
        for role in ("chief", "worker"):
            addresses = config["cluster"].get(role, ())
            tasks += [(role, index) for index in range(len(addresses))]
        return tasks.index((config["task"]["type"], config["task"]["index"]))
    except LookupError, ValueError, TypeError, AttributeError:
        raise WsdError(
            "$TF_CONFIG: multi_worker needs JSON with a cluster and this process's task in it"
        ) from None


def _tpu_strategy(name: str) -> tf.distribute.Strategy:
    if not name:
        raise WsdError("--strategy=tpu: needs --tpu, which is local on a TPU VM")
    if not _has_tpu_kernels():
        raise WsdError(
            f"--tpu={name}: this TensorFlow has no TPU kernels, which are in tensorflow-tpu (up to "
            "Python 3.13); train with KERAS_BACKEND=jax instead"
        )
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver(name)
    tf.config.experimental_connect_to_cluster(resolver)
    tf.tpu.experimental.initialize_tpu_system(resolver)
    return tf.distribute.TPUStrategy(resolver)


def _has_tpu_kernels() -> bool:
    return bool(kernels.get_registered_kernels_for_op("TPUExecute").kernel)
