"""The order in which pre-training visits the blocks of its text. It needs no memory or state."""

import math
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from common.training.batching import epoch_generator

_MOST_HELD_OUT = 512  # blocks
_BLOCKS_PER_HELD_OUT = 50  # in a small text
# With a stride near this share of the text, any run of consecutive places spreads over all of it.
_GOLDEN_SECTION = (0.6175, 0.6185)


class StridedShuffle(NamedTuple):
    """A permutation of range(size), since the stride is coprime with the size."""

    size: Tensor
    stride: Tensor
    offset: Tensor

    @classmethod
    def drawn(cls, size: int, generator: np.random.Generator) -> Self:
        stride = int(size * generator.uniform(*_GOLDEN_SECTION))
        while math.gcd(stride, size) != 1:
            stride += 1
        return cls(size, stride, int(generator.integers(size)))

    def apply(self, places: Tensor) -> Tensor:
        return (places * self.stride + self.offset) % self.size


class BlockOrder:
    """Sets some blocks aside, the same for every seed, and shuffles the rest for each epoch.

    Places and block numbers are int64.
    """

    def __init__(self, blocks: int, seed: int) -> None:
        self.held_out = max(1, min(_MOST_HELD_OUT, blocks // _BLOCKS_PER_HELD_OUT))
        self.training = blocks - self.held_out
        self._seed = seed
        self._held_out_first = StridedShuffle.drawn(blocks, np.random.default_rng(0))

    def held_out_blocks(self, places: Tensor) -> Tensor:
        """The blocks at `places`, which are below `self.held_out`."""
        return self._held_out_first.apply(places)

    def training_blocks(self, places: Tensor, epoch: Tensor) -> Tensor:
        """The blocks that `epoch` has at `places`, which are below `self.training`."""
        plan = tf.numpy_function(self._epoch_plan, [epoch], tf.int64, stateful=False)
        shuffle = StridedShuffle(*tf.unstack(tf.ensure_shape(plan, [3])))
        return self._held_out_first.apply(self.held_out + shuffle.apply(places))

    def _epoch_plan(self, epoch: np.int64) -> np.ndarray:
        generator = epoch_generator(self._seed, int(epoch))
        return np.array(StridedShuffle.drawn(self.training, generator), np.int64)
