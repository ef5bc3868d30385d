"""The balanced model as it trains: a transformer and `wsd_tag`'s network, under the gloss head."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.glosses.head import GlossHead, gloss_loss
from common.nn.dropouts import dropout_layers, in_turn
from common.nn.tensors import Tensor
from hcan.accurate.transformer import Block, Embeddings, attention_bias
from hcan.balanced.kind import BalancedSettings
from wsd_tag.arrays import Arrays
from wsd_tag.balanced.network import contexts, weight_shapes


class BalancedModel(keras.Model):
    """`encoder` is from `Pretrained.arrays`, and `senses` [synsets, features] the teacher's."""

    few_large_operations = True

    def __init__(
        self, settings: BalancedSettings, encoder: Arrays, senses: np.ndarray, **kwargs: Any
    ) -> None:
        super().__init__(name="balanced", autocast=False, **kwargs)
        policy = self.dtype_policy
        self.encoder_rate = settings.encoder_rate
        self.embeddings = Embeddings(encoder, dtype=policy)
        self.blocks = [Block(encoder, number, dtype=policy) for number in range(settings.layers)]
        shapes = weight_shapes(len(encoder["gain"]), settings.hidden_size, settings.sense_size)
        self.context_weights = {}
        with keras.name_scope(self.name):
            for name, shape in shapes.items():
                start = "zeros" if len(shape) == 1 else "glorot_uniform"
                self.context_weights[name] = self.add_weight(
                    shape, start, autocast=False, name=name
                )
        self.dropouts = dropout_layers(settings.dropout, shapes["hidden"], policy)
        self.head = GlossHead(senses, settings.sense_size, dropout=0.0, dtype=policy)
        self.built = True

    def relative_rate(self, variable: keras.Variable) -> float:
        """What multiplies the learning rate of `variable`."""
        return self.encoder_rate if "block_" in variable.path else 1.0

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        """From a `BalancedBatch` to "scores" [targets, senses], and in training the loss."""
        states = self.embeddings(batch["pieces"], batch["positions"])
        bias = attention_bias(batch["segments"], self.compute_dtype)
        for block in self.blocks:
            states = block(states, bias)

        ends = [ops.take(states, batch[name], axis=0) for name in ("first", "last")]
        weights = {
            name: ops.cast(weight.value, self.compute_dtype)
            for name, weight in self.context_weights.items()
        }
        dropout = in_turn(self.dropouts, batch["noise"] if training else None)
        vectors = contexts(ops, weights, ends[0], ends[1], dropout)
        scores = self.head(vectors, batch, training=training)
        if not training:
            return {"scores": scores}
        return {"scores": scores, **gloss_loss(scores, batch, soft=True)}

    def block_arrays(self) -> Arrays:
        """The transformer's trained weights, named as in `Pretrained.arrays`."""
        return {
            f"{number}.{name}": part.numpy()
            for number, block in enumerate(self.blocks)
            for name, part in block.parts.items()
        }

    def head_arrays(self) -> Arrays:
        """All else that prediction needs of it."""
        arrays = {name: weight.numpy() for name, weight in self.context_weights.items()}
        return arrays | self.head.arrays()
