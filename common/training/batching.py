"""What every model's batches share: an epoch's order, a replica's share, and random keys.

Everything here is a function of the seed and the step. So a run resumes exactly, and replicas
together see what one device would.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from common.nn.dropout import MASKS
from common.nn.tensors import Tensor
from wsd_tag.indexing import ceil_div, next_power_of_two

_LEAST_STATIC_SIZE = 64
_STREAMS = 256  # of random numbers, that a step may use


@dataclasses.dataclass(frozen=True)
class Share:
    """The part of every step that one replica takes."""

    replica: int = 0
    replicas: int = 1
    static: bool = False  # whether batches must have few distinct shapes, as XLA compiles each

    def slots(self, count: Tensor) -> Tensor:
        """This replica's places among a step's `count` items, as int32.

        Every replica gets equally many, so the last ones may get places from `count` on, which
        they must fill with padding.
        """
        size = ceil_div(count, self.replicas)
        return tf.range(size) + self.replica * size


def epoch_generator(seed: int, epoch: int) -> np.random.Generator:
    """The source of every choice in an epoch's plan."""
    return np.random.default_rng([seed, 0, epoch])


def epoch_order(seed: int, epoch: int, count: int) -> np.ndarray:
    return epoch_generator(seed, epoch).permutation(count)


def step_seed(seed: int, step: Tensor, stream: int = 0) -> Tensor:
    """For TensorFlow's stateless random operations. Each `stream` of a step is independent."""
    streams_seed = tf.constant(seed * _STREAMS + stream, tf.int64)
    return tf.stack([streams_seed, tf.cast(step, tf.int64)])


def dropout_keys(seed: int, step: Tensor, shape: Tensor, stream: int = 0) -> Tensor:
    """Keys for `KeyedDropout`. Draw them for the whole step, and then take the replica's slots."""
    return tf.random.stateless_uniform(shape, step_seed(seed, step, stream), 0, MASKS, tf.int32)


def static_size(count: int) -> int:
    """What to pad an axis of `count` items to, so that XLA compiles few shapes."""
    return max(_LEAST_STATIC_SIZE, next_power_of_two(count))


def mapped(dataset: tf.data.Dataset, function: Callable[..., Any]) -> tf.data.Dataset:
    """Maps with TensorFlow's own operations, in parallel, and keeps the order."""
    plain = tf.autograph.experimental.do_not_convert(function)  # AutoGraph takes seconds to trace
    return dataset.map(plain, num_parallel_calls=tf.data.AUTOTUNE, deterministic=True)


def numpy_batches(
    make_batch: Callable[[int], Mapping[str, Any]], steps: tf.data.Dataset
) -> tf.data.Dataset:
    """Maps each step to what `make_batch` makes of it, in Python. Any axis may change its size."""
    example = {name: np.asarray(array) for name, array in make_batch(0).items()}
    dtypes = [tf.as_dtype(array.dtype) for array in example.values()]

    def arrays_of(step: np.ndarray) -> list[np.ndarray]:
        batch = make_batch(int(step))
        return [batch[name] for name in example]

    def tensors_of(step: Tensor) -> dict[str, Tensor]:
        tensors = tf.numpy_function(arrays_of, [step], dtypes, stateful=False)
        return {
            name: tf.ensure_shape(tensor, [None] * array.ndim)
            for (name, array), tensor in zip(example.items(), tensors, strict=True)
        }

    return steps.map(tf.autograph.experimental.do_not_convert(tensors_of))
