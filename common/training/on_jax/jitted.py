"""Compiles a function of Keras models on the JAX backend, for prediction."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import jax
import keras
import numpy as np

from common.nn.tensors import Tensor
from common.training.batching import static_size
from wsd_tag.arrays import Arrays


class Jitted:
    """Calls `function` compiled, once for each shape of batch, and returns NumPy arrays.

    `jax.jit` alone would take the weights as constants, and so miss any later training. This finds
    the variables that `function` reads, and passes their values at each call.
    """

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._variables: list[keras.Variable] | None = None
        self._compiled = jax.jit(self._with_values)
        self._lock = threading.Lock()

    def __call__(self, batch: Mapping[str, Tensor]) -> Any:
        """`batch` may hold TensorFlow's tensors."""
        batch = {name: np.asarray(array) for name, array in batch.items()}
        with self._lock:  # Keras's layers can't be traced on two threads at once
            if self._variables is None:
                with _NotingScope() as scope:
                    jax.eval_shape(self._function, batch)
                self._variables = list(scope.variables.values())
            # One device's copy, or else every device would do the same work.
            values = [variable.value.addressable_data(0) for variable in self._variables]
            outputs = self._compiled(values, batch)
        return jax.device_get(outputs)

    def _with_values(self, values: list[Tensor], batch: Arrays) -> Any:
        with keras.StatelessScope(list(zip(self._variables or (), values, strict=True))):
            return self._function(batch)


def static_padded(array: np.ndarray, axis: int = 0, value: int = 0) -> np.ndarray:
    """Pads the end of one axis, so that `Jitted` meets few shapes."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, static_size(array.shape[axis]) - array.shape[axis])
    return np.pad(array, widths, constant_values=value)


class _NotingScope(keras.StatelessScope):
    """Notes each variable that is read inside it."""

    def __init__(self) -> None:
        super().__init__()
        self.variables: dict[int, keras.Variable] = {}

    def get_current_value(self, variable: keras.Variable) -> Tensor:
        self.variables[id(variable)] = variable
        return super().get_current_value(variable)
