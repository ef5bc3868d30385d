"""Our training step and input pipeline, as the commands use them."""

import itertools
from collections.abc import Callable

from common.training import devices
from common.training.batching import Share
from common.training.feed import distributed_batches, host_batches
from common.training.job import Job
from common.training.settings import DeviceSettings, TrainingSettings
from common.training.step import TrainingStep
from wsd_tag.arrays import Arrays

_ENDLESS = range(10**9)
_BATCHES_PER_CALL = 20


def one_device(precision: str) -> devices.Cluster:
    return devices.connect(DeviceSettings(precision, strategy="one_device"))


def training_work(job: Job, cluster: devices.Cluster) -> Callable[[], float]:
    """Each call takes as many steps as one of the loop's, and returns their examples' number."""
    settings = TrainingSettings(learning_rate=1e-4)
    training_step = TrainingStep(job.model, job.batch_size, settings, cluster)
    batches = distributed_batches(job, _ENDLESS, cluster)
    first_steps = itertools.count(0, cluster.steps_per_call)

    def work() -> float:
        training_step(batches, next(first_steps), [1.0] * cluster.steps_per_call)
        return training_step.take_sums().examples

    return work


def input_work(
    job: Job, count_examples: Callable[[Arrays], float] | None = None
) -> Callable[[], float]:
    """Each call pulls batches from the job's pipeline alone, and returns their examples' number.

    That is the nominal `job.batch_size` for each batch, unless `count_examples` counts them.
    """
    batches = iter(host_batches(job, _ENDLESS, [Share()]).prefetch(2))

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
