"""Context embeddings for the targets of a labelled corpus."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import tensorflow as tf

from common.arrays import Arrays, unpack_lines
from common.lexicon.vocabulary import Instances, Vocabulary
from common.training.devices import dtype_policy
from common.training.folder import VOCABULARY, WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from fofe_wsd.lstm import LstmEncoder
from fofe_wsd.model import ContextEncoder
from fofe_wsd.settings import FofeSettings

MODEL = "fofe"
_BLOCK, _ROW_TARGETS, _ROWS = 32, 8, 256


class Embedder:
    def __init__(
        self,
        settings: FofeSettings,
        vocabulary: Vocabulary,
        vectors: np.ndarray | None,
        policy: str,
    ) -> None:
        """Without `vectors`, which has a row for each word, the embeddings start at random."""
        self.settings, self.vocabulary = settings, vocabulary
        kind = LstmEncoder if settings.encoder == "lstm" else ContextEncoder
        self.encoder = kind(settings, len(vocabulary), dtype=policy, name="encoder")
        self.encoder.build(None)
        if vectors is not None:
            self.encoder.embedding.table.assign(vectors.astype(np.float32))
        self._function: Any = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = FofeSettings.from_values(folder.manifest(MODEL)["settings"])
        weights, arrays = folder.read_arrays(WEIGHTS), folder.read_arrays(VOCABULARY)
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        embedder = cls(settings, vocabulary, arrays.get("vectors"), dtype_policy(precision))
        assign_weights(embedder.encoder.trainable_variables, weights, folder.file(WEIGHTS))
        return embedder

    def embed(self, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        """The float32 embeddings [chosen, context_size] of the instances `chosen`, which ascend."""
        embeddings = np.empty((len(chosen), self.settings.context_size), np.float32)
        done = 0
        for batch in map(self.encoder.inputs, _batches(instances, chosen, self.settings.window)):
            if self._function is None:
                self._function = traced(lambda b: tf.cast(self.encoder(b), tf.float32), batch)
            part = self._function(batch).numpy()
            embeddings[done : done + len(part)] = part
            done += len(part)
        return embeddings


def _batches(instances: Instances, chosen: np.ndarray, window: int) -> Iterator[Arrays]:
    """Targets that lie close together share a row, and so its embedding look-ups."""
    if not len(chosen):
        return
    first, last = instances.first[chosen], instances.last[chosen]
    numbers = np.arange(len(chosen))
    block_starts = np.maximum.accumulate(numbers * (np.diff(first // _BLOCK, prepend=-1) != 0))
    column = (numbers - block_starts) % _ROW_TARGETS
    row = np.cumsum(column == 0) - 1
    sentences = np.zeros(len(instances.tokens), np.int32)
    sentences[instances.start] = 1
    sentences[instances.end[instances.end < len(sentences)]] = 1
    sentences = np.cumsum(sentences, dtype=np.int32)

    for part in np.split(numbers, np.flatnonzero((column == 0) & (row % _ROWS == 0))[1:]):
        own_row = row[part] % _ROWS
        origins = first[part][column[part] == 0] // _BLOCK * _BLOCK - window
        spans = np.zeros((2, len(origins), _ROW_TARGETS), np.int32)
        spans[:, own_row, column[part]] = np.stack([first[part], last[part]]) - origins[own_row]
        positions = origins[:, None] + np.arange(spans.max() + window + 1)
        inside = (positions >= 0) & (positions < len(sentences))
        yield {
            "tokens": instances.tokens.take(positions, mode="clip"),
            "sentences": sentences.take(positions, mode="clip") * inside,
            "first": spans[0],
            "last": spans[1],
            "chosen": (own_row * _ROW_TARGETS + column[part]).astype(np.int32),
        }
