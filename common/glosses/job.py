"""What the jobs of the models with a gloss head share."""

import abc
from typing import Protocol

import tensorflow as tf

from common.corpora.task import Task
from common.glosses.batches import HeadBatch, RowSchedule, Supervision
from common.glosses.calibration import calibrate
from common.training.batching import Share, numpy_batches
from common.training.job import Job
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.indexing import ceil_div


class GlossBatches(Protocol):
    """The source of a model's training batches."""

    schedule: RowSchedule
    supervision: Supervision

    def batch(self, step: int, share: Share) -> HeadBatch:
        """The head's part, with whatever the model's encoder reads."""


class GlossJob(Job):
    """A subclass makes the `model`, whose `head` is a `GlossHead`."""

    def __init__(self, task: Task, batches: GlossBatches) -> None:
        self._task = task
        self._batches = batches
        self.steps_per_epoch = batches.schedule.steps_per_epoch
        self.batch_size = ceil_div(len(batches.supervision), self.steps_per_epoch)

    @abc.abstractmethod
    def current_system(self) -> GlossSystem:
        """What answers with the model's present weights and stored calibration."""

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self._batches.batch(step, share), steps)

    def evaluate(self) -> dict[str, float]:
        """Fits the calibration, and stores it among the weights that it was fitted to."""
        system = self.current_system()
        figures = calibrate(system, self._task)
        self.model.head.calibration.assign(system.calibration)
        return figures
