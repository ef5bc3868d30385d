"""Dropout whose randomness arrives with the batch."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.tensors import Shape, Tensor

MASKS = 4096  # how many keys `KeyedDropout` takes


class KeyedDropout(keras.layers.Layer):
    """Multiplies each vector by one of `MASKS` fixed random masks, chosen by an integer key.

    The layer has no random state, so a step gives the same result after a restart, under XLA and on
    any number of replicas. Looking masks up is also cheaper than drawing them.
    """

    rebuilt_weights = ("masks",)  # from the seed, so a run folder doesn't hold them

    def __init__(self, rate: float, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed = seed

    def build(self, inputs_shape: Shape) -> None:
        if self.rate:
            # In float32, because workers can't send each other a bfloat16 variable.
            shape = (MASKS, inputs_shape[-1])
            self.masks = self.add_weight(
                shape, self._random_masks, "float32", trainable=False, name="masks"
            )

    def _random_masks(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        kept = np.random.default_rng(self.seed).random(shape) >= self.rate
        return ops.cast(np.where(kept, 1 / (1 - self.rate), 0), dtype)

    def call(self, inputs: Tensor, keys: Tensor | None = None) -> Tensor:
        """`inputs` is [..., width] and `keys` [...], below `MASKS`. No keys means no dropout."""
        if keys is None or not self.rate:
            return inputs
        masks = ops.cast(self.masks.value, inputs.dtype)
        return inputs * ops.take(masks, keys, axis=0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "seed": self.seed}
