"""The transformer, in 8 bits on CTranslate2."""

import ctypes
import itertools
import os
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from wsd_tag.balanced.pieces import Cutter, Pieces

_BATCH_PIECES = 1024  # more would leave the processor's cache
_MOST_THREADS = 8
_encoders: weakref.WeakSet[Encoder] = weakref.WeakSet()


class Encoder:
    """`files` are CTranslate2's, by name. Threads may share one, and each process opens its own."""

    def __init__(self, files: Mapping[str, bytes], cutter: Cutter, width: int) -> None:
        self._files = dict(files)
        self._cutter = cutter
        self._width = width
        self._threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
        self._opening = threading.Lock()
        self._runtime: Any = None
        _encoders.add(self)

    def token_states(self, pieces: Pieces) -> np.ndarray:
        """[tokens, width]: the top layer's state at each token's first piece."""
        runtime = self._opened()
        states = np.empty((len(pieces.ids), self._width), np.float32)
        ends = [self._cutter.start], [self._cutter.end]

        def encode(segments: list[slice]) -> None:
            rows = [ends[0] + pieces.ids[segment].tolist() + ends[1] for segment in segments]
            outputs = np.asarray(runtime.forward_batch(rows).last_hidden_state)
            for segment, output in zip(segments, outputs, strict=True):
                states[segment] = output[1 : 1 + segment.stop - segment.start]

        batches = _batches(pieces.segment_bounds)
        if len(batches) == 1:
            encode(*batches)
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(encode, batches))
        return states[pieces.token_bounds[:-1]]

    def _opened(self) -> Any:
        with self._opening:
            if self._runtime is None:
                import ctranslate2

                # A batch has one thread. That wastes none on waiting when the cores are busy.
                self._runtime = ctranslate2.Encoder(
                    "balanced", files=self._files, inter_threads=self._threads, intra_threads=1
                )
            return self._runtime

    def _abandon_runtime(self) -> None:
        """In a forked child its threads are gone: using it would hang, and so would deleting it."""
        if self._runtime is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._runtime))
        self._runtime = None
        self._opening = threading.Lock()


def _batches(segment_bounds: np.ndarray) -> list[list[slice]]:
    """Segments of about one length, as a batch is padded to its longest."""
    segments = itertools.starmap(slice, itertools.pairwise(segment_bounds.tolist()))
    batches: list[list[slice]] = []
    for segment in sorted(segments, key=lambda own: own.stop - own.start):
        if not batches or (len(batches[-1]) + 1) * (segment.stop - segment.start) > _BATCH_PIECES:
            batches.append([])
        batches[-1].append(segment)
    return batches


def _after_fork() -> None:
    for encoder in _encoders:
        encoder._abandon_runtime()


if hasattr(os, "register_at_fork"):  # Windows doesn't fork
    os.register_at_fork(after_in_child=_after_fork)
