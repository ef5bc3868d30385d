"""The part that trains: the encoder's top layers, and the head.

Axes: R rows of L pieces, T targets, d features of a state.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from common.glosses.head import GlossHead, gloss_loss
from common.nn.dropout import KeyedDropout
from common.nn.tensors import Tensor
from hcan.accurate.settings import AccurateSettings
from hcan.accurate.transformer import Block, attention_bias, span_means
from wsd_tag.arrays import Arrays


class AccurateModel(keras.Model):
    """`encoder` is what `Pretrained.arrays` gives, and `glosses` what `gloss_features` gives."""

    few_large_operations = True

    def __init__(
        self, settings: AccurateSettings, encoder: Arrays, glosses: np.ndarray, **kwargs: Any
    ) -> None:
        super().__init__(name="accurate", autocast=False, **kwargs)
        policy = self.dtype_policy
        self.encoder_rate = settings.encoder_rate
        self.state_size = len(encoder["gain"])
        self.feature_size = 2 * self.state_size
        self.blocks = [
            Block(encoder, number, settings.dropout, dtype=policy)
            for number in range(settings.frozen_layers, settings.layers)
        ]
        # The features are standardised, as a few of a transformer's are far larger than the rest.
        self.mean = self._statistic("mean", "zeros")
        self.spread = self._statistic("spread", "ones")

        self.hidden = keras.layers.Dense(settings.hidden_size, "relu", name="hidden", dtype=policy)
        self.context = keras.layers.Dense(settings.sense_size, name="context", dtype=policy)
        self.feature_dropout = KeyedDropout(settings.dropout, seed=101, dtype=policy)
        self.hidden_dropout = KeyedDropout(settings.dropout, seed=102, dtype=policy)
        self.hidden.build((None, self.feature_size))
        self.context.build((None, self.feature_size + settings.hidden_size))
        self.feature_dropout.build((None, self.feature_size))
        self.hidden_dropout.build((None, settings.hidden_size))
        self.head = GlossHead(glosses, settings.sense_size, settings.dropout, dtype=policy)
        self.built = True

    def _statistic(self, name: str, initializer: str) -> keras.Variable:
        with keras.name_scope(self.name):
            return self.add_weight(
                (self.feature_size,), initializer, trainable=False, autocast=False, name=name
            )

    def relative_rate(self, variable: keras.Variable) -> float:
        """What multiplies the learning rate of `variable`."""
        is_pretrained = "block_" in variable.path
        return self.encoder_rate if is_pretrained else 1.0

    def features(self, batch: Mapping[str, Tensor], noise: Tensor | None = None) -> Tensor:
        """Each target's mean state at the top and at the tapped layer, [T, 2 d]."""
        # The two reshapes only tell a traced graph the size of the last axis.
        states = ops.reshape(batch["states"], (-1, self.state_size))
        states = ops.cast(states, self.compute_dtype)
        bias = attention_bias(batch["segments"], self.compute_dtype)
        if self.blocks:
            *lower_blocks, top_block = self.blocks
            for block in lower_blocks:
                states = block(states, bias, noise)
            top = top_block(states, bias, noise, spans=(batch["first"], batch["last"]))
        else:
            top = span_means(states, batch["first"], batch["last"])
        both = [ops.cast(top, "float32"), ops.cast(batch["tapped"], "float32")]
        return ops.reshape(ops.concatenate(both, axis=1), (-1, self.feature_size))

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        """To "scores" [T, senses], and in training the loss.

        It trains on an `AccurateBatch`, and predicts from an `EncodedBatch` with its candidates.
        """
        noise = batch["noise"] if training else None
        target_noise = ops.take(noise, batch["first"]) if training else None

        features = self.features(batch, noise)
        features = (features - self.mean.value) / self.spread.value
        features = self.feature_dropout(features, target_noise)
        hidden = self.hidden_dropout(self.hidden(features), target_noise)
        contexts = self.context(ops.concatenate([features, hidden], axis=1))
        scores = self.head(contexts, batch, training=training)
        if not training:
            return {"scores": scores}
        return {"scores": scores, **gloss_loss(scores, batch, soft=False)}
