"""Runs an encoder's frozen layers, and keeps their output on disk where it will be wanted again."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from common.files import fingerprint, staged
from common.resources import store
from common.training.step import traced
from hcan.accurate.rows import Packer, Rows
from hcan.accurate.transformer import FrozenLayers
from wsd_tag.arrays import Arrays, load_arrays, save_arrays
from wsd_tag.errors import WsdError

_PIECES = 2048  # in a batch


class Frozen:
    """With a `cache_key` that names the encoder, each batch's output is computed only once, so an
    interrupted stage resumes, and runs with other heads share it.
    """

    outputs: tuple[str, ...] = ("states", "tapped")

    def __init__(
        self, encoder: Arrays, layers: int, tap: int, length: int, policy: str, cache_key: str = ""
    ) -> None:
        self.packer = Packer(encoder["tokenizer"], length)
        self.layers = FrozenLayers(encoder, layers, tap, dtype=policy)
        # The key names the encoder's files, and the positions are computed from them.
        positions = hashlib.sha256(encoder["positions"].tobytes()).hexdigest()
        name = fingerprint([cache_key, positions, layers, tap, length, policy])
        self._longest_passage = len(encoder["positions"])
        self.cache = store.data_dir() / "encoded" / name if cache_key else None
        self._function: Any = None

    def batches(self, rows: Rows, label: str = "") -> Iterator[tuple[np.ndarray, Arrays]]:
        """Yields span numbers, and their rows' batch with `outputs` in float16."""
        if rows.positions.max(initial=0) >= self._longest_passage:
            raise WsdError(
                f"the encoder reads at most {self._longest_passage} pieces at a time, "
                f"and a row has {self.packer.length}"
            )
        step = max(1, _PIECES // self.packer.length)
        for start in tqdm(range(0, len(rows), step), label, disable=None if label else True):
            spans, batch = rows.batch(np.arange(start, min(start + step, len(rows))))
            yield spans, batch | self._cached(batch)

    def _cached(self, batch: Arrays) -> Arrays:
        if not self.cache:
            return self._run(batch)
        content = hashlib.sha256(b"".join(array.tobytes() for array in batch.values()))
        path = self.cache / f"{content.hexdigest()[:24]}.npz"
        if path.exists():
            return load_arrays(path, path)
        outputs = self._run(batch)
        with staged(path) as draft:
            save_arrays(outputs, draft)
        return outputs

    def _run(self, batch: Arrays) -> Arrays:
        if self._function is None:
            self._function = traced(
                lambda b: {
                    k: tf.cast(v, tf.float16)
                    for k, v in self.layers(b).items()
                    if k in self.outputs
                },
                batch,
            )
        return {name: value.numpy() for name, value in self._function(batch).items()}
