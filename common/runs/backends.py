"""What a run does in one way on TensorFlow, and in another on JAX."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from common.training.folder import RunFolder
from common.training.progress import Progress
from common.training.settings import DeviceSettings, TrainingSettings

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


class Backend(NamedTuple):
    cluster: Cluster
    train: Callable[[Job, TrainingSettings, Cluster, RunFolder], Progress]
    hardware: Callable[[], dict[str, Any]]  # what a result records about the machine


@contextlib.contextmanager
def connected(name: str, settings: DeviceSettings) -> Iterator[Backend]:
    """Make and use the job inside this. `name` is that of Keras's backend."""
    if name == "jax":
        from common.training.on_jax import devices as jax_devices
        from common.training.on_jax import fitting

        with jax_devices.connected(settings) as cluster:
            yield Backend(cluster, fitting.train, cluster.hardware)
    else:
        from common.training import devices, loop

        yield Backend(devices.connect(settings), loop.train, devices.hardware)
