"""Context embeddings for the targets of a labelled corpus."""

from typing import Any, Self

import numpy as np
import tensorflow as tf

from common.training.devices import dtype_policy
from common.training.folder import VOCABULARY, WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from fofe_wsd.paper.lstm import LstmEncoder
from fofe_wsd.paper.model import ContextEncoder
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.arrays import unpack_lines
from wsd_tag.fofe.rows import TargetRows
from wsd_tag.instances import Instances
from wsd_tag.vocabulary import Vocabulary

MODEL = "fofe"
_ROWS = 256  # in a batch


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
        frozen = ["vectors"] if settings.freeze_embeddings else []
        weights, arrays = folder.best_weights(), folder.read_arrays(VOCABULARY, *frozen)
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        embedder = cls(settings, vocabulary, arrays.get("vectors"), dtype_policy(precision))
        assign_weights(embedder.encoder, weights, folder.file(WEIGHTS))
        return embedder

    def embed(self, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        """The float32 embeddings [chosen, context_size] of the instances `chosen`, which ascend."""
        embeddings = np.empty((len(chosen), self.settings.context_size), np.float32)
        for members, rows in TargetRows(instances, chosen, self.settings.window).batches(_ROWS):
            batch = self.encoder.inputs(rows)
            if self._function is None:
                self._function = traced(lambda b: tf.cast(self.encoder(b), tf.float32), batch)
            embeddings[members] = self._function(batch).numpy()
        return embeddings
