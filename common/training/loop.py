"""The training loop, for every model."""

import contextlib
import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from common.training.batching import Share
from common.training.checkpoints import Checkpoints, Progress
from common.training.devices import Cluster
from common.training.folder import WEIGHTS, RunFolder
from common.training.job import Job
from common.training.settings import TrainingSettings
from common.training.step import TrainingStep
from common.training.summaries import Summaries
from common.training.weights import assign_weights, saved_arrays
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError

log = logging.getLogger(__name__)
_SUMMARY_STEPS = 50


class StoppedError(WsdError):
    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.exit_status = 128 + signal_number


def train(job: Job, settings: TrainingSettings, cluster: Cluster, folder: RunFolder) -> Progress:
    """Trains, or resumes, to the end. The model is left with its best weights."""
    loop = _Loop(job, settings, cluster, folder)
    folder.write_fixed_files(job.fixed_files())
    if not loop.progress.finished:
        with _caught_signals() as caught, logging_redirect_tqdm([logging.getLogger("common")]):
            loop.run(caught)
    if cluster.is_chief:
        assign_weights(job.kept_model, folder.read_arrays(WEIGHTS), folder.file(WEIGHTS))
    return loop.progress


def prefetched(job: Job, steps: range, cluster: Cluster) -> Iterator[list[Arrays]]:
    """Yields the local replicas' batches, making the next step's while this one runs."""
    numbers = tf.data.Dataset.range(steps.start, steps.stop)
    shares = [Share(own, cluster.replicas, cluster.xla) for own in cluster.local_replicas]
    datasets = tuple(job.dataset(numbers, share) for share in shares)
    return map(list, tf.data.Dataset.zip(datasets).prefetch(2).as_numpy_iterator())


def rate_scale(step: int, total: int, settings: TrainingSettings) -> float:
    warm = min(1.0, (step + 1) / (settings.warmup_steps + 1))
    return warm * (1 - step / total if settings.schedule == "linear" else 1)


class _Loop:
    def __init__(
        self, job: Job, settings: TrainingSettings, cluster: Cluster, folder: RunFolder
    ) -> None:
        self.job, self.settings, self.cluster, self.folder = job, settings, cluster, folder
        self.step = TrainingStep(job.model, job.batch_size, settings, cluster)
        self.checkpoints = Checkpoints(folder, job.model, self.step.optimizer)
        self.progress = self.checkpoints.restore()
        self.total = settings.epochs * job.steps_per_epoch
        if settings.max_steps >= 0:
            self.total = min(self.total, settings.max_steps)
        self.saved_at = time.monotonic()

    def run(self, caught: list[int]) -> None:
        progress, summaries = self.progress, Summaries(self.folder)
        interval = self.settings.eval_steps or self.job.steps_per_epoch
        if progress.step:
            log.info("resuming at step %d of %d", progress.step, self.total)
        if not self.total:
            self._evaluate(summaries)
        batches = prefetched(self.job, range(progress.step, self.total), self.cluster)
        bar = tqdm(
            batches,
            initial=progress.step,
            total=self.total,
            unit="step",
            disable=None if self.cluster.is_chief else True,
        )
        recent = np.zeros(3)  # loss, examples and seconds since the last summary
        with bar:
            clock = time.monotonic()
            for batch in bar:
                loss, count, stop = self._train_on(batch, bool(caught))
                recent += loss, count, time.monotonic() - clock
                due = progress.step % interval == 0 or progress.step == self.total
                if due or progress.step % _SUMMARY_STEPS == 0:
                    figures = {
                        "loss": recent[0] / recent[1],
                        "examples_per_second": recent[1] / recent[2],
                    }
                    summaries.write("train", figures, progress.step)
                    bar.set_postfix(figures, refresh=False)
                    recent[:] = 0
                if due:
                    self._evaluate(summaries)
                elif stop or time.monotonic() - self.saved_at >= self.settings.checkpoint_seconds:
                    self._require_finite()
                    self._save()
                if progress.finished:
                    return
                if stop:
                    raise StoppedError(
                        f"{self.folder.path}: stopped and saved at step {progress.step}; "
                        "the same command resumes",
                        caught[0] if caught else signal.SIGTERM,
                    )
                clock = time.monotonic()

    def _train_on(self, batch: list[Arrays], stop: bool) -> tuple[float, float, bool]:
        progress = self.progress
        scale = rate_scale(progress.step, self.total, self.settings)
        try:
            loss, count, stop = self.step(batch, progress.step, scale, stop)
        except tf.errors.ResourceExhaustedError:
            raise WsdError(f"--batch_size={self.job.batch_size}: out of memory") from None
        except tf.errors.OpError as error:
            if self.cluster.replicas == len(batch):
                raise
            raise WsdError(
                f"{self.folder.path}: lost a worker at step {progress.step} "
                f"({type(error).__name__}); restart them all to resume"
            ) from None
        progress.step += 1
        progress.examples += count
        if not math.isfinite(loss):
            raise self._diverged(f"the loss is {loss}")
        return loss, count, stop

    def _evaluate(self, summaries: Summaries) -> None:
        progress, monitor = self.progress, self.settings.monitor
        self._require_finite()
        figures = self.job.evaluate()
        summaries.write("dev", figures, progress.step)
        improved = True
        if monitor != "none":
            figures[monitor], sign = self._chiefs(figures[monitor]), 1 if monitor == "f1" else -1
            improved = not progress.best or sign * figures[monitor] > sign * progress.best[monitor]
        progress.stale += 1
        if improved:
            progress.best, progress.best_step, progress.stale = figures, progress.step, 0
            self.folder.write_arrays(WEIGHTS, saved_arrays(self.job.kept_model))
        progress.finished = progress.step == self.total or progress.stale >= self.settings.patience
        self._save()
        shown = "  ".join(
            f"{name} {value:.{3 if 'loss' in name else 1}f}" for name, value in figures.items()
        )
        log.info("step %d/%d, %.0f s, dev: %s", progress.step, self.total, progress.seconds, shown)

    def _chiefs(self, value: float) -> float:
        """Workers on unlike machines may score a hair apart, but must stop together."""
        if self.cluster.replicas == len(self.cluster.local_replicas):
            return value
        strategy = self.cluster.strategy
        values = strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant([value], tf.float64)
        )
        return float(strategy.gather(values, axis=0)[0])

    def _save(self) -> None:
        now = time.monotonic()
        self.progress.seconds += now - self.saved_at
        self.checkpoints.save(self.progress)
        self.saved_at = time.monotonic()
        self.progress.seconds += self.saved_at - now

    def _require_finite(self) -> None:
        for variable in self.job.model.trainable_variables:
            if not np.isfinite(tf.reduce_sum(variable.value)):
                raise self._diverged(f"{variable.path} is not finite")

    def _diverged(self, fault: str) -> WsdError:
        return WsdError(
            f"{self.folder.path}: {fault} at step {self.progress.step}; the last checkpoint and "
            "the best model are as they were. Try a lower --learning_rate in a new folder"
        )


@contextlib.contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Notes the first Ctrl-C or SIGTERM for the loop to act on. A second one acts at once."""
    caught: list[int] = []
    handlers: dict[int, Any] = {}

    def note(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, handlers[number])

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers[int(number)] = signal.signal(number, note) or signal.SIG_DFL
    try:
        yield caught
    finally:
        for signal_number, handler in handlers.items():
            signal.signal(signal_number, handler)
