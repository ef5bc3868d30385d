"""Chooses JAX's devices and the precision, from the flags that choose TensorFlow's."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import keras
import tensorflow as tf

from common.training import machine
from common.training.devices import Cluster
from common.training.settings import DeviceSettings
from wsd_tag.errors import WsdError

log = logging.getLogger(__name__)
_FIRST_GPU_WITH_BFLOAT16 = 8.0  # as a compute capability


@dataclasses.dataclass(frozen=True)
class JaxCluster(Cluster):
    """The devices of one machine. Its `strategy` is TensorFlow's default, which does nothing."""

    devices: Sequence[jax.Device] = ()

    @property
    def replicas(self) -> int:
        return len(self.devices)

    def hardware(self) -> dict[str, Any]:
        """What a result records about the machine."""
        kinds = [device.device_kind for device in self.devices if device.platform != "cpu"]
        return {**machine.hardware(), "gpus": kinds, "jax": jax.__version__}


@contextlib.contextmanager
def connected(settings: DeviceSettings) -> Iterator[JaxCluster]:
    """Every device gets a copy of the Keras variables that are made inside this."""
    devices = _chosen_devices(settings)
    policy = _dtype_policy(settings.precision, devices[0])
    log.info("JAX on %d × %s, in %s", len(devices), devices[0].device_kind, policy)
    names = [f"{device.platform}:{device.id}" for device in devices]
    # Left to itself, a TPU multiplies float32 matrices in bfloat16.
    products = "float32" if policy == "float32" else None
    with (
        keras.distribution.DataParallel(devices=names).scope(),
        jax.default_matmul_precision(products),
    ):
        yield JaxCluster(tf.distribute.get_strategy(), policy, xla=True, devices=devices)


def _chosen_devices(settings: DeviceSettings) -> list[jax.Device]:
    _require_one_machine(settings)
    devices = _cpus(settings.logical_cpus) if settings.logical_cpus > 1 else _best_devices()
    wants_tpu = settings.strategy == "tpu" or bool(settings.tpu)
    if wants_tpu and devices[0].platform != "tpu":
        raise WsdError("--tpu: JAX finds no TPU on this machine; on a TPU VM, install jax[tpu]")
    if devices[0].platform == "cpu" and tf.config.list_physical_devices("GPU"):
        log.warning("This machine has a GPU, but JAX runs on the CPU.")
    return devices[:1] if settings.strategy == "one_device" else devices


def _require_one_machine(settings: DeviceSettings) -> None:
    if settings.tpu and settings.strategy not in ("auto", "tpu"):
        raise WsdError(f"--tpu: has no use with --strategy={settings.strategy}")
    if settings.tpu not in ("", "local"):
        raise WsdError(f"--tpu={settings.tpu}: JAX must run on the TPU VM, with --tpu=local")
    if settings.strategy == "multi_worker":
        raise WsdError("--strategy=multi_worker: with KERAS_BACKEND=jax, a run has one machine")
    if settings.strategy == "auto" and not settings.tpu and os.environ.get("TF_CONFIG"):
        raise WsdError("$TF_CONFIG: with KERAS_BACKEND=jax, a run has one machine")


def _best_devices() -> list[jax.Device]:
    """The TPU's cores or the GPUs, or else the CPU as one device."""
    if jax.process_count() > 1:
        raise WsdError("KERAS_BACKEND=jax: a run has one machine, but this slice has several")
    devices = jax.devices()
    return devices[:1] if devices[0].platform == "cpu" else devices


def _cpus(count: int) -> list[jax.Device]:
    with contextlib.suppress(RuntimeError):  # JAX has started, and perhaps with enough of them
        jax.config.update("jax_num_cpu_devices", count)
    devices = jax.devices("cpu")
    if len(devices) < count:
        raise WsdError(f"--logical_cpus={count}: JAX has already started with {len(devices)}")
    return devices[:count]


def _dtype_policy(precision: str, device: jax.Device) -> str:
    """auto is bfloat16 on an accelerator that has it, and float32 on any CPU."""
    if precision == "auto":
        precision = "bfloat16" if _has_bfloat16(device) else "float32"
    return "mixed_bfloat16" if precision == "bfloat16" else "float32"


def _has_bfloat16(device: jax.Device) -> bool:
    if device.platform == "gpu" and device.device_kind.startswith(("NVIDIA", "Tesla")):
        return float(device.compute_capability) >= _FIRST_GPU_WITH_BFLOAT16
    return device.platform == "tpu"
