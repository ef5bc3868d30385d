"""Traces some steps for TensorBoard's profiler."""

import contextlib
import logging

import tensorflow as tf

from common.training.folder import RunFolder
from common.training.summaries import TENSORBOARD
from wsd_tag.folder import file_errors

log = logging.getLogger(__name__)


class Profiler:
    """Traces `steps`, which count from 0, in the process that writes to the folder."""

    def __init__(self, steps: range, folder: RunFolder) -> None:
        self._steps = steps
        self._folder = folder
        self._path = folder.file(TENSORBOARD)
        self._is_tracing = False

    def next_change(self, step: int) -> int | None:
        """The first step after `step` at which tracing starts or ends."""
        for edge in (self._steps.start, self._steps.stop):
            if edge > step:
                return edge
        return None

    def traced(self, step: int) -> contextlib.AbstractContextManager[object]:
        """Enter it for each call that takes steps, with the first of them."""
        if step not in self._steps:
            self.close()
        elif self._folder.writable and not self._is_tracing:
            with file_errors(self._path):
                tf.profiler.experimental.start(self._path)
            self._is_tracing = True
        # With `_r`, the profiler takes what happens inside for one step.
        return tf.profiler.experimental.Trace("train", step_num=step + 1, _r=1)

    def close(self) -> None:
        """Writes the trace, if one is being taken."""
        if self._is_tracing:
            self._is_tracing = False
            tf.test.experimental.sync_devices()
            with file_errors(self._path):
                tf.profiler.experimental.stop()
            log.info("wrote a trace for the profiler to %s", self._path)
