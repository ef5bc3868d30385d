"""The gloss head. Axes: T instances, N candidate senses, U distinct synsets in a batch."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.dropout import KeyedDropout
from common.nn.packing import MASKS
from common.nn.table import RowTable
from wsd_tag.glosses.system import MASKED


class GlossHead(keras.layers.Layer):
    """A sense's score is the product of the context vector and its synset's vector.

    That vector is a projection of the synset's frozen `features`, plus a free vector that starts
    at zero. A synset that training never shows has only the first, which the others have shaped.

    A batch holds what `Candidates.batch` gives. For the loss it also holds wanted [T, N], the
    right senses or a teacher's probabilities; weights [T]; prior [T], the multiple of the logarithm
    of a sense's rank that is taken off its score; and shift [], a dropout key.
    """

    def __init__(self, features: np.ndarray, size: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(name="head", autocast=False, **kwargs)
        policy = {"dtype": self.dtype_policy}
        self.size = size
        synsets, width = features.shape
        with keras.name_scope(self.name):
            self.features = RowTable(synsets, width, given=True, name="features", **policy)
            self.dropout = KeyedDropout(dropout, seed=100, **policy)
            self.projection = keras.layers.Dense(size, use_bias=False, name="senses", **policy)
            self.free = RowTable(synsets, size, name="free", **policy)
            for layer in (self.features, self.dropout, self.projection, self.free):
                layer.build((None, width))
            # A home among the saved weights for `GlossSystem.calibration`.
            self.calibration = self.add_weight((3,), "ones", trainable=False, name="calibration")
        self.features.table.assign(features)
        self.built = True

    def vectors(self, synsets: Any, noise: Any = None) -> Any:
        """[U, size], scaled so that a product with a context vector is a score."""
        projected = self.projection(self.dropout(self.features(synsets), noise))
        return (projected + self.free(synsets)) * self.size**-0.5

    def call(self, contexts: Any, batch: dict[str, Any], training: bool = False) -> Any:
        """From [T, size] to scores [T, N], without the prior."""
        noise = (batch["synsets"] + batch["shift"]) % MASKS if training else None
        vectors = self.vectors(batch["synsets"], noise)
        products = ops.cast(ops.matmul(contexts, ops.transpose(vectors)), "float32")
        scores = ops.take_along_axis(products, batch["candidates"], axis=1)
        return ops.where(batch["is_sense"], scores, MASKED)


def gloss_loss(scores: Any, batch: dict[str, Any], soft: bool) -> dict[str, Any]:
    """Cross-entropy if `soft`; otherwise the probabilities of an instance's right senses add."""
    ranks = ops.cumsum(ops.ones_like(scores), axis=1)
    log_probabilities = ops.log_softmax(scores - batch["prior"][:, None] * ops.log(ranks))
    wanted = ops.cast(batch["wanted"], "float32")
    if soft:
        losses = -ops.sum(wanted * log_probabilities, axis=1)
    else:
        losses = -ops.logsumexp(log_probabilities + MASKED * (1 - wanted), axis=1)
    return {"loss": ops.sum(losses * batch["weights"]), "count": ops.sum(batch["weights"])}
