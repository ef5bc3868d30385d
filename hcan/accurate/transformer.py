"""The transformer's layers, over rows that each hold several segments and almost no padding.

Axes: R rows of L pieces, S spans, d features, H heads. States are [R × L, d], so each product is
one large one.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.dropout import KeyedDropout
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from hcan.accurate.rows import PieceBatch
from wsd_tag.arrays import Arrays

_MASKED = -1e4  # an attention score that gets no weight


class Block(keras.layers.Layer):
    """Layer `number` of the encoder `arrays`: self-attention, and then a feed-forward layer.

    A frozen one keeps its weights in the precision in which it computes.
    """

    def __init__(self, arrays: Arrays, number: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(name=f"block_{number}", **kwargs)
        self.heads = int(arrays["heads"])
        self.epsilon = float(arrays["epsilon"])
        self.width = len(arrays["gain"])
        self.head_width = self.width // self.heads

        dtype = self.variable_dtype if self.trainable else self.compute_dtype
        self.parts = {}
        with keras.name_scope(self.name):
            for full_name, array in arrays.items():
                owner, _, name = full_name.partition(".")
                if owner == str(number):
                    self.parts[name] = self.add_weight(array.shape, "zeros", dtype, name=name)
                    self.parts[name].assign(array)

        self.attention_dropout = KeyedDropout(dropout, 2 * number, dtype=self.dtype_policy)
        self.output_dropout = KeyedDropout(dropout, 2 * number + 1, dtype=self.dtype_policy)
        self.attention_dropout.build((None, self.width))
        self.output_dropout.build((None, self.width))
        self.built = True

    def call(
        self,
        states: Tensor,
        bias: Tensor,
        noise: Tensor | None = None,
        spans: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """`bias` is `attention_bias`'s, and `noise` [R × L] holds the dropout keys.

        Given `spans`, their first and last pieces, it goes on from the attention with each span's
        mean alone, and returns [S, d]. That halves the cost of a top layer.
        """
        attended = self._attention(states, bias)
        if spans is not None:
            first, last = spans
            attended = ops.cast(span_means(attended, first, last), attended.dtype)
            states = ops.cast(span_means(states, first, last), states.dtype)
            if noise is not None:
                noise = ops.take(noise, first)
        change = self.attention_dropout(self._dense("merge", attended), noise)
        states = self._norm("attention_norm", states + change)

        # The tanh form differs by less than bfloat16 resolves, and erf is slow on a CPU.
        expanded = ops.gelu(self._dense("expand", states), approximate=True)
        change = self.output_dropout(self._dense("contract", expanded), noise)
        return self._norm("output_norm", states + change)

    def _attention(self, states: Tensor, bias: Tensor) -> Tensor:
        """What each piece gathers from its segment, with the heads side by side: [R × L, d]."""
        length = ops.shape(bias)[-1]
        queries = self._by_head(self._dense("query", states), length)
        keys = self._by_head(self._dense("key", states), length)
        values = self._by_head(self._dense("value", states), length)
        products = ops.matmul(queries, ops.transpose(keys, (0, 1, 3, 2)))  # [R, H, L, L]
        weights = ops.softmax(products * self.head_width**-0.5 + bias)
        attended = ops.transpose(ops.matmul(weights, values), (0, 2, 1, 3))  # [R, L, H, d / H]
        return ops.reshape(attended, (-1, self.width))

    def _by_head(self, values: Tensor, length: Tensor) -> Tensor:
        """From [R × L, d] to [R, H, L, d / H]."""
        split = ops.reshape(values, (-1, length, self.heads, self.head_width))
        return ops.transpose(split, (0, 2, 1, 3))

    def _dense(self, name: str, values: Tensor) -> Tensor:
        return ops.matmul(values, self.parts[name]) + self.parts[f"{name}_bias"]

    def _norm(self, name: str, values: Tensor) -> Tensor:
        return _layer_norm(values, self.parts[name], self.parts[f"{name}_bias"], self.epsilon)


class Embeddings(keras.layers.Layer):
    """The encoder's input layer. It doesn't train, and isn't saved with the weights."""

    def __init__(self, arrays: Arrays, **kwargs: Any) -> None:
        super().__init__(trainable=False, name="embeddings", **kwargs)
        self.epsilon = float(arrays["epsilon"])
        self.piece_table = _frozen_table(arrays["pieces"], "pieces")
        self.position_table = _frozen_table(arrays["positions"], "positions")
        self.gain = arrays["gain"].astype(np.float32)
        self.shift = arrays["shift"].astype(np.float32)
        self.built = True

    def call(self, pieces: Tensor, positions: Tensor) -> Tensor:
        """From ids [R, L] to states [R × L, d]."""
        piece_vectors = self.piece_table(ops.reshape(pieces, (-1,)))
        position_vectors = self.position_table(ops.reshape(positions, (-1,)))
        states = _layer_norm(piece_vectors + position_vectors, self.gain, self.shift, self.epsilon)
        return ops.cast(states, self.compute_dtype)


