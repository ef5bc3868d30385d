"""The shared pieces of `common.training.batching`, for jobs that make their batches in NumPy."""

import functools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from common.training.batching import Share, dropout_keys, static_size


@functools.lru_cache
def slots_of(share: Share, count: int) -> np.ndarray:
    """`Share.slots`, as an array that callers share, and so must not change."""
    with tf.device("CPU"):
        return share.slots(count).numpy()


def keys_of_step(seed: int, step: int, shape: Sequence[int], stream: int = 0) -> np.ndarray:
    """`dropout_keys`, as an array."""
    with tf.device("CPU"):
        keys = dropout_keys(seed, step, tf.constant(shape, tf.int32), stream)
    return np.asarray(keys)


def padded(array: np.ndarray, share: Share) -> np.ndarray:
    """Brings the first axis to a static size, if the share asks for that, by repeating its items.

    Repeats read no table row that the step doesn't read anyway. That matters, because the
    optimiser moves every table row that was read, even one whose gradient is zero.
    """
    if not share.static:
        return array
    return np.resize(array, (static_size(len(array)), *array.shape[1:]))


def zero_padded(array: np.ndarray, share: Share) -> np.ndarray:
    """Like `padded`, but with zeros, for the weights or labels that make the repeats not count."""
    result = padded(array, share).copy()
    result[len(array) :] = 0
    return result
