"""Lays a batch's contexts and glosses on one axis of slots, so that one LSTM call reads all."""

import math
from collections.abc import Sequence

from keras import ops

from common.nn.lstm import PackedLstm, skips_padding
from common.nn.tensors import Tensor
from wsd_tag.vocabulary import PADDING


class Slots:
    """`texts` are token ids, each [..., its own fixed length], as `lengths` gives them."""

    def __init__(self, texts: Sequence[Tensor], lengths: Sequence[int]) -> None:
        self.steps = max(lengths)
        self._lengths = lengths
        self._shapes = [ops.shape(text)[:-1] for text in texts]
        tokens = self._stacked(texts)
        if skips_padding():
            from common.nn.packing import lay_out  # here, as the other backends need no TensorFlow

            self._layout = lay_out(ops.not_equal(tokens, PADDING))
            self.sizes = self._layout.sizes
            self._slots = self._layout.slots
        else:  # every step has a slot for every sequence
            self.sizes = None
            count = ops.shape(tokens)[0]
            self._slots = ops.arange(count)[:, None] + count * ops.arange(self.steps)
        self.tokens = self._packed(tokens)
        self._token_counts = ops.sum(ops.cast(ops.not_equal(tokens, PADDING), "int32"), axis=1)

    def read_by(self, lstm: PackedLstm, vectors: Tensor, training: bool) -> Tensor:
        """Maps a vector for each slot to its state."""
        used = ops.not_equal(self.tokens, PADDING)
        return lstm(vectors, used, steps=self.steps, sizes=self.sizes, training=training)

    def ends(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """From [slots, width] to each sequence's first vector and its last: [sequences, width]."""
        last_steps = ops.maximum(self._token_counts - 1, 0)
        last_slots = ops.take_along_axis(self._slots, last_steps[:, None], axis=1)[:, 0]
        return ops.take(vectors, self._slots[:, 0], axis=0), ops.take(vectors, last_slots, axis=0)

    def pack(self, values: Sequence[Tensor]) -> Tensor:
        """Maps a number for each token of each text to [slots]."""
        return self._packed(self._stacked(values))

    def unpack(self, vectors: Tensor) -> list[Tensor]:
        """Maps [slots, width] to each text's [..., length, width]. Padding gets any vector."""
        texts = []
        start = 0
        for shape, length in zip(self._shapes, self._lengths, strict=True):
            stop = start + math.prod(shape)
            slots = ops.reshape(self._slots[start:stop, :length], (*shape, length))
            texts.append(ops.take(vectors, slots, axis=0))
            start = stop
        return texts

    def distinct_tokens(self) -> tuple[Tensor, Tensor]:
        """Each token once, and each slot's index among those. It needs TensorFlow."""
        import tensorflow as tf

        return tf.unique(self.tokens)

    def _stacked(self, values: Sequence[Tensor]) -> Tensor:
        """[all texts' sequences, steps]"""
        padded = [
            ops.pad(ops.reshape(value, (-1, length)), ((0, 0), (0, self.steps - length)))
            for value, length in zip(values, self._lengths, strict=True)
        ]
        return ops.concatenate(padded, axis=0)

    def _packed(self, stacked: Tensor) -> Tensor:
        if self.sizes is None:
            return ops.reshape(ops.transpose(stacked), (-1,))
        return self._layout.pack(stacked)
