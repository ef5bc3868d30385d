"""The two things that `keras.ops` can't say to TensorFlow. Other backends get the plain ops."""

import functools
from collections.abc import Callable
from typing import Any

import keras
from keras import ops


def split_rows(tensor: Any, sizes: Any) -> list[Any]:
    """Splits axis 0 into parts of `sizes`. `ops.split` needs that axis's length while tracing."""
    if keras.backend.backend() != "tensorflow":
        return ops.split(tensor, ops.cumsum(sizes)[:-1])
    import tensorflow as tf

    return tf.split(tensor, sizes)


@functools.cache
def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles `function`, from float tensors to float tensors, and its gradient with XLA.

    On a CPU, oneDNN's matrix products beat XLA's and XLA's element-wise loops beat TensorFlow's, so
    a step is fastest with only such parts compiled. The gradient recomputes the forward values,
    which costs less than storing them.
    """
    if keras.backend.backend() != "tensorflow":
        return function
    import tensorflow as tf

    compiled = functools.partial(tf.function, jit_compile=True, autograph=False)
    forward = compiled(function)

    @compiled
    def backward(inputs: Any, upstream: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = tf.nest.flatten(function(*inputs))
        return tape.gradient(outputs, inputs, upstream)

    @tf.custom_gradient
    def call(*inputs: Any) -> Any:
        return forward(*inputs), lambda *upstream: backward(inputs, list(upstream))

    return call
