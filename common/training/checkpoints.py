"""Checkpoints: the weights, Adam's moments and the loop's progress, committed by one rename."""

import contextlib
import dataclasses
import glob
import logging
import os
import re
import tempfile
from collections.abc import Iterator

import keras
import tensorflow as tf

from common.training.folder import CHECKPOINTS, WEIGHTS, RunFolder
from common.training.optimizer import RowAdam
from common.training.progress import Progress
from common.training.weights import saved_variables
from wsd_tag.errors import WsdError
from wsd_tag.folder import file_errors

log = logging.getLogger(__name__)
LATEST = f"{CHECKPOINTS}/latest.json"
BATCHES_VERSION = 2  # Raise it when a change gives any step another batch than it had.
# What TensorFlow writes for a checkpoint, with the names that it uses on the way.
_PART = re.compile(
    r"(?P<checkpoint>step-\d+)(?:_temp|\.(?:index|data-\d{5}-of-\d{5})(?:\.tempstate\d+)?)"
)
_Reader = tf.compat.v1.train.NewCheckpointReader  # `load_checkpoint` fails on some file systems


class Checkpoints:
    def __init__(self, folder: RunFolder, model: keras.Model, optimizer: RowAdam) -> None:
        self._folder = folder
        self._trained = {"weights": optimizer.variables, "moments": optimizer.moments}
        self._untrained = {
            path: variable.value
            for path, variable in saved_variables(model).items()
            if not variable.trainable
        }
        self._state = tf.train.Checkpoint(**self._trained, untrained=self._untrained)
        self._saved = ""  # the name of the checkpoint that the folder holds

    def restore(self) -> Progress:
        """Gives the model and the optimiser their latest state, if there is training left."""
        if not self._folder.has(LATEST):
            return Progress()
        progress = _stored_progress(self._folder)
        self._saved = progress.checkpoint
        if self._folder.writable:
            self._remove_others()  # which a killed process may have left
        if progress.finished:
            return progress
        self._read(progress.checkpoint)
        if self._folder.read_json(LATEST).get("batches_version") != BATCHES_VERSION:
            log.warning(
                "%s: another version began this run. It goes on from its weights, optimiser "
                "state and step, but its later batches differ from that version's.",
                self._folder.path,
            )
        return progress

    def save(self, progress: Progress) -> None:
        """The last checkpoint goes only once this one is whole."""
        if not self._folder.writable:
            return
        name = progress.checkpoint
        try:
            if not progress.finished and name != self._saved:
                path = self._folder.file(f"{CHECKPOINTS}/{name}")
                with file_errors(path):
                    self._state.write(path)
            stored = dataclasses.asdict(progress) | {"batches_version": BATCHES_VERSION}
            self._folder.write_json(LATEST, stored)
            self._saved = name
        finally:
            self._remove_others()

    def _read(self, name: str) -> None:
        with _readable(self._folder, name) as prefix:
            keys = _Reader(prefix).get_variable_to_shape_map()
            has_untrained = any(key.startswith("untrained/") for key in keys)  # format 1 has none
            state = self._state if has_untrained else tf.train.Checkpoint(**self._trained)
            state.read(prefix).assert_existing_objects_matched()

    def _remove_others(self) -> None:
        for part, checkpoint in _parts(self._folder).items():
            if checkpoint != self._saved:
                self._folder.remove(part)


def require_resumable(folder: RunFolder) -> None:
    """Reads all that resuming will need, so that damage shows before the model is made."""
    folder.require_whole_arrays()
    if not folder.has(LATEST):
        return
    progress = _stored_progress(folder)
    if progress.best_step >= 0:
        folder.read_arrays(WEIGHTS)
    if not progress.finished:
        with _readable(folder, progress.checkpoint) as prefix:
            reader = _Reader(prefix)
            for name in reader.get_variable_to_shape_map():
                reader.get_tensor(name)


def _stored_progress(folder: RunFolder) -> Progress:
    stored = folder.read_json(LATEST, step=int, best_step=int, stale=int, best=dict, finished=bool)
    fields = {field.name for field in dataclasses.fields(Progress)}
    return Progress(**{name: value for name, value in stored.items() if name in fields})


def _parts(folder: RunFolder) -> dict[str, str]:
    """Each file of a checkpoint in `folder`, and that checkpoint's name."""
    parts = {}
    for name in folder.names(CHECKPOINTS):
        if match := _PART.fullmatch(name):
            parts[f"{CHECKPOINTS}/{name}"] = match["checkpoint"]
    return parts


@contextlib.contextmanager
def _readable(folder: RunFolder, name: str) -> Iterator[str]:
    """Yields a prefix at which TensorFlow finds the checkpoint, and reports damage as one line.

    Its reader takes a path both as a pattern and literally, so no escaping can serve. A checkpoint
    whose path looks like a pattern is read through links in a temporary folder.
    """
    prefix = folder.file(f"{CHECKPOINTS}/{name}")
    looks_like_a_pattern = glob.has_magic(prefix) or "\\" in prefix.replace(os.sep, "/")
    try:
        if not looks_like_a_pattern:
            yield prefix
            return
        with tempfile.TemporaryDirectory() as scratch:
            for part, checkpoint in _parts(folder).items():
                if checkpoint == name and not part.endswith("_temp"):
                    _link_or_copy(folder, part, os.path.join(scratch, os.path.basename(part)))
            yield os.path.join(scratch, name)
    except tf.errors.OpError, AssertionError, IndexError, RuntimeError, ValueError:
        raise WsdError(
            f"{prefix}: the checkpoint is damaged, missing or another model's; "
            "restore it, or use a new folder"
        ) from None


def _link_or_copy(folder: RunFolder, name: str, target: str) -> None:
    if folder.is_local and os.name == "posix":
        os.symlink(os.path.realpath(folder.file(name)), target)
    else:
        tf.io.gfile.copy(folder.file(name), target)
