"""Our training step and input pipeline, as the commands use them."""

from collections.abc import Callable

from common.training import devices
from common.training.job import Job
from common.training.loop import prefetched
from common.training.settings import DeviceSettings, TrainingSettings
from common.training.step import TrainingStep


def one_device(precision: str) -> devices.Cluster:
    return devices.connect(DeviceSettings(precision, strategy="one_device"))


def training_work(job: Job, cluster: devices.Cluster) -> Callable[[], float]:
    step = TrainingStep(job.model, job.batch_size, TrainingSettings(learning_rate=1e-4), cluster)
    batches = enumerate(prefetched(job, range(10**9), cluster))

    def work() -> float:
        number, batch = next(batches)
        return step(batch, number, 1.0)[1]

    return work
