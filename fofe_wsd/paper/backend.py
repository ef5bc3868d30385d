"""Running the model outside training: TensorFlow traces once, and JAX compiles each shape."""

from collections.abc import Callable
from typing import Any

import keras

from common.training.step import traced
from wsd_tag.arrays import Arrays


def needs_static() -> bool:
    """Whether the encoder's inputs must be static, as only TensorFlow traces unknown sizes."""
    return keras.backend.backend() != "tensorflow"


def compiled(function: Callable[[Any], Any], batch: Arrays) -> Callable[[Arrays], Any]:
    """`function`, which calls Keras models, made fast for batches like `batch`."""
    if keras.backend.backend() != "jax":
        return traced(function, batch)
    from common.training.on_jax.jitted import Jitted

    return Jitted(function)


def with_few_shapes(rows: Arrays) -> Arrays:
    """On JAX, pads what `TargetRows` gives. The extra targets come last, and mean nothing."""
    if keras.backend.backend() != "jax":
        return rows
    from common.training.on_jax.jitted import static_padded

    padded = {name: static_padded(array) for name, array in rows.items()}
    for name in ("tokens", "sentences"):  # no sentence has the number 0
        padded[name] = static_padded(padded[name], axis=1)
    return padded
