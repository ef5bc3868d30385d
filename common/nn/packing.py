"""The input pipeline's side of our layers: sequences laid out with almost no padding."""

from typing import NamedTuple

import tensorflow as tf

from common.nn.tensors import Tensor
from wsd_tag.indexing import ceil_div

# A step's size is rounded up, so that few kernels get compiled.
_SMALL_STEP, _SMALL_UNIT, _LARGE_UNIT = 512, 16, 64


class Layout(NamedTuple):
    """Where each token lies in one flat axis of slots, as `PackedLstm` reads them.

    The first tokens of all sequences come first, then the second tokens, and so on. Within such a
    step the longest sequence comes first, so step t needs slots only for those longer than t.
    """

    sizes: Tensor  # [steps], the slots of each step
    slots: Tensor  # [sequences, steps], each token's slot; 0 past a sequence's end
    real: Tensor  # [sequences, steps], whether there is a token

    def pack(self, values: Tensor) -> Tensor:
        """Maps numbers [sequences, steps, ...] to [slots, ...], with zeros in the unused slots."""
        slots = tf.where(self.real, self.slots, -1)  # a segment sum drops what goes to -1
        return tf.math.unsorted_segment_sum(values, slots, tf.reduce_sum(self.sizes))

    def used(self) -> Tensor:
        """[slots], whether each holds a token."""
        return self.pack(tf.ones_like(self.slots)) > 0


def lay_out(real: Tensor, static: bool = False) -> Layout:
    """Plans the slots with TensorFlow's operations. `real` [sequences, steps] marks prefixes.

    With `static`, every step has a slot for every sequence, so the number of slots depends on the
    shape of `real` alone.
    """
    ones = tf.cast(real, tf.int32)
    counts = tf.maximum(tf.reduce_sum(ones, axis=0), 1)
    if static:
        sizes = tf.fill(tf.shape(counts), tf.shape(real)[0])
    else:
        unit = tf.where(counts <= _SMALL_STEP, _SMALL_UNIT, _LARGE_UNIT)
        sizes = ceil_div(counts, unit) * unit
    lengths = tf.reduce_sum(ones, axis=1)
    longest_first = tf.math.top_k(lengths, k=tf.size(lengths)).indices  # ties keep their order
    places = tf.math.invert_permutation(longest_first)
    step_starts = tf.cumsum(sizes, exclusive=True)
    return Layout(sizes, (step_starts + places[:, None]) * ones, real)
