"""The training loop, for every model."""

import functools
from collections.abc import Iterator

import tensorflow as tf

from common.training.batching import Share
from common.training.checkpoints import Checkpoints
from common.training.devices import Cluster
from common.training.folder import RunFolder
from common.training.job import Job
from common.training.progress import Progress
from common.training.schedule import rate_scale
from common.training.settings import TrainingSettings
from common.training.signals import StoppedError
from common.training.step import TrainingStep
from common.training.supervisor import Supervisor
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError

__all__ = ["StoppedError", "train"]


def train(job: Job, settings: TrainingSettings, cluster: Cluster, folder: RunFolder) -> Progress:
    """Trains, or resumes, to the end. The model is left with its best weights."""
    step = TrainingStep(job.model, job.batch_size, settings, cluster)
    checkpoints = Checkpoints(folder, job.model, step.optimizer)
    progress = checkpoints.restore()
    chiefs_figure = functools.partial(_chiefs_figure, cluster)
    supervisor = Supervisor(job, settings, folder, progress, checkpoints.save, chiefs_figure)
    folder.write_fixed_files(job.fixed_files())
    if not progress.finished:
        with supervisor.running():
            _take_steps(job, settings, cluster, step, supervisor)
    supervisor.restore_best_weights()
    return progress


def prefetched(job: Job, steps: range, cluster: Cluster) -> Iterator[list[Arrays]]:
    """Yields the local replicas' batches, making the next step's while this one runs."""
    numbers = tf.data.Dataset.range(steps.start, steps.stop)
    shares = [Share(own, cluster.replicas, cluster.xla) for own in cluster.local_replicas]
    datasets = tuple(job.dataset(numbers, share) for share in shares)
    return map(list, tf.data.Dataset.zip(datasets).prefetch(2).as_numpy_iterator())


def _take_steps(
    job: Job,
    settings: TrainingSettings,
    cluster: Cluster,
    step: TrainingStep,
    supervisor: Supervisor,
) -> None:
    progress = supervisor.progress
    for batch in prefetched(job, range(progress.step, supervisor.total), cluster):
        scale = rate_scale(progress.step, supervisor.total, settings)
        try:
            loss, count, stop = step(batch, progress.step, scale, supervisor.signalled)
        except tf.errors.ResourceExhaustedError:
            raise WsdError(f"--batch_size={job.batch_size}: out of memory") from None
        except tf.errors.OpError as error:
            if cluster.replicas == len(batch):
                raise
            raise WsdError(
                f"lost a worker at step {progress.step} "
                f"({type(error).__name__}); restart them all to resume"
            ) from None
        supervisor.wants_report(progress.step + 1)
        supervisor.report(progress.step + 1, loss, count, stop)
        if progress.finished:
            return


def _chiefs_figure(cluster: Cluster, figure: float) -> float:
    if cluster.replicas == len(cluster.local_replicas):
        return figure
    figures = cluster.strategy.experimental_distribute_values_from_function(
        lambda _: tf.constant([figure], tf.float64)
    )
    return float(cluster.strategy.gather(figures, axis=0)[0])
