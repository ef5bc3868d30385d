"""What a run writes for TensorBoard."""

import contextlib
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
_LONGEST_QUEUE = 1_000_000  # of events; so long that only time makes the writer flush


class Summaries:
    """Writes under the folder's tensorboard/, starting with the run's settings."""

    def __init__(self, folder: RunFolder) -> None:
        self._path = folder.file(TENSORBOARD)
        self._is_local = folder.is_local
        self._writer = tf.summary.create_noop_writer()
        if folder.writable:
            settings = folder.read_json(MANIFEST)["settings"]
            with file_errors(self._path):
                self._writer = tf.summary.create_file_writer(
                    self._path, max_queue=_LONGEST_QUEUE, flush_millis=1000 * REMOTE_FLUSH_SECONDS
                )
                with self._writer.as_default():
                    hparams.hparams({name: _scalar(value) for name, value in settings.items()})

    def write(self, prefix: str, figures: Mapping[str, float], step: int) -> None:
        with file_errors(self._path), self._writer.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(f"{prefix}/{name}", value)
            if self._is_local:
                self._writer.flush()

    def close(self) -> None:
        """Writes what is still queued, if it can. A failure must not hide why the run is ending."""
        with contextlib.suppress(tf.errors.OpError):
            self._writer.close()


def _scalar(value: Any) -> Any:
    """TensorBoard's table of settings takes no lists."""
    return ",".join(map(str, value)) if isinstance(value, list) else value
