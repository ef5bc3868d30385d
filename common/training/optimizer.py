"""Adam that touches only the table rows that a step has read."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


class RowAdam:
    """Adam, with sparse gradients summed by row and applied to those rows alone.

    Keras's Adam rewrites the whole table at every step, and squares a repeated row's gradients
    before it sums them, which moves that row too far. Make this in the strategy's scope. Each
    replica calls `apply` with the same gradients and updates its own copy.
    """

    def __init__(
        self, variables: Sequence[tf.Variable], rate: float, row_rate: float, row_updates: bool
    ) -> None:
        self.variables = list(variables)
        self.moments = [
            [tf.Variable(tf.zeros(v.shape), trainable=False) for _ in range(2)] for v in variables
        ]
        self._rate, self._row_rate, self._row_updates = rate, row_rate, row_updates

    def apply(self, gradients: Sequence[Any], step: tf.Tensor, scale: tf.Tensor) -> None:
        """`step` counts from 1, and `scale` multiplies both learning rates."""
        scale *= tf.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
        for variable, (mean, square), gradient in zip(
            self.variables, self.moments, gradients, strict=True
        ):
            sparse = isinstance(gradient, tf.IndexedSlices)
            rate = scale * (self._row_rate if sparse else self._rate)
            if sparse and self._row_updates:
                _update_rows(variable, mean, square, gradient, rate)
            elif gradient is not None:
                _update_all(variable, mean, square, tf.convert_to_tensor(gradient), rate)


def _update_all(variable: Any, mean: Any, square: Any, gradient: Any, rate: Any) -> None:
    tf.raw_ops.ResourceApplyAdam(
        var=variable.handle,
        m=mean.handle,
        v=square.handle,
        beta1_power=0.0,  # `rate` holds the bias correction
        beta2_power=0.0,
        lr=rate,
        beta1=BETA_1,
        beta2=BETA_2,
        epsilon=EPSILON,
        grad=gradient,
    )


def _update_rows(variable: Any, mean: Any, square: Any, slices: Any, rate: Any) -> None:
    rows, places = tf.unique(slices.indices)
    gradient = tf.math.unsorted_segment_sum(slices.values, places, tf.size(rows))
    new_mean = BETA_1 * tf.gather(mean, rows) + (1 - BETA_1) * gradient
    new_square = BETA_2 * tf.gather(square, rows) + (1 - BETA_2) * tf.square(gradient)
    new = tf.gather(variable, rows) - rate * new_mean / (tf.sqrt(new_square) + EPSILON)
    for table, values in ((mean, new_mean), (square, new_square), (variable, new)):
        tf.raw_ops.ResourceScatterUpdate(resource=table.handle, indices=rows, updates=values)
