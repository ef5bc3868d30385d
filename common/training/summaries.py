"""What a run writes for TensorBoard."""

from collections.abc import Mapping

import tensorflow as tf
from tensorboard.plugins.hparams import summary_v2 as hparams

from common.training.folder import RunFolder
from wsd_tag.folder import MANIFEST, file_errors


class Summaries:
    """Writes under the folder's tensorboard/, starting with the run's settings."""

    def __init__(self, folder: RunFolder) -> None:
        self._path = folder.file("tensorboard")
        self._writer = tf.summary.create_noop_writer()
        if folder.writable:
            settings = folder.read_json(MANIFEST)["settings"]
            plain = {
                k: ",".join(map(str, v)) if isinstance(v, list) else v for k, v in settings.items()
            }
            with file_errors(self._path):
                self._writer = tf.summary.create_file_writer(self._path)
                with self._writer.as_default():
                    hparams.hparams(plain)

    def write(self, group: str, values: Mapping[str, float], step: int) -> None:
        with file_errors(self._path), self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value)
            self._writer.flush()
