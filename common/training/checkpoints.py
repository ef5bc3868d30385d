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
_PART = re.compile(r"(step-\d+)(?:_temp|\.(?:index|data-\d{5}-of-\d{5})(?:\.tempstate\d+)?)")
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
        self._saved = ""

    def restore(self) -> Progress:
        if not self._folder.has(LATEST):
            return Progress()
        progress = _stored_progress(self._folder)
        self._saved = progress.checkpoint
        if self._folder.writable:
            self._remove_others()  # which a killed process may have left
        if not progress.finished:
            with _readable(self._folder, self._saved) as prefix:
                state, names = self._state, _Reader(prefix).get_variable_to_shape_map()
                if not any(name.startswith("untrained/") for name in names):  # as in format 1
                    state = tf.train.Checkpoint(**self._trained)
                state.read(prefix).assert_existing_objects_matched()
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
    counts = dict.fromkeys(("step", "best_step", "stale"), int)
    stored = folder.read_json(LATEST, **counts, best=dict, finished=bool)
    names = stored.keys() & {field.name for field in dataclasses.fields(Progress)}
    return Progress(**{name: stored[name] for name in names})


def _parts(folder: RunFolder) -> dict[str, str]:
    """Each file of a checkpoint in `folder`, and that checkpoint's name."""
    matches = filter(None, map(_PART.fullmatch, folder.names(CHECKPOINTS)))
    return {f"{CHECKPOINTS}/{match[0]}": match[1] for match in matches}


@contextlib.contextmanager
def _readable(folder: RunFolder, name: str) -> Iterator[str]:
    """Yields a prefix at which TensorFlow finds the checkpoint, and reports damage as one line.

    Its reader takes a path both as a pattern and literally, so no escaping can serve. A checkpoint
    whose path looks like a pattern is read through links in a temporary folder.
    """
    prefix = folder.file(f"{CHECKPOINTS}/{name}")
    try:
        if not glob.has_magic(prefix) and "\\" not in prefix.replace(os.sep, "/"):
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
