"""All of training but its steps: summaries, evaluations, the best weights, saving and stopping.

Nothing here depends on how steps are taken, or on Keras's backend. Whatever takes them does this:

    with supervisor.running():
        while not supervisor.progress.finished:
            ...  # Take a step, and add up its loss and examples on the device.
            if supervisor.wants_report(step):
                supervisor.report(step, loss, examples, stop=supervisor.signalled)
    supervisor.restore_best_weights()
"""

import contextlib
import dataclasses
import logging
import math
import signal
import time
from collections.abc import Callable, Iterator

from keras import ops
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from common.training.folder import WEIGHTS, RunFolder
from common.training.job import Job
from common.training.progress import Progress
from common.training.schedule import total_steps
from common.training.settings import TrainingSettings
from common.training.signals import StoppedError, caught_signals
from common.training.summaries import Summaries
from common.training.weights import assign_weights, saved_arrays
from wsd_tag.errors import WsdError

log = logging.getLogger(__name__)
SUMMARY_STEPS = 50


@dataclasses.dataclass
class _Sums:
    """Over the steps since the last summary."""

    loss: float = 0.0
    examples: float = 0.0
    seconds: float = 0.0


class Supervisor:
    """Keeps `progress` up to date, and calls `save` with it whenever a checkpoint is due.

    Workers on unlike machines may score a hair apart, but must stop together. So where there are
    several, `chiefs_figure` takes this worker's development figure and returns the chief's.
    """

    def __init__(
        self,
        job: Job,
        settings: TrainingSettings,
        folder: RunFolder,
        progress: Progress,
        save: Callable[[Progress], None],
        chiefs_figure: Callable[[float], float] = float,
    ) -> None:
        self.progress = progress
        self.total = total_steps(settings, job.steps_per_epoch)
        self._job = job
        self._settings = settings
        self._folder = folder
        self._save_checkpoint = save
        self._chiefs_figure = chiefs_figure
        self._evaluation_steps = settings.eval_steps or job.steps_per_epoch
        self._recent = _Sums()
        self._signals: list[int] = []
        self._saved_at = time.monotonic()
        self._reported_at = time.monotonic()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Catches signals, and holds the summaries and the progress bar open."""
        if self.progress.step:
            log.info("resuming at step %d of %d", self.progress.step, self.total)
        # Only the chief has a bar, and None leaves it out where there is no terminal.
        hidden = None if self._folder.writable else True
        with (
            caught_signals() as self._signals,
            logging_redirect_tqdm([logging.getLogger("common")]),
            contextlib.closing(Summaries(self._folder)) as self._summaries,
            tqdm(
                initial=self.progress.step, total=self.total, unit="step", disable=hidden
            ) as self._bar,
        ):
            if self.total == 0:
                self._evaluate()
            self._reported_at = time.monotonic()
            yield

    @property
    def signalled(self) -> bool:
        """Whether this process has been asked to stop."""
        return bool(self._signals)

    @property
    def next_summary(self) -> int:
        """The step at which a report is due at the latest. It is the same on every worker."""
        step = self.progress.step
        return min(
            _next_multiple(step, SUMMARY_STEPS),
            _next_multiple(step, self._evaluation_steps),
            self.total,
        )

    def wants_report(self, step: int) -> bool:
        """Call it whenever steps have been taken, with their number since the run began."""
        self._bar.update(step - self._bar.n)
        return step == self.next_summary or self.signalled or self._is_checkpoint_due()

    def report(self, step: int, loss: float, examples: float, stop: bool) -> None:
        """Takes the sums over the steps since the last report, and does whatever is due.

        The model's variables must be those after `step` steps. With `stop`, this saves and raises
        `StoppedError`, unless the run has just finished.
        """
        is_summary_due = step == self.next_summary
        self.progress.step = step
        self.progress.examples += examples
        if not math.isfinite(loss):
            raise self._divergence(f"the loss is {loss}")
        self._recent.loss += loss
        self._recent.examples += examples
        self._recent.seconds += time.monotonic() - self._reported_at

        if is_summary_due:
            self._summarise()
        if step % self._evaluation_steps == 0 or step == self.total:
            self._evaluate()
        elif stop or self._is_checkpoint_due():
            self._require_finite_weights()
            self._save()
        if stop and not self.progress.finished:
            raise StoppedError(
                f"{self._folder.path}: stopped and saved at step {step}; the same command resumes",
                self._signals[0] if self._signals else signal.SIGTERM,
            )
        self._reported_at = time.monotonic()

    def restore_best_weights(self) -> None:
        """Gives them to the chief's model. Other workers have no more use for theirs."""
        if self._folder.writable:
            arrays = self._folder.read_arrays(WEIGHTS)
            assign_weights(self._job.kept_model, arrays, self._folder.file(WEIGHTS))

    def _summarise(self) -> None:
        figures = {
            "loss": self._recent.loss / max(self._recent.examples, 1),
            "examples_per_second": self._recent.examples / self._recent.seconds,
        }
        self._summaries.write("train", figures, self.progress.step)
        self._bar.set_postfix(figures, refresh=False)
        self._recent = _Sums()

    def _evaluate(self) -> None:
        """Scores the model, keeps it if it is the best so far, and saves a checkpoint."""
        progress = self.progress
        self._require_finite_weights()
        figures = self._job.evaluate()
        self._summaries.write("dev", figures, progress.step)
        monitor = self._settings.monitor
        if monitor != "none":
            figures[monitor] = self._chiefs_figure(figures[monitor])

        if _is_better(figures, progress.best, monitor):
            self._folder.write_arrays(WEIGHTS, saved_arrays(self._job.kept_model))
            progress.best = figures
            progress.best_step = progress.step
            progress.stale = 0
        else:
            progress.stale += 1
        progress.finished = progress.step == self.total or progress.stale >= self._settings.patience
        self._save()
        shown = _shown(figures)
        log.info("step %d/%d, %.0f s, dev: %s", progress.step, self.total, progress.seconds, shown)

    def _is_checkpoint_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._settings.checkpoint_seconds

    def _save(self) -> None:
        began = time.monotonic()
        self.progress.seconds += began - self._saved_at
        self._save_checkpoint(self.progress)
        self._saved_at = time.monotonic()
        self.progress.seconds += self._saved_at - began

    def _require_finite_weights(self) -> None:
        """A step's loss comes before its update, so a finite loss doesn't vouch for the weights."""
        for variable in self._job.model.trainable_variables:
            if not math.isfinite(float(ops.sum(variable.value))):
                raise self._divergence(f"{variable.path} is not finite")

    def _divergence(self, fault: str) -> WsdError:
        return WsdError(
            f"{self._folder.path}: {fault} at step {self.progress.step}; the last checkpoint and "
            "the best model are as they were. Try a lower --learning_rate in a new folder"
        )


def _next_multiple(number: int, divisor: int) -> int:
    """The least multiple of `divisor` that is above `number`."""
    return number - number % divisor + divisor


def _is_better(figures: dict[str, float], best: dict[str, float], monitor: str) -> bool:
    if monitor == "none" or not best:
        return True
    if monitor == "loss":
        return figures["loss"] < best["loss"]
    return figures["f1"] > best["f1"]


def _shown(figures: dict[str, float]) -> str:
    parts = []
    for name, value in figures.items():
        decimals = 3 if "loss" in name else 1
        parts.append(f"{name} {value:.{decimals}f}")
    return "  ".join(parts)
