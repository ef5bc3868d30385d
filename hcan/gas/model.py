"""GAS and GAS_ext. For axes: `hcan.paper.inputs`; d is twice --lstm_size."""

from typing import Any

import keras
from keras import ops

from common.nn.dropout import MASKS
from common.nn.losses import MASKED
from common.nn.lstm import PackedLstm
from common.nn.tensors import Tensor
from hcan.gas.kind import GasSettings
from hcan.paper.inputs import HcanBatch
from hcan.paper.model import Hcan, Matched, is_sense
from hcan.paper.sequences import Slots
from wsd_tag.vocabulary import PADDING


@keras.saving.register_keras_serializable("hcan")
class Gas(Hcan):
    settings: GasSettings

    def build(self, batch_shape: Any = None) -> None:
        super().build(batch_shape)
        settings, width = self.settings, self.widths["sentence"]
        self.gloss_lstm = PackedLstm(settings.lstm_size, name="gloss_lstm", dtype=self.dtype_policy)
        self.gloss_lstm.build((None, self.widths["word"]))
        if settings.relatives:
            options = {"bidirectional": False, "dtype": self.dtype_policy}
            self.downward = PackedLstm(settings.lstm_size, name="downward", **options)
            self.upward = PackedLstm(settings.lstm_size, name="upward", **options)
            self.downward.build((None, width))
            self.upward.build((None, width))
        if settings.passes > 1:
            is_linear = settings.update == "linear"
            self.updater = keras.layers.Dense(
                width, None if is_linear else "relu", not is_linear, name="update", dtype="float32"
            )
            self.updater.build((None, width if is_linear else 3 * width))

    def match(self, batch: HcanBatch, training: bool = False) -> Matched:
        context = self._context_vectors(batch, training)  # c [G, K, d]
        glosses = self._gloss_vectors(batch, training)  # g [G, N, d]
        memory = context
        scores = ops.matmul(memory, ops.swapaxes(glosses, 1, 2))  # [G, K, N]
        for _ in range(self.settings.passes - 1):
            attention = ops.softmax(ops.where(is_sense(batch)[:, None], scores, MASKED))
            summary = ops.matmul(attention, glosses)  # u [G, K, d]
            if self.settings.update == "linear":
                memory = self.updater(memory) + summary
            else:
                memory = self.updater(ops.concatenate([memory, summary, context], axis=-1))
            scores = ops.matmul(memory, ops.swapaxes(glosses, 1, 2))
        return Matched(scores, context)

    def _context_vectors(self, batch: HcanBatch, training: bool) -> Tensor:
        """The forward state before the target, and the backward state after it."""
        tokens, distances = batch["context_tokens"], batch["distances"]
        keys = [batch["context_dropout"]] if training else []
        [states] = self.embed([tokens], [2 * self.settings.context_words + 1], keys)["sentence"]
        forward, backward = ops.split(states, 2, axis=-1)
        before = _marked_state(forward, ops.equal(distances, -1))
        after = _marked_state(backward, ops.equal(distances, 1))
        return ops.cast(ops.concatenate([before, after], axis=-1), "float32")

    def _gloss_vectors(self, batch: HcanBatch, training: bool) -> Tensor:
        # Each sense's glosses as [G, N, its own and any relatives', m].
        tokens = batch["gloss_tokens"][:, :, None]
        if self.settings.relatives:
            tokens = ops.concatenate([tokens, batch["relative_tokens"]], axis=2)
        keys = None
        if training:
            offsets = ops.arange(1 + 2 * self.settings.relatives)[:, None]
            keys = (batch["gloss_dropout"][:, :, None] + offsets) % MASKS
        vectors = self._last_states(tokens, keys)
        if not self.settings.relatives:
            return ops.cast(vectors[:, :, 0], "float32")

        is_gloss = ops.not_equal(tokens[..., 0], PADDING)
        hypernyms = range(1, 1 + self.settings.relatives)
        hyponyms = range(hypernyms.stop, hypernyms.stop + self.settings.relatives)
        fused = [
            _fused(self.downward, vectors, is_gloss, [0, *hypernyms], training),
            _fused(self.upward, vectors, is_gloss, [0, *hyponyms], training),
        ]
        return ops.cast(ops.concatenate(fused, axis=-1), "float32")

    def _last_states(self, tokens: Tensor, keys: Tensor | None) -> Tensor:
        """From glosses [..., m] to the two last states of their Bi-LSTM, [..., d]."""
        slots = Slots([tokens], [self.settings.gloss_words])
        slot_keys = None if keys is None else slots.pack([keys])
        vectors = self.input_dropout(self.embedding(slots.tokens), slot_keys)
        states = slots.read_by(self.gloss_lstm, vectors, training=keys is not None)
        first, last = slots.ends(states)
        size = self.settings.lstm_size
        both = ops.concatenate([last[:, :size], first[:, size:]], axis=-1)
        both = ops.reshape(both, (*ops.shape(tokens)[:-1], 2 * size))
        return self.dropout(both, None if keys is None else keys[..., 0])


def _marked_state(states: Tensor, marks: Tensor) -> Tensor:
    """From [G, K, n, width] to the state that `marks` [G, K, n] picks, or zeros."""
    return ops.matmul(ops.cast(marks, states.dtype)[:, :, None], states)[:, :, 0]


def _fused(
    lstm: PackedLstm, vectors: Tensor, is_gloss: Tensor, places: list[int], training: bool
) -> Tensor:
    """The last state of an LSTM that reads from a sense's furthest relative to the sense itself.

    `places` are among the glosses of `vectors` [G, N, glosses, d], and go outwards from the sense.
    """
    shape = ops.shape(vectors)
    counts = ops.sum(ops.cast(ops.take(is_gloss, places, axis=2), "int32"), axis=2, keepdims=True)
    outward_steps = counts - 1 - ops.arange(len(places))  # [G, N, steps]; below 0 past the end
    senses = ops.reshape(ops.arange(shape[0] * shape[1]), (shape[0], shape[1], 1))
    glosses = senses * shape[2] + ops.take(places, ops.maximum(outward_steps, 0))

    # The glosses' numbers take the part of tokens, from 1, as 0 is padding.
    slots = Slots([ops.where(outward_steps >= 0, glosses + 1, PADDING)], [len(places)])
    flat_vectors = ops.reshape(vectors, (-1, vectors.shape[-1]))
    inputs = ops.take(flat_vectors, ops.maximum(slots.tokens - 1, 0), axis=0)
    _, last = slots.ends(slots.read_by(lstm, inputs, training))
    return ops.reshape(last, (shape[0], shape[1], lstm.units))
