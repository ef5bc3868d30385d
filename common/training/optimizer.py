"""Adam that touches only the table rows that a step has read."""

from collections.abc import Sequence

import tensorflow as tf

from common.nn.tensors import Tensor
from common.training.settings import TrainingSettings

BETA_1 = 0.9
BETA_2 = 0.999
EPSILON = 1e-8

# Slices for a table of which the step read a part, and None for a variable that it didn't use.
type Gradient = tf.Tensor | tf.IndexedSlices | None


class RowAdam:
    """Adam, with sparse gradients summed by table row and applied to those table rows alone.

    Keras's Adam rewrites the whole table at every step, and squares a repeated index's gradients
    before it sums them, which moves that table row too far. Make this in the strategy's scope. Each
    replica calls `apply` with the same gradients and updates its own copy.
    """

    def __init__(
        self,
        variables: Sequence[tf.Variable],
        settings: TrainingSettings,
        relative_rates: Sequence[float] = (),
    ) -> None:
        """Each of `relative_rates` multiplies its variable's learning rate."""
        self.variables = list(variables)
        # For each variable, the running means of its gradient and of its gradient's square.
        self.moments = [[_zeros_like(variable), _zeros_like(variable)] for variable in variables]
        self._relative_rates = relative_rates or [1.0] * len(variables)
        self._settings = settings

    def apply(self, gradients: Sequence[Gradient], step: Tensor, scale: Tensor) -> None:
        """`step` counts from 1, and `scale` multiplies both learning rates."""
        settings = self._settings
        bias_correction = tf.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
        scale = scale * bias_correction
        for variable, moments, relative_rate, gradient in zip(
            self.variables, self.moments, self._relative_rates, gradients, strict=True
        ):
            if isinstance(gradient, tf.IndexedSlices):
                rate = scale * (settings.row_learning_rate * relative_rate)
                update = _update_table_rows if settings.row_updates else _update_all
                update(variable, moments, gradient, rate, settings.row_epsilon)
            elif gradient is not None:
                rate = scale * (settings.learning_rate * relative_rate)
                _update_all(variable, moments, gradient, rate, EPSILON)


def _zeros_like(variable: tf.Variable) -> tf.Variable:
    return tf.Variable(tf.zeros(variable.shape), trainable=False)


def _update_all(
    variable: tf.Variable,
    moments: Sequence[tf.Variable],
    gradient: Gradient,
    rate: Tensor,
    epsilon: float,
) -> None:
    mean, square = moments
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


def _update_table_rows(
    table: tf.Variable,
    moments: Sequence[tf.Variable],
    gradient: tf.IndexedSlices,
    rate: Tensor,
    epsilon: float,
) -> None:
    """Each index is written once, so the result doesn't depend on the order of a GPU's threads."""
    mean, square = moments
    indices, places = tf.unique(gradient.indices)
    summed = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(indices))
    new_mean = BETA_1 * tf.gather(mean, indices) + (1 - BETA_1) * summed
    new_square = BETA_2 * tf.gather(square, indices) + (1 - BETA_2) * tf.square(summed)
    new_values = tf.gather(table, indices) - rate * new_mean / (tf.sqrt(new_square) + epsilon)
    for variable, values in ((mean, new_mean), (square, new_square), (table, new_values)):
        tf.raw_ops.ResourceScatterUpdate(resource=variable.handle, indices=indices, updates=values)
