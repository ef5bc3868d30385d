"""The updates of `common.training.optimizer.RowAdam`, in the pure form that JAX needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import keras

from common.nn.tensors import Tensor
from common.training.optimizer import BETA_1, BETA_2, EPSILON
from common.training.settings import TrainingSettings


class _Trained(NamedTuple):
    """A weight with its two moments, or the same table rows of all three."""

    weight: Tensor
    mean: Tensor
    square: Tensor


class PureRowAdam(keras.optimizers.Optimizer):
    """Holds the moments for `fit`, which hands their values to each step."""

    def __init__(self, model: keras.Model, settings: TrainingSettings) -> None:
        super().__init__(settings.learning_rate, name="row_adam")
        self._settings = settings
        weights = model.trainable_variables
        relative_rate = getattr(model, "relative_rate", lambda _: 1.0)
        self._relative_rates = [relative_rate(weight) for weight in weights]
        self.build(weights)
        self._first_moment = len(self.variables)  # those before are Keras's own
        self.moments = [
            [self.add_variable_from_reference(weight, name) for name in ("mean", "square")]
            for weight in weights
        ]

    def updated(
        self,
        weights: Sequence[Tensor],
        state: Sequence[Tensor],
        gradients: Sequence[Tensor],
        indices_read: Mapping[int, Tensor],
        step: Tensor,
        scale: Tensor,
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The new `weights`, and the new `state`, which is the values of `self.variables`.

        `indices_read` has the table rows that the step read, by each table's place in `weights`.
        `step` counts from 1, and `scale` multiplies both learning rates.
        """
        settings = self._settings
        scale = scale * jnp.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
        means = state[self._first_moment :: 2]
        squares = state[self._first_moment + 1 :: 2]
        new_weights = []
        new_state = list(state[: self._first_moment])
        for place, gradient in enumerate(gradients):
            old = _Trained(weights[place], means[place], squares[place])
            own_scale = scale * self._relative_rates[place]
            table_rate = own_scale * settings.row_learning_rate
            if place not in indices_read:
                new = _adam(old, gradient, own_scale * settings.learning_rate, EPSILON)
            elif settings.row_updates:
                indices = indices_read[place]
                new = _adam_at(indices, old, gradient, table_rate, settings.row_epsilon)
            else:
                new = _adam(old, gradient, table_rate, settings.row_epsilon)
            new_weights.append(new.weight)
            new_state += [new.mean, new.square]
        return new_weights, new_state


def _adam(old: _Trained, gradient: Tensor, rate: Tensor, epsilon: float) -> _Trained:
    """`rate` holds the bias correction."""
    mean = BETA_1 * old.mean + (1 - BETA_1) * gradient
    square = BETA_2 * old.square + (1 - BETA_2) * jnp.square(gradient)
    return _Trained(old.weight - rate * mean / (jnp.sqrt(square) + epsilon), mean, square)


def _adam_at(
    indices: Tensor, old: _Trained, gradient: Tensor, rate: Tensor, epsilon: float
) -> _Trained:
    """JAX's gradient of a table is dense and summed, so a repeated index writes one value twice."""
    taken = _Trained(*(table[indices] for table in old))
    new = _adam(taken, gradient[indices], rate, epsilon)
    written = [table.at[indices].set(values) for table, values in zip(old, new, strict=True)]
    return _Trained(*written)
