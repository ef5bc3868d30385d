"""An LSTM over packed sequences."""

from typing import Any, NamedTuple

import keras
from keras import ops

from common.nn.tensors import Shape, Tensor


def is_compiled() -> bool:
    """Whether TensorFlow is tracing for XLA, which needs fixed shapes and has no cuDNN LSTM."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return tf.__internal__.get_enclosing_xla_context() is not None


def skips_padding() -> bool:
    """Whether `PackedLstm` runs its own recurrence here, and so gains from a tight layout."""
    if keras.backend.backend() != "tensorflow" or is_compiled():
        return False
    import tensorflow as tf

    return not tf.config.list_logical_devices("GPU")


class Direction(NamedTuple):
    """One direction's weights, in the form and the order of gates that Keras's `LSTM` has."""

    kernel: keras.Variable  # [width, 4 units]
    recurrent: keras.Variable  # [units, 4 units]
    bias: keras.Variable  # [4 units]


class PackedLstm(keras.layers.Layer):
    """Equals Keras's `LSTM`, bidirectional or not, on the slots of `common.nn.packing.Layout`.

    With TensorFlow on a CPU it does no work on padding (`common.nn.recurrence`). Anywhere else,
    Keras's own layer runs with these weights, and on a GPU that is cuDNN.
    """

    def __init__(self, units: int, bidirectional: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.bidirectional = bidirectional

    def build(self, inputs_shape: Shape) -> None:
        names = ("forward", "backward") if self.bidirectional else ("forward",)
        self._runners = [
            _Runner(self._add_direction(name, inputs_shape[-1]), name == "backward", self)
            for name in names
        ]

    def _add_direction(self, name: str, width: int | None) -> Direction:
        gates = 4 * self.units
        return Direction(
            self.add_weight((width, gates), "orthogonal", name=f"{name}_kernel"),
            self.add_weight((self.units, gates), "orthogonal", name=f"{name}_recurrent"),
            self.add_weight((gates,), self._open_forget_gate, name=f"{name}_bias"),
        )

    def _open_forget_gate(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        gate_numbers = ops.arange(shape[0]) // self.units
        return ops.cast(ops.equal(gate_numbers, 1), dtype)

    def call(
        self,
        inputs: Tensor,
        used: Tensor,
        steps: int,
        sizes: Tensor | None = None,
        indices: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        """Maps [slots, width] to [slots, units for each direction].

        `used` [slots] marks the slots that hold a token; the others' states mean nothing. `sizes`
        [steps] gives the slots of each step, and is left out when they are all equal.

        Where many slots hold the same vector, `inputs` and `used` may list each one once, and
        `indices` [slots] says which is whose. Each is then projected only once.
        """
        if sizes is not None and skips_padding():
            sizes = ops.reshape(sizes, (steps,))
            states = [
                runner.packed(inputs, used, sizes, indices, training) for runner in self._runners
            ]
            return ops.concatenate(states, axis=-1)
        if indices is not None:
            inputs = ops.take(inputs, indices, axis=0)
            used = ops.take(used, indices, axis=0)
        if sizes is None:
            return self._even_steps(inputs, used, steps)
        return self._uneven_steps(inputs, used, ops.reshape(sizes, (steps,)))

    def _padded(self, sequences: Tensor, real: Tensor) -> Tensor:
        """Maps [sequences, steps, width] to [sequences, steps, units for each direction]."""
        # cuDNN refuses an empty sequence, so each gets at least its first step.
        is_first = ops.equal(ops.arange(real.shape[1]), 0)
        mask = ops.logical_or(real, is_first)
        return ops.concatenate([runner.padded(sequences, mask) for runner in self._runners], -1)

    def _even_steps(self, inputs: Tensor, used: Tensor, steps: int) -> Tensor:
        sequences = ops.swapaxes(ops.reshape(inputs, (steps, -1, inputs.shape[-1])), 0, 1)
        real = ops.transpose(ops.reshape(used, (steps, -1)))
        states = self._padded(sequences, real)
        return ops.reshape(ops.swapaxes(states, 0, 1), (-1, states.shape[-1]))

    def _uneven_steps(self, inputs: Tensor, used: Tensor, sizes: Tensor) -> Tensor:
        """Pads every step to the size of the first, and takes that padding out again."""
        stops = ops.cumsum(sizes)
        starts = stops - sizes
        places = ops.arange(sizes[0])[:, None]
        has_slot = places < sizes  # [sequences, steps]
        slots = ops.where(has_slot, starts + places, 0)
        real = ops.logical_and(has_slot, ops.take(used, slots, axis=0))
        states = self._padded(ops.take(inputs, slots, axis=0), real)

        every_slot = ops.arange(ops.shape(inputs)[0])
        slot_steps = ops.searchsorted(stops, every_slot, side="right")
        slot_places = every_slot - ops.take(starts, slot_steps, axis=0)
        flat_states = ops.reshape(states, (-1, states.shape[-1]))
        return ops.take(flat_states, slot_places * sizes.shape[0] + slot_steps, axis=0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "bidirectional": self.bidirectional}


class _Runner:
    """Runs one direction in either way.

    It is a plain object, so that Keras doesn't count the stock layer among the model's own.
    """

    def __init__(self, weights: Direction, backward: bool, owner: PackedLstm) -> None:
        self._weights = weights
        self._backward = backward
        self._stock = keras.layers.LSTM(
            owner.units,
            return_sequences=True,
            go_backwards=backward,
            seed=0,
            dtype=owner.dtype_policy,
            name="stock",
        )
        cell = self._stock.cell
        cell.kernel, cell.recurrent_kernel, cell.bias = weights
        cell.built = self._stock.built = True
        self._stock.supports_masking = True  # or else Keras warns that it drops the mask

    def padded(self, sequences: Tensor, mask: Tensor) -> Tensor:
        self._stock.use_cudnn = False if is_compiled() else "auto"
        states = self._stock(sequences, mask=mask)
        return ops.flip(states, axis=1) if self._backward else states

    def packed(
        self, inputs: Tensor, used: Tensor, sizes: Tensor, indices: Tensor | None, training: bool
    ) -> Tensor:
        from common.nn import recurrence  # here, as the other backends need no TensorFlow

        kernel, recurrent, bias = (ops.cast(weight.value, inputs.dtype) for weight in self._weights)
        projections = recurrence.projected(inputs, used, kernel, bias)
        if indices is not None:
            projections = ops.take(projections, indices, axis=0)
        run = recurrence.unrolled if training else recurrence.looped
        return run(projections, recurrent, sizes, self._backward)
