"""Runs an encoder's frozen layers, and keeps their output on disk where it will be wanted again."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import NotRequired, cast

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from common.files import fingerprint, staged
from common.nn.tensors import Tensor
from common.resources import store
from common.training.step import traced
from hcan.accurate.packer import Packer
from hcan.accurate.rows import PackedRows, PieceBatch
from hcan.accurate.transformer import FrozenLayers
from wsd_tag.arrays import Arrays, load_arrays, save_arrays
from wsd_tag.errors import WsdError

_BATCH_PIECES = 2048


class EncodedBatch(PieceBatch):
    """Rows with the frozen layers' output, in float16. A state has d features."""

    states: NotRequired[Tensor]  # [R × L, d], of the top frozen layer
    tapped: Tensor  # [S, d], each span's mean state at the tapped layer


class FrozenEncoder:
    """The lowest `layers` of `encoder`, over rows of `length` pieces. `tap` is the tapped layer.

    With a `cache_key` that names the encoder, each batch's `outputs` are computed only once. So an
    interrupted stage resumes, and runs with other heads share it.
    """

    def __init__(
        self,
        encoder: Arrays,
        layers: int,
        tap: int,
        length: int,
        policy: str,
        cache_key: str = "",
        outputs: Sequence[str] = ("states", "tapped"),
    ) -> None:
        self.packer = Packer(encoder["tokenizer"], length)
        self._layers = FrozenLayers(encoder, layers, tap, dtype=policy)
        self._outputs = outputs
        self._longest_segment = len(encoder["positions"])
        self._graph: Callable[[Arrays], dict[str, Tensor]] | None = None
        self._cache = None
        if cache_key:
            # The key names the encoder's files, but a run folder's positions may differ from those
            # that we would compute from these files.
            positions = hashlib.sha256(encoder["positions"].tobytes()).hexdigest()
            name = fingerprint([cache_key, positions, layers, tap, length, policy])
            self._cache = store.data_dir() / "encoded" / name

    def batches(
        self, rows: PackedRows, label: str = ""
    ) -> Iterator[tuple[np.ndarray, EncodedBatch]]:
        """Yields each batch of `rows` after its spans' numbers. A `label` shows a progress bar."""
        if rows.positions.max(initial=0) >= self._longest_segment:
            raise WsdError(
                f"the encoder reads at most {self._longest_segment} pieces at a time, "
                f"and a row has {self.packer.length}"
            )
        rows_per_batch = max(1, _BATCH_PIECES // self.packer.length)
        starts = range(0, len(rows), rows_per_batch)
        for start in tqdm(starts, label, disable=None if label else True):
            stop = min(start + rows_per_batch, len(rows))
            numbers, batch = rows.batch(np.arange(start, stop))
            outputs = self._cached_or_run(cast(Arrays, batch))
            yield numbers, cast(EncodedBatch, {**batch, **outputs})

    def _cached_or_run(self, batch: Arrays) -> Arrays:
        if self._cache is None:
            return self._run(batch)
        content = b"".join(array.tobytes() for array in batch.values())
        path = self._cache / f"{hashlib.sha256(content).hexdigest()[:24]}.npz"
        if path.exists():
            return load_arrays(path, path)
        outputs = self._run(batch)
        with staged(path) as draft:
            save_arrays(outputs, draft)
        return outputs

    def _run(self, batch: Arrays) -> Arrays:
        if self._graph is None:
            self._graph = traced(self._wanted_outputs, batch)
        return {name: tensor.numpy() for name, tensor in self._graph(batch).items()}

    def _wanted_outputs(self, batch: PieceBatch) -> dict[str, Tensor]:
        outputs = self._layers(batch)
        return {name: tf.cast(outputs[name], tf.float16) for name in self._outputs}
