"""Trains a job with `fit`, under the same `Supervisor` as the loop on TensorFlow."""

import itertools

import jax
import keras
import numpy as np
import tensorflow as tf

from common.training.checkpoints import Checkpoints
from common.training.devices import Cluster
from common.training.folder import RunFolder
from common.training.job import Job
from common.training.on_jax.replicated import Replicated, stacked_steps
from common.training.optimizer import RowAdam
from common.training.progress import Progress
from common.training.settings import TrainingSettings
from common.training.supervisor import Supervisor
from wsd_tag.errors import WsdError


def train(job: Job, settings: TrainingSettings, cluster: Cluster, folder: RunFolder) -> Progress:
    """Trains, or resumes, to the end. The model is left with its best weights."""
    replicated = Replicated(job, settings)
    checkpoints = _HostCheckpoints(folder, replicated, settings)
    progress = checkpoints.restore()
    supervisor = Supervisor(job, settings, folder, progress, checkpoints.save)
    folder.write_fixed_files(job.fixed_files())
    if not progress.finished:
        with supervisor.running():
            steps = range(progress.step, supervisor.total)
            if steps:
                dataset = stacked_steps(job, steps, cluster.replicas, settings)
                _fit(replicated, dataset, supervisor, job.batch_size)
    supervisor.restore_best_weights()
    return progress


def _fit(
    replicated: Replicated, dataset: tf.data.Dataset, supervisor: Supervisor, batch_size: int
) -> None:
    """The whole run is one epoch to Keras, as the supervisor says when to evaluate."""
    try:
        replicated.fit(dataset, verbose=0, shuffle=False, callbacks=[_Reports(supervisor)])
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise WsdError(f"--batch_size={batch_size}: out of memory") from None


class _Reports(keras.callbacks.Callback):
    """Reports to the supervisor when it asks, and only then waits for the devices."""

    def __init__(self, supervisor: Supervisor) -> None:
        super().__init__()
        self._supervisor = supervisor
        self._first_step = supervisor.progress.step

    def on_train_batch_end(self, batch: int, logs: object = None) -> None:
        supervisor = self._supervisor
        step = self._first_step + batch + 1
        if not supervisor.wants_report(step):
            return
        replicated = self.model  # reading this gives the variables their current values
        loss, examples = replicated.take_sums()
        supervisor.report(step, loss, examples, stop=supervisor.signalled)
        replicated.stop_training = supervisor.progress.finished


class _HostCheckpoints:
    """Saves through TensorFlow variables on the host, so that either backend can resume a run."""

    def __init__(
        self, folder: RunFolder, replicated: Replicated, settings: TrainingSettings
    ) -> None:
        weights = replicated.model.trainable_variables
        with tf.device("CPU"):
            copies = RowAdam([tf.Variable(weight.numpy()) for weight in weights], settings)
        self._checkpoints = Checkpoints(folder, replicated.model, copies)
        self._originals = [*weights, *itertools.chain(*replicated.optimizer.moments)]
        self._copies = [*copies.variables, *itertools.chain(*copies.moments)]

    def restore(self) -> Progress:
        progress = self._checkpoints.restore()
        for original, copy in zip(self._originals, self._copies, strict=True):
            original.assign(copy.numpy())
        return progress

    def save(self, progress: Progress) -> None:
        for original, copy in zip(self._originals, self._copies, strict=True):
            copy.assign(np.asarray(original.value))
        self._checkpoints.save(progress)
