"""An LSTM's recurrence over the slots of `common.nn.packing.Layout`, for TensorFlow on a CPU.

It needs no mask. Going forward, unused slots come after a sequence's end. Going backward they come
first, with a projection of zero, and that leaves a state of zero as it is.
"""

import tensorflow as tf

from common.nn.tensors import Tensor


def projected(inputs: Tensor, used: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """The inputs' part of the gates, for all steps in one product: [slots, 4 units]."""
    # A column of ones carries the bias through the product.
    inputs = tf.concat([inputs, tf.ones_like(inputs[:, :1])], axis=1)
    inputs = tf.where(used[:, None], inputs, tf.zeros((), inputs.dtype))
    return tf.matmul(inputs, tf.concat([kernel, bias[None]], axis=0))


def unrolled(projections: Tensor, recurrent: Tensor, sizes: Tensor, backward: bool) -> Tensor:
    """The states [slots, units], from a graph that holds every step. Its gradient is the faster."""
    by_step = tf.split(projections, sizes)
    if backward:
        by_step.reverse()
    state, memory = _cell(by_step[0], tf.zeros((), tf.float32))
    states = [state]
    for gates in by_step[1:]:
        state, memory = _step(gates, state, memory, recurrent, backward)
        states.append(state)
    if backward:
        states.reverse()
    return tf.concat(states, axis=0)


def looped(projections: Tensor, recurrent: Tensor, sizes: Tensor, backward: bool) -> Tensor:
    """The same, from a loop, which takes far less time to trace."""
    steps = sizes.shape[0]
    units = recurrent.shape[0]
    starts = tf.cumsum(sizes, exclusive=True)
    state_shape = tf.TensorShape([None, units])

    def advance(
        done: Tensor, state: Tensor, memory: Tensor, states: tf.TensorArray
    ) -> tuple[Tensor, Tensor, Tensor, tf.TensorArray]:
        step = steps - 1 - done if backward else done
        gates = projections[starts[step] : starts[step] + sizes[step]]
        state, memory = _step(gates, state, memory, recurrent, backward)
        return done + 1, state, memory, states.write(step, state)

    shape = (sizes[-1] if backward else sizes[0], units)
    initial = (
        0,
        tf.zeros(shape, projections.dtype),
        tf.zeros(shape, tf.float32),
        tf.TensorArray(projections.dtype, steps, element_shape=state_shape, infer_shape=False),
    )
    *_, states = tf.while_loop(
        lambda done, *_: done < steps,
        advance,
        initial,
        shape_invariants=(tf.TensorShape([]), state_shape, state_shape, None),
    )
    return states.concat()


def _step(
    gates: Tensor, state: Tensor, memory: Tensor, recurrent: Tensor, backward: bool
) -> tuple[Tensor, Tensor]:
    size = tf.shape(gates)[0]
    resized = _with_joining_sequences if backward else _without_ended_sequences
    return _cell(gates + tf.matmul(resized(state, size), recurrent), resized(memory, size))


def _without_ended_sequences(state: Tensor, size: Tensor) -> Tensor:
    kept, _ = tf.split(state, [size, -1])  # a split's gradient is cheaper than a slice's
    return kept


def _with_joining_sequences(state: Tensor, size: Tensor) -> Tensor:
    joining = tf.zeros((size - tf.shape(state)[0], state.shape[1]), state.dtype)
    return tf.concat([state, joining], axis=0)


def _cell(gates: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """The next state and memory. It works in float32, which is faster element by element."""
    enter, forget, candidate, leave = (tf.cast(gate, tf.float32) for gate in tf.split(gates, 4, 1))
    memory = tf.sigmoid(forget) * memory + tf.sigmoid(enter) * tf.tanh(candidate)
    state = tf.sigmoid(leave) * tf.tanh(memory)
    return tf.cast(state, gates.dtype), memory
