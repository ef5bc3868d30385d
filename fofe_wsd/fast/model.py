"""The fast model as it trains."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.glosses.head import GlossHead, gloss_loss
from common.nn.dropout import KeyedDropout
from wsd_tag.arrays import Arrays
from wsd_tag.fast.network import code_weights, contexts, weight_shapes
from wsd_tag.fast.settings import FastSettings


class FastModel(keras.Model):
    """A batch holds `Inputs`' arrays and `GlossHead`'s, and in training, noise [T]."""

    few_large_operations = False

    def __init__(
        self, settings: FastSettings, width: int, senses: np.ndarray, **kwargs: Any
    ) -> None:
        super().__init__(name="fast", autocast=False, **kwargs)
        self.settings, self.table = settings, code_weights(settings)
        policy, shapes = {"dtype": self.dtype_policy}, weight_shapes(settings, width)
        with keras.name_scope(self.name):
            self.own = {
                name: self.add_weight(
                    shape,
                    "zeros" if len(shape) == 1 or name == "token_out" else "glorot_uniform",
                    autocast=False,
                    name=name,
                )
                for name, shape in shapes.items()
            }
        self.dropouts = [KeyedDropout(settings.dropout, seed, **policy) for seed in range(2)]
        for layer, size in zip(self.dropouts, shapes["hidden"], strict=True):
            layer.build((None, size))
        self.head = GlossHead(senses, settings.sense_size, 0.0, **policy)
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        dropouts, noise = iter(self.dropouts), batch["noise"] if training else None
        weights = {name: ops.cast(w.value, self.compute_dtype) for name, w in self.own.items()}
        vectors = contexts(ops, weights, self.table, batch, lambda x: next(dropouts)(x, noise))
        scores = self.head(vectors, batch, training=training)
        return {"scores": scores, **(gloss_loss(scores, batch, soft=True) if training else {})}

    def arrays(self) -> Arrays:
        """What prediction needs of it."""
        senses = self.head.vectors(np.arange(self.head.free.rows))
        return {name: weight.numpy() for name, weight in self.own.items()} | {
            "senses": ops.convert_to_numpy(ops.cast(senses, "float32")),
            "calibration": self.head.calibration.numpy(),
        }