class FrozenLayers(keras.layers.Layer):
    """The embeddings and the lowest `layers`.

    `tap` is the layer whose spans are also wanted, counted from 1. The embeddings are layer 0.
    """

    def __init__(self, arrays: Arrays, layers: int, tap: int, **kwargs: Any) -> None:
        super().__init__(trainable=False, **kwargs)
        self.tap = tap
        self.embeddings = Embeddings(arrays, dtype=self.dtype_policy)
        self.blocks = [
            Block(arrays, number, trainable=False, dtype=self.dtype_policy)
            for number in range(layers)
        ]
        self.built = True

    def call(self, batch: PieceBatch) -> dict[str, Tensor]:
        """Returns the top "states" [R × L, d], and the spans' means at `tap` as "tapped" [S, d]."""
        states = self.embeddings(batch["pieces"], batch["positions"])
        bias = attention_bias(batch["segments"], self.compute_dtype)
        tapped = states
        for number, block in enumerate(self.blocks, 1):
            states = block(states, bias)
            if number == self.tap:
                tapped = states
        return {"states": states, "tapped": span_means(tapped, batch["first"], batch["last"])}


def attention_bias(segments: Tensor, dtype: str) -> Tensor:
    """What keeps a piece's attention within its segment. From `segments` [R, L] to [R, 1, L, L]."""
    apart = ops.not_equal(segments[:, None, :, None], segments[:, None, None, :])
    return ops.cast(apart, dtype) * _MASKED


def span_means(states: Tensor, first: Tensor, last: Tensor) -> Tensor:
    """The mean of `states` over each span, [S, d], in float32."""
    places = ops.arange(ops.shape(states)[0], dtype="int32")
    inside = (places >= first[:, None]) & (places <= last[:, None])  # [S, R × L]
    sums = ops.matmul(ops.cast(inside, states.dtype), states)
    sizes = ops.cast(last - first + 1, "float32")
    return ops.cast(sums, "float32") / sizes[:, None]


def _layer_norm(values: Tensor, gain: Tensor, shift: Tensor, epsilon: float) -> Tensor:
    """It computes in float32, whatever the precision of `values`."""
    exact = ops.cast(values, "float32")
    centred = exact - ops.mean(exact, -1, keepdims=True)
    variance = ops.mean(centred * centred, -1, keepdims=True)
    standard = centred * ops.rsqrt(variance + epsilon)
    result = standard * ops.cast(gain, "float32") + ops.cast(shift, "float32")
    return ops.cast(result, values.dtype)


def _frozen_table(array: np.ndarray, name: str) -> RowTable:
    layer = RowTable(len(array), array.shape[1], given=True, dtype="float32", name=name)
    layer.build(None)
    layer.table.assign(array)
    return layer
