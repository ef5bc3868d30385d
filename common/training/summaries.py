"""What a run writes for TensorBoard."""

import contextlib
import time
from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorboard.plugins.hparams import summary_v2 as hparams

from common.training.folder import RunFolder
from wsd_tag.folder import MANIFEST, file_errors

TENSORBOARD = "tensorboard"
# Each flush to cloud storage uploads the whole events file again, and an object there takes only
# one write a second.
REMOTE_FLUSH_SECONDS = 60
_LONGEST_QUEUE = 1_000_000  # of events; so long that the writer never flushes for want of room


class Summaries:
    """Writes under the folder's tensorboard/, starting with the run's settings."""

    def __init__(self, folder: RunFolder) -> None:
        self._path = folder.file(TENSORBOARD)
        self._flush_seconds = 0 if folder.is_local else REMOTE_FLUSH_SECONDS
        self._flushed_at = time.monotonic()
        self._waiting: list[tuple[str, float, int]] = []  # each figure's name, value and step
        self._writer = tf.summary.create_noop_writer()
        if folder.writable:
            settings = folder.read_json(MANIFEST)["settings"]
            with file_errors(self._path):
                self._writer = tf.summary.create_file_writer(self._path, max_queue=_LONGEST_QUEUE)
                with self._writer.as_default():
                    hparams.hparams({name: _scalar(value) for name, value in settings.items()})

    def write(self, prefix: str, figures: Mapping[str, float], step: int) -> None:
        self._waiting += [(f"{prefix}/{name}", value, step) for name, value in figures.items()]
        if time.monotonic() - self._flushed_at >= self._flush_seconds:
            with file_errors(self._path):
                self._flush()

    def close(self) -> None:
        """Writes what is still waiting, if it can. A failure mustn't hide why the run is ending."""
        with contextlib.suppress(tf.errors.OpError):
            self._flush()
            self._writer.close()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        with self._writer.as_default():  # which flushes the file as it ends
            for name, value, step in waiting:
                tf.summary.scalar(name, value, step)
        self._flushed_at = time.monotonic()


def _scalar(value: Any) -> Any:
    """TensorBoard's table of settings takes no lists."""
    return ",".join(map(str, value)) if isinstance(value, list) else value
