"""What the batches of the paper's model hold."""

from typing import NotRequired, TypedDict

import tensorflow as tf

from common.nn.tensors import Tensor


class TextRows(TypedDict):
    """Rows of text with their targets, as an encoder takes them. Numbers are int32."""

    tokens: Tensor  # [rows, tokens], ids in the vocabulary
    sentences: Tensor  # [rows, tokens], equal for the tokens of one sentence
    first: Tensor  # [rows, row targets], the position of each target's first token
    last: Tensor  # [rows, row targets], and of its last
    # [targets], those of the rows × row targets to encode; without it, all are.
    chosen: NotRequired[Tensor]

    # `LstmEncoder.inputs` adds each target's context, in the slots of a `Layout`.
    packed_tokens: NotRequired[Tensor]  # [slots]
    used: NotRequired[Tensor]  # [slots], whether each holds a token
    ends: NotRequired[Tensor]  # [targets], the slot of each context's last token
    sizes: NotRequired[Tensor]  # [steps], the slots of each step, unless they are all equal


class PretrainingBatch(TextRows):
    """A "log expected" is the logarithm of how often that word is expected among the draws."""

    labels: Tensor  # [targets], the right words
    labels_log_expected: Tensor  # [targets]
    draws: Tensor  # [negatives], wrong words that all the targets share
    draws_log_expected: Tensor  # [negatives]
    real: Tensor  # [targets], false for padding


def positions_around(first: Tensor, last: Tensor, window: int) -> Tensor:
    """[targets, 2 window + 1]: the positions before each target, its first, and those after it.

    >>> positions_around(tf.constant([5]), tf.constant([7]), 2).numpy().tolist()
    [[3, 4, 5, 8, 9]]
    """
    offsets = tf.range(-window, window + 1)
    return tf.where(offsets > 0, last[:, None], first[:, None]) + offsets
