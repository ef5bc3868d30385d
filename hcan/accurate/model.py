"""The part that trains: the encoder's top layers, and the head."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.glosses.head import GlossHead, gloss_loss
from common.nn.dropout import KeyedDropout
from hcan.accurate.settings import AccurateSettings
from hcan.accurate.transformer import Block, attention_bias, pooled
from wsd_tag.arrays import Arrays


class AccurateModel(keras.Model):
    """A batch holds `Rows.batch`'s arrays, `FrozenLayers`' outputs and `GlossHead`'s inputs; and in
    training, noise [R × L].
    """

    few_large_operations = True

    def __init__(
        self, settings: AccurateSettings, encoder: Arrays, glosses: np.ndarray, **kwargs: Any
    ) -> None:
        super().__init__(name="accurate", autocast=False, **kwargs)
        self.settings, policy = settings, {"dtype": self.dtype_policy}
        self.blocks = [
            Block(encoder, number, settings.dropout, **policy)
            for number in range(settings.frozen_layers, settings.layers)
        ]
        width, hidden, size = 2 * len(encoder["gain"]), settings.hidden_size, settings.sense_size
        # A few of a transformer's features are far larger than the rest.
        with keras.name_scope(self.name):
            self.mean, self.spread = (
                self.add_weight((width,), start, trainable=False, autocast=False, name=name)
                for name, start in (("mean", "zeros"), ("spread", "ones"))
            )
        self.hidden = keras.layers.Dense(hidden, "relu", name="hidden", **policy)
        self.context = keras.layers.Dense(size, name="context", **policy)
        self.dropouts = [KeyedDropout(settings.dropout, 101 + i, **policy) for i in range(2)]
        self.hidden.build((None, width))
        self.context.build((None, width + hidden))
        for layer, own in zip(self.dropouts, (width, hidden), strict=True):
            layer.build((None, own))
        self.head = GlossHead(glosses, size, settings.dropout, **policy)
        self.built = True

    def relative_rate(self, variable: keras.Variable) -> float:
        return self.settings.encoder_rate if "block_" in variable.path else 1.0

    def features(self, batch: dict[str, Any], noise: Any = None) -> Any:
        """Each target's mean state at the top and at the tapped layer, [T, 2 d]."""
        states = ops.reshape(batch["states"], (-1, self.mean.shape[0] // 2))
        states = ops.cast(states, self.compute_dtype)
        bias = attention_bias(batch["passages"], self.compute_dtype)
        spans = batch["first"], batch["last"]
        for block in self.blocks[:-1]:
            states = block(states, bias, noise)
        top = self.blocks[-1](states, bias, noise, spans) if self.blocks else pooled(states, *spans)
        both = ops.concatenate([ops.cast(x, "float32") for x in (top, batch["tapped"])], axis=1)
        return ops.reshape(both, (-1, self.mean.shape[0]))

    def call(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        noise = batch["noise"] if training else None
        keys = ops.take(noise, batch["first"]) if training else None
        features = (self.features(batch, noise) - self.mean.value) / self.spread.value
        features = self.dropouts[0](features, keys)
        hidden = self.dropouts[1](self.hidden(features), keys)
        contexts = self.context(ops.concatenate([features, hidden], axis=1))
        scores = self.head(contexts, batch, training=training)
        loss = gloss_loss(scores, batch, soft=False) if training else {}
        return {"scores": scores, **loss}
