"""The transformer's layers, over rows that each hold several passages and almost no padding.

Axes: R rows of L pieces, d features. States are [R × L, d], so each product is one large one.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.dropout import KeyedDropout
from common.nn.table import RowTable
from wsd_tag.arrays import Arrays

_MASKED = -1e4


def _normalized(values: Any, gain: Any, shift: Any, epsilon: float) -> Any:
    centred = ops.cast(values, "float32")
    centred = centred - ops.mean(centred, -1, keepdims=True)
    scale = ops.rsqrt(ops.mean(centred * centred, -1, keepdims=True) + epsilon)
    gain, shift = (ops.cast(x, "float32") for x in (gain, shift))
    return ops.cast(centred * scale * gain + shift, values.dtype)


class Block(keras.layers.Layer):
    """Layer `number` of the encoder `arrays`. A frozen one keeps its weights as it computes."""

    def __init__(self, arrays: Arrays, number: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(name=f"block_{number}", **kwargs)
        self.heads, self.epsilon = int(arrays["heads"]), float(arrays["epsilon"])
        self.width = len(arrays["gain"])
        dtype = self.variable_dtype if self.trainable else self.compute_dtype
        self.w = {}
        with keras.name_scope(self.name):
            for name, array in arrays.items():
                if name.startswith(f"{number}."):
                    name = name.partition(".")[2]
                    self.w[name] = self.add_weight(array.shape, "zeros", dtype, name=name)
                    self.w[name].assign(array)
        self.dropouts = [
            KeyedDropout(dropout, 2 * number + i, dtype=self.dtype_policy) for i in range(2)
        ]
        for layer in self.dropouts:
            layer.build((None, self.width))
        self.built = True

    def call(self, states: Any, bias: Any, noise: Any = None, spans: Any = None) -> Any:
        """`bias` is `attention_bias`'s, and `noise` [R × L] holds the dropout keys.

        Given `spans`, their first and last pieces, it goes on from the attention with each span's
        mean alone, which halves the cost of a top layer.
        """
        w, length, size = self.w, ops.shape(bias)[-1], self.width // self.heads

        def dense(name: str, values: Any) -> Any:
            return ops.matmul(values, w[name]) + w[f"{name}_bias"]

        def added(name: str, change: Any) -> Any:
            return _normalized(states + change, w[name], w[f"{name}_bias"], self.epsilon)

        query, key, value = (
            ops.transpose(
                ops.reshape(dense(x, states), (-1, length, self.heads, size)), (0, 2, 1, 3)
            )
            for x in ("query", "key", "value")
        )
        scores = ops.matmul(query, ops.transpose(key, (0, 1, 3, 2))) * size**-0.5 + bias
        mixed = ops.transpose(ops.matmul(ops.softmax(scores), value), (0, 2, 1, 3))
        mixed = ops.reshape(mixed, (-1, self.width))
        if spans is not None:
            mixed, states = (ops.cast(pooled(x, *spans), x.dtype) for x in (mixed, states))
            noise = None if noise is None else ops.take(noise, spans[0])
        states = added("attention_norm", self.dropouts[0](dense("merge", mixed), noise))
        # The tanh form differs by less than bfloat16 resolves, and erf is slow on a CPU.
        change = dense("contract", ops.gelu(dense("expand", states), approximate=True))
        return added("output_norm", self.dropouts[1](change, noise))


def attention_bias(passages: Any, dtype: str) -> Any:
    """From `passages` [R, L], equal within one passage, to [R, 1, L, L]."""
    apart = ops.not_equal(passages[:, None, :, None], passages[:, None, None, :])
    return ops.cast(apart, dtype) * _MASKED


def pooled(states: Any, first: Any, last: Any) -> Any:
    """The mean of `states` over each span, [spans, d]."""
    places = ops.arange(ops.shape(states)[0], dtype="int32")
    inside = (places >= first[:, None]) & (places <= last[:, None])
    sums = ops.cast(ops.matmul(ops.cast(inside, states.dtype), states), "float32")
    return sums / ops.cast(last - first + 1, "float32")[:, None]


class FrozenLayers(keras.layers.Layer):
    """The embeddings and the lowest `layers`. `tap` is one of them, whose spans are also wanted."""

    def __init__(self, arrays: Arrays, layers: int, tap: int, **kwargs: Any) -> None:
        super().__init__(trainable=False, **kwargs)
        self.tap, self.epsilon = tap, float(arrays["epsilon"])
        self.tables = {}
        for name in ("pieces", "positions"):
            self.tables[name] = RowTable(*arrays[name].shape, trainable=False, dtype="float32")
            self.tables[name].build(None)
            self.tables[name].table.assign(arrays[name])
        self.gain, self.shift = (arrays[name].astype(np.float32) for name in ("gain", "shift"))
        self.blocks = [
            Block(arrays, number, trainable=False, dtype=self.dtype_policy)
            for number in range(layers)
        ]
        self.built = True

    def call(self, batch: dict[str, Any]) -> dict[str, Any]:
        """Takes `Rows.batch`. Returns the top "states", and the spans at `tap` as "tapped"."""
        states = sum(table(ops.reshape(batch[x], (-1,))) for x, table in self.tables.items())
        states = _normalized(states, self.gain, self.shift, self.epsilon)
        states = ops.cast(states, self.compute_dtype)
        bias, tapped = attention_bias(batch["passages"], self.compute_dtype), states
        for number, block in enumerate(self.blocks, 1):
            states = block(states, bias)
            if number == self.tap:
                tapped = states
        return {"states": states, "tapped": pooled(tapped, batch["first"], batch["last"])}
