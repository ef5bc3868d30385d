"""The paper's baseline: the LSTM language model of Yuan et al., as Le et al. rebuilt it."""

import keras
import tensorflow as tf
from keras import ops

from common.nn.lstm import PackedLstm
from common.nn.packing import lay_out
from common.nn.tensors import Tensor
from fofe_wsd.paper.layout import TextRows, positions_around
from fofe_wsd.paper.model import ContextEncoder
from wsd_tag.vocabulary import PADDING


@keras.saving.register_keras_serializable("fofe_wsd")
class LstmEncoder(ContextEncoder):
    """Reads each target's sentence from the left, with a blank for the target, and keeps the end.

    The first of `hidden_sizes` is the LSTM's. Like a FOFE code, it sees `window` tokens each way.
    """

    few_large_operations = False

    @staticmethod
    def inputs[Batch: TextRows](batch: Batch, window: int, static: bool = False) -> Batch:
        """Gives each target a sequence of its own, and packs them."""
        tokens, lengths = _left_aligned(*_blanked_contexts(batch, window))
        layout = lay_out(tf.sequence_mask(lengths, 2 * window + 1), static)
        packed = batch.copy()
        packed["packed_tokens"] = layout.pack(tokens)
        packed["used"] = layout.used()
        packed["ends"] = tf.gather(layout.slots, lengths - 1, batch_dims=1)
        if not static:
            packed["sizes"] = layout.sizes
        return packed

    def _make_reader(self) -> keras.Layer:
        units = self._read_width()
        return PackedLstm(units, bidirectional=False, name="lstm", dtype=self.dtype_policy)

    def _read(self, batch: TextRows) -> Tensor:
        """Each target's last state, as [targets, units]."""
        embeddings = self.embedding(batch["packed_tokens"])
        steps = 2 * self.settings.window + 1
        states = self.reader(embeddings, batch["used"], steps=steps, sizes=batch.get("sizes"))
        return ops.take(states, batch["ends"], axis=0)

    def _read_width(self) -> int:
        return self.settings.hidden_sizes[0]

    def _dense_sizes(self) -> tuple[int, ...]:
        return self.settings.hidden_sizes[1:]


def _blanked_contexts(batch: TextRows, window: int) -> tuple[Tensor, Tensor]:
    """The tokens [targets, 2 window + 1] around each target, and which are of its sentence."""
    row_length = tf.shape(batch["tokens"])[1]
    row_targets = tf.shape(batch["first"])[1]
    chosen = batch["chosen"] if "chosen" in batch else tf.range(tf.size(batch["first"]))
    first = tf.gather(tf.reshape(batch["first"], [-1]), chosen)
    last = tf.gather(tf.reshape(batch["last"], [-1]), chosen)
    positions = positions_around(first, last, window)
    in_row = (positions >= 0) & (positions < row_length)

    row_starts = chosen // row_targets * row_length
    end_to_end = row_starts[:, None] + tf.where(in_row, positions, 0)
    tokens = tf.gather(tf.reshape(batch["tokens"], [-1]), end_to_end)
    sentences = tf.gather(tf.reshape(batch["sentences"], [-1]), end_to_end)
    in_sentence = in_row & (sentences == sentences[:, window, None])
    is_target = tf.range(2 * window + 1) == window
    return tf.where(is_target, PADDING, tokens), in_sentence


def _left_aligned(tokens: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Moves each sequence's run of `real` tokens to its start. Also returns the runs' lengths."""
    ones = tf.cast(real, tf.int32)
    steps = tf.shape(tokens)[1]
    run_starts = tf.argmax(ones, axis=1, output_type=tf.int32)
    positions = tf.minimum(run_starts[:, None] + tf.range(steps), steps - 1)
    return tf.gather(tokens, positions, batch_dims=1), tf.reduce_sum(ones, axis=1)
