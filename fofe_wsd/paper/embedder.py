"""A context encoder with its vocabulary, and the embeddings that it gives a corpus's instances."""

from collections.abc import Callable
from typing import Self, cast

import keras
import numpy as np

from common.nn.tensors import Tensor
from common.training.devices import dtype_policy
from common.training.folder import VOCABULARY, WEIGHTS, RunFolder
from common.training.weights import assign_weights
from fofe_wsd.paper.backend import compiled, needs_static, with_few_shapes
from fofe_wsd.paper.layout import TextRows
from fofe_wsd.paper.lstm import LstmEncoder
from fofe_wsd.paper.model import ContextEncoder
from fofe_wsd.paper.settings import FofeSettings
from fofe_wsd.paper.stored import run_settings
from wsd_tag.arrays import Arrays, unpack_lines
from wsd_tag.fofe.rows import TargetRows
from wsd_tag.instances import Instances
from wsd_tag.vocabulary import Vocabulary

ENCODERS: dict[str, type[ContextEncoder]] = {"fofe": ContextEncoder, "lstm": LstmEncoder}
_BATCH_ROWS = 256


class Embedder:
    """Without `vectors` [vocabulary, embedding_size], the word embeddings start at random."""

    def __init__(
        self,
        settings: FofeSettings,
        vocabulary: Vocabulary,
        vectors: np.ndarray | None,
        policy: str,
        blank: bool = False,
    ) -> None:
        self.settings = settings
        self.vocabulary = vocabulary
        encoder_class = ENCODERS[settings.encoder]
        self.encoder = encoder_class(settings, len(vocabulary), blank, dtype=policy, name="encoder")
        self.encoder.build(None)
        if vectors is not None:
            # Stored vectors have 16 bits, which Keras widens much faster than NumPy does.
            self.encoder.embedding.table.assign(keras.ops.cast(vectors, "float32"))
        self._compiled: Callable[..., Tensor] | None = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = run_settings(folder)
        weights = folder.best_weights()
        required = ["vectors"] if settings.freeze_embeddings else []
        arrays = folder.read_arrays(VOCABULARY, *required)
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        policy = dtype_policy(precision)
        embedder = cls(settings, vocabulary, arrays.get("vectors"), policy, blank=True)
        assign_weights(embedder.encoder, weights, folder.file(WEIGHTS))
        return embedder

    def embed(self, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        """The float32 embeddings [chosen, context_size] of the instances `chosen`, which ascend."""
        embeddings = np.empty((len(chosen), self.settings.context_size), np.float32)
        target_rows = TargetRows(instances, chosen, self.settings.window)
        for members, rows in target_rows.batches(_BATCH_ROWS):
            batch = self._batch(rows)
            if self._compiled is None:
                self._compiled = compiled(self._in_float32, batch)
            embeddings[members] = np.asarray(self._compiled(batch))[: len(members)]
        return embeddings

    def _batch(self, rows: Arrays) -> Arrays:
        text_rows = cast(TextRows, with_few_shapes(rows))
        inputs = self.encoder.inputs(text_rows, self.settings.window, needs_static())
        return {name: np.asarray(array) for name, array in inputs.items()}

    def _in_float32(self, batch: TextRows) -> Tensor:
        return keras.ops.cast(self.encoder(batch), "float32")
