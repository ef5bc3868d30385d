"""Adam that touches only the table rows that a step has read."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from common.training.settings import TrainingSettings

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


class RowAdam:
    """Adam, with sparse gradients summed by row and applied to those rows alone.

    Keras's Adam rewrites the whole table at every step, and squares a repeated row's gradients
    before it sums them, which moves that row too far. Make this in the strategy's scope. Each
    replica calls `apply` with the same gradients and updates its own copy.
    """

    def __init__(
        self,
        variables: Sequence[tf.Variable],
        settings: TrainingSettings,
        relative_rates: Sequence[float] = (),
    ) -> None:
        self.variables = list(variables)
        self._relative_rates = relative_rates or [1.0] * len(variables)
        self.moments = [
            [tf.Variable(tf.zeros(v.shape), trainable=False) for _ in range(2)] for v in variables
        ]
        self._settings = settings

    def apply(self, gradients: Sequence[Any], step: tf.Tensor, scale: tf.Tensor) -> None:
        """`step` counts from 1, and `scale` multiplies both learning rates."""
        settings = self._settings
        scale *= tf.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
        for variable, (mean, square), relative, gradient in zip(
            self.variables, self.moments, self._relative_rates, gradients, strict=True
        ):
            rate, epsilon, update = settings.learning_rate, EPSILON, _update_all
            if isinstance(gradient, tf.IndexedSlices):
                rate, epsilon = settings.row_learning_rate, settings.row_epsilon
                update = _update_rows if settings.row_updates else _update_all
            if gradient is not None:
                update(variable, mean, square, gradient, scale * (rate * relative), epsilon)


def _update_all(
    variable: Any, mean: Any, square: Any, gradient: Any, rate: Any, epsilon: float
) -> None:
    tf.raw_ops.ResourceApplyAdam(
        var=variable.handle,
        m=mean.handle,
        v=square.handle,
        beta1_power=0.0,  # `rate` holds the bias correction
        beta2_power=0.0,
        lr=rate,
        beta1=BETA_1,
        beta2=BETA_2,
        epsilon=epsilon,
        grad=tf.convert_to_tensor(gradient),
    )


def _update_rows(
    variable: Any, mean: Any, square: Any, gradient: Any, rate: Any, epsilon: float
) -> None:
    rows, places = tf.unique(gradient.indices)
    summed = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
    new_mean = BETA_1 * tf.gather(mean, rows) + (1 - BETA_1) * summed
    new_square = BETA_2 * tf.gather(square, rows) + (1 - BETA_2) * tf.square(summed)
    new = tf.gather(variable, rows) - rate * new_mean / (tf.sqrt(new_square) + epsilon)
    for table, values in ((mean, new_mean), (square, new_square), (variable, new)):
        tf.raw_ops.ResourceScatterUpdate(resource=table.handle, indices=rows, updates=values)
