"""The training loop on TensorFlow, for every model. `Supervisor` does all but its steps."""

import contextlib
import functools
from collections.abc import Iterator

import tensorflow as tf

from common.training import devices
from common.training.checkpoints import Checkpoints
from common.training.devices import Cluster
from common.training.feed import distributed_batches
from common.training.folder import RunFolder
from common.training.job import Job
from common.training.profiler import Profiler
from common.training.progress import Progress
from common.training.schedule import rate_scale, total_steps
from common.training.settings import TrainingSettings
from common.training.step import TrainingStep
from common.training.supervisor import Supervisor
from wsd_tag.errors import WsdError


def train(job: Job, settings: TrainingSettings, cluster: Cluster, folder: RunFolder) -> Progress:
    """Trains, or resumes, to the end. The model is left with its best weights."""
    devices.announce(cluster)
    _require_steps_to_profile(settings, total_steps(settings, job.steps_per_epoch))
    training_step = TrainingStep(job.model, job.batch_size, settings, cluster)
    checkpoints = Checkpoints(folder, job.model, training_step.optimizer)
    progress = checkpoints.restore()
    chiefs_figure = functools.partial(_chiefs_figure, cluster)
    supervisor = Supervisor(job, settings, folder, progress, checkpoints.save, chiefs_figure)
    folder.write_fixed_files(job.fixed_files())
    if not progress.finished:
        with supervisor.running():
            _take_steps(job, settings, cluster, folder, training_step, supervisor)
    supervisor.restore_best_weights()
    return progress


def _take_steps(
    job: Job,
    settings: TrainingSettings,
    cluster: Cluster,
    folder: RunFolder,
    training_step: TrainingStep,
    supervisor: Supervisor,
) -> None:
    """Waits for the device only when the supervisor wants a report, or workers must agree."""
    step, total = supervisor.progress.step, supervisor.total
    batches = distributed_batches(job, range(step, total), cluster)
    with contextlib.closing(Profiler(settings.profiled_steps, folder)) as profiler:
        while not supervisor.progress.finished:
            end = min(step + cluster.steps_per_call, supervisor.next_summary)
            end = min(end, profiler.next_change(step) or end)
            scales = [rate_scale(own, total, settings) for own in range(step, end)]
            with _failures_explained(job, cluster, folder, step), profiler.traced(step):
                training_step(batches, step, scales, supervisor.signalled)
            step = end
            if step not in settings.profiled_steps:
                profiler.close()

            if supervisor.wants_report(step) or cluster.has_other_workers:
                with _failures_explained(job, cluster, folder, step):
                    sums = training_step.take_sums()
                # Workers stop together, once a step has carried one's signal to the others.
                stop = sums.stop if cluster.has_other_workers else supervisor.signalled
                supervisor.report(step, sums.loss, sums.examples, stop)


@contextlib.contextmanager
def _failures_explained(job: Job, cluster: Cluster, folder: RunFolder, step: int) -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError:
        raise WsdError(f"--batch_size={job.batch_size}: out of memory") from None
    except tf.errors.OpError as error:
        if not cluster.has_other_workers:
            raise
        raise WsdError(
            f"{folder.path}: lost a worker at step {step} ({type(error).__name__}); "
            "restart them all to resume"
        ) from None


def _chiefs_figure(cluster: Cluster, figure: float) -> float:
    """Every worker calls this with its own figure."""
    if not cluster.has_other_workers:
        return figure
    figures = cluster.strategy.experimental_distribute_values_from_function(
        lambda _: tf.constant([figure], tf.float64)
    )
    return float(cluster.strategy.gather(figures, axis=0)[0])


def _require_steps_to_profile(settings: TrainingSettings, total: int) -> None:
    if settings.profiled_steps and settings.profiled_steps.start >= total:
        raise WsdError(f"--profile_steps={settings.profile_steps}: the run has only {total} steps")
