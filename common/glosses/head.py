"""The gloss head as it trains. `wsd_tag.glosses.head` has the arithmetic that tagging shares.

Axes: T targets, N candidate senses, U distinct synsets in a batch.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.dropout import MASKS, KeyedDropout
from common.nn.losses import gold_set_loss
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from wsd_tag.arrays import Arrays
from wsd_tag.glosses.head import sense_scores, with_rank_prior


class GlossHead(keras.layers.Layer):
    """A sense's score is the product of the context vector and its synset's vector.

    That vector is a projection of the synset's frozen `features`, plus a free vector that starts
    at zero. A synset that training never shows has only the first, which the others have shaped.

    A batch holds a `CandidateBatch`, and in training also shift [], a dropout key.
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

    def vectors(self, synsets: Tensor, noise: Tensor = None) -> Tensor:
        """[U, size], scaled so that a product with a context vector is a score."""
        features = self.dropout(self.features(synsets), noise)
        vectors = self.projection(features) + self.free(synsets)
        return vectors * self.size**-0.5

    def arrays(self) -> Arrays:
        """What prediction needs of it. It comes down to one vector for each synset."""
        senses = ops.cast(self.vectors(np.arange(self.free.rows)), "float32")
        return {"senses": ops.convert_to_numpy(senses), "calibration": self.calibration.numpy()}

    def call(self, contexts: Tensor, batch: Mapping[str, Tensor], training: bool = False) -> Tensor:
        """From [T, size] to scores [T, N], without the prior."""
        noise = (batch["synsets"] + batch["shift"]) % MASKS if training else None
        return sense_scores(ops, contexts, self.vectors(batch["synsets"], noise), batch)


def gloss_loss(scores: Tensor, batch: Mapping[str, Tensor], soft: bool) -> dict[str, Tensor]:
    """The weighted sum of the targets' losses, and the sum of their weights. `batch` holds:

    wanted: [T, N], a teacher's probabilities if `soft`, and otherwise marks on the right senses.
    weights: [T].
    prior: [T], the strength of the prior on a sense's rank.
    """
    logits = with_rank_prior(ops, scores, batch["prior"][:, None])
    if soft:
        wanted = ops.cast(batch["wanted"], "float32")
        losses = -ops.sum(wanted * ops.log_softmax(logits), axis=1)
    else:
        losses = gold_set_loss(logits, batch["wanted"])
    return {"loss": ops.sum(losses * batch["weights"]), "count": ops.sum(batch["weights"])}
