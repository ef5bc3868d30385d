"""Our training step and input pipeline, as the commands use them."""

from collections.abc import Callable

import tensorflow as tf

from common.training import devices
from common.training.batching import Share
from common.training.job import Job
from common.training.loop import prefetched
from common.training.settings import DeviceSettings, TrainingSettings
from common.training.step import TrainingStep
from wsd_tag.arrays import Arrays

_ENDLESS = range(10**9)
_BATCHES_PER_CALL = 20


def one_device(precision: str) -> devices.Cluster:
    return devices.connect(DeviceSettings(precision, strategy="one_device"))


def training_work(job: Job, cluster: devices.Cluster) -> Callable[[], float]:
    step = TrainingStep(job.model, job.batch_size, TrainingSettings(learning_rate=1e-4), cluster)
    batches = enumerate(prefetched(job, range(10**9), cluster))

    def work() -> float:
        number, batch = next(batches)
        return step(batch, number, 1.0)[1]

    return work


def input_work(
    job: Job, count_examples: Callable[[Arrays], float] | None = None
) -> Callable[[], float]:
    """Each call pulls batches from the job's pipeline alone, and returns their examples' number.

    That is the nominal `job.batch_size` for each batch, unless `count_examples` counts them.
    """
    steps = tf.data.Dataset.range(_ENDLESS.stop)
    batches = iter(job.dataset(steps, Share()).prefetch(2))

    def work() -> float:
        examples = 0.0
        for _ in range(_BATCHES_PER_CALL):
            batch = next(batches)
            if count_examples is None:
                examples += job.batch_size
            else:
                examples += count_examples({name: part.numpy() for name, part in batch.items()})
        return examples

    return work
