"""Checkpoints: the weights, Adam's moments and the loop's progress, committed by one rename."""

import dataclasses
import os

import tensorflow as tf

from common.training.folder import CHECKPOINTS, RunFolder, file_errors, gfile
from common.training.optimizer import RowAdam

LATEST = f"{CHECKPOINTS}/latest.json"


@dataclasses.dataclass
class Progress:
    """Batches are a function of the step, so the step is all that the input needs to resume."""

    step: int = 0
    examples: float = 0.0
    seconds: float = 0.0
    best_step: int = -1
    best: dict[str, float] = dataclasses.field(default_factory=dict)  # development figures
    stale: int = 0  # evaluations since the best
    finished: bool = False


class Checkpoints:
    def __init__(self, folder: RunFolder, optimizer: RowAdam) -> None:
        self._folder = folder
        self._state = tf.train.Checkpoint(weights=optimizer.variables, moments=optimizer.moments)
        self._saved = ""

    def restore(self) -> Progress:
        if not self._folder.has(LATEST):
            return Progress()
        progress = Progress(**self._folder.read_json(LATEST, step=int, best=dict, finished=bool))
        self._saved = _name(progress)
        if not progress.finished:
            with file_errors(self._path(self._saved)):
                self._state.read(self._path(self._saved)).assert_existing_objects_matched()
        return progress

    def save(self, progress: Progress) -> None:
        """The last checkpoint goes only once this one is whole. A finished run keeps none."""
        if not self._folder.writable:
            return
        name = _name(progress)
        try:
            if not progress.finished and name != self._saved:
                with file_errors(self._path(name)):
                    self._state.write(self._path(name))
            self._folder.write_json(LATEST, dataclasses.asdict(progress))
            self._saved = name
        finally:
            self._remove_others()

    def _remove_others(self) -> None:
        with file_errors(self._path("")):
            for path in gfile.glob(self._path("step-*")):
                if os.path.basename(path).partition(".")[0] != self._saved:
                    (gfile.rmtree if gfile.isdir(path) else gfile.remove)(path)

    def _path(self, name: str) -> str:
        return self._folder.file(f"{CHECKPOINTS}/{name}")


def _name(progress: Progress) -> str:
    return "" if progress.finished else f"step-{progress.step}"
