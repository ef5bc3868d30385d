"""The fast model as it trains: `wsd_tag`'s context network under the gloss head."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.glosses.head import GlossHead, gloss_loss
from common.nn.dropouts import dropout_layers, in_turn
from common.nn.tensors import Tensor
from wsd_tag.arrays import Arrays
from wsd_tag.fast.network import code_weights, contexts, weight_shapes
from wsd_tag.fast.settings import FastSettings


class FastModel(keras.Model):
    """`width` is that of a word's vector, and `senses` [synsets, features] are the teacher's."""

    def __init__(
        self, settings: FastSettings, width: int, senses: np.ndarray, **kwargs: Any
    ) -> None:
        super().__init__(name="fast", autocast=False, **kwargs)
        self.code_weights = code_weights(settings)
        shapes = weight_shapes(settings, width)
        self.context_weights = {}
        with keras.name_scope(self.name):
            for name, shape in shapes.items():
                self.context_weights[name] = self.add_weight(
                    shape, _initializer(name, shape), autocast=False, name=name
                )
        # Dropout acts on the input and on the output of the hidden layer.
        self.dropouts = dropout_layers(settings.dropout, shapes["hidden"], self.dtype_policy)
        self.head = GlossHead(senses, settings.sense_size, dropout=0.0, dtype=self.dtype_policy)
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        """From a `FastBatch` to "scores" [targets, senses], and in training the loss."""
        dropout = in_turn(self.dropouts, batch["noise"] if training else None)
        weights = {
            name: ops.cast(weight.value, self.compute_dtype)
            for name, weight in self.context_weights.items()
        }
        context_vectors = contexts(ops, weights, self.code_weights, batch, dropout)
        scores = self.head(context_vectors, batch, training=training)
        if not training:
            return {"scores": scores}
        return {"scores": scores, **gloss_loss(scores, batch, soft=True)}

    def arrays(self) -> Arrays:
        """What prediction needs of it."""
        arrays = {name: weight.numpy() for name, weight in self.context_weights.items()}
        return arrays | self.head.arrays()


def _initializer(name: str, shape: tuple[int, ...]) -> str:
    is_bias = len(shape) == 1
    # With `token_out` at zero, a token's state starts as its word's vector.
    return "zeros" if is_bias or name == "token_out" else "glorot_uniform"
