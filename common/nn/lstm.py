"""An LSTM over packed sequences."""

from typing import Any

import keras
from keras import ops


def _split_rows(tensor: Any, sizes: Any) -> list[Any]:
    """Splits axis 0 into parts of `sizes`. On TensorFlow, `ops.split` needs a static length."""
    if keras.backend.backend() != "tensorflow":
        return ops.split(tensor, ops.cumsum(sizes)[:-1])
    import tensorflow as tf

    return tf.split(tensor, sizes)


def _cell(gates: Any, memory: Any, mask: Any) -> tuple[Any, Any]:
    """In float32, which is also the faster for element-wise work."""
    enter, forget, candidate, leave = (ops.cast(x, "float32") for x in ops.split(gates, 4, -1))
    memory = (ops.sigmoid(forget) * memory + ops.sigmoid(enter) * ops.tanh(candidate)) * mask
    return ops.sigmoid(leave) * ops.tanh(memory), memory


class PackedLstm(keras.layers.Layer):
    """Equals Keras's `LSTM`, bidirectional or not, but does no work on padding (`plan_packing`).

    The inputs of all steps are projected by one product, outside the recurrence.
    """

    def __init__(self, units: int, bidirectional: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.bidirectional = units, bidirectional

    def build(self, inputs_shape: tuple[int | None, ...]) -> None:
        def forget_bias(shape: tuple[int, ...], dtype: str) -> Any:
            return ops.cast(ops.equal(ops.arange(shape[0]) // self.units, 1), dtype)

        gates = 4 * self.units
        self.directions = [
            [
                self.add_weight((inputs_shape[-1], gates), "orthogonal", name=f"{name}_kernel"),
                self.add_weight((self.units, gates), "orthogonal", name=f"{name}_recurrent"),
                self.add_weight((gates,), forget_bias, name=f"{name}_bias"),
            ]
            for name in ("forward", "backward")[: 1 + self.bidirectional]
        ]

    def call(self, inputs: Any, used: Any, steps: int, sizes: Any = None) -> Any:
        """Maps [slots, width] to [slots, units for each direction].

        `used` [slots] marks the slots that hold a token. `sizes` [steps] gives the slots of each
        step, and is left out when they are all equal.
        """

        def by_step(tensor: Any) -> list[Any]:
            if sizes is None:
                return ops.split(tensor, steps)
            return _split_rows(tensor, ops.reshape(sizes, (steps,)))

        masks = by_step(ops.cast(used, "float32")[:, None])
        # A column of ones carries the bias through the product.
        inputs = ops.concatenate([inputs, ops.ones_like(inputs[:, :1])], axis=-1)
        outputs = []
        for (kernel, recurrent, bias), way in zip(self.directions, (1, -1), strict=False):
            kernel = ops.concatenate([kernel, ops.expand_dims(bias, 0)])
            recurrent = ops.cast(recurrent.value, inputs.dtype)  # once, not at each step
            states: list[Any] = []
            memory = None
            projections = by_step(ops.matmul(inputs, kernel))
            for gates, mask in list(zip(projections, masks, strict=True))[::way]:
                if states:
                    state, memory = (_resized(x, mask, way) for x in (states[-1], memory))
                    gates = gates + ops.matmul(state, recurrent)
                else:
                    memory = ops.zeros((ops.shape(mask)[0], self.units), "float32")
                state, memory = _cell(gates, memory, mask)
                states.append(ops.cast(state, inputs.dtype))
            outputs.append(ops.concatenate(states[::way]))
        return ops.concatenate(outputs, axis=-1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "bidirectional": self.bidirectional}


def _resized(state: Any, like: Any, way: int) -> Any:
    """Going forward, sequences end and their rows are cut; going backward, they join as zeros."""
    rows, held = ops.shape(like)[0], ops.shape(state)[0]
    if isinstance(rows, int) and rows == held:
        return state
    if way == 1:  # a split's gradient is cheaper than a slice's
        return _split_rows(state, [rows, held - rows])[0]
    return ops.concatenate([state, ops.zeros((rows - held, state.shape[1]), state.dtype)])
