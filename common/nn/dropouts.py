"""Dropout for the networks that `wsd_tag` defines as functions, which we train in Keras."""

from collections.abc import Callable, Sequence

import keras

from common.nn.dropout import KeyedDropout
from common.nn.tensors import Tensor


def dropout_layers(
    rate: float, widths: Sequence[int], policy: keras.DTypePolicy
) -> list[KeyedDropout]:
    """A built layer for each of `widths`, each with masks of its own."""
    layers = []
    for seed, width in enumerate(widths):
        layer = KeyedDropout(rate, seed, dtype=policy)
        layer.build((None, width))
        layers.append(layer)
    return layers


def in_turn(layers: Sequence[KeyedDropout], keys: Tensor | None) -> Callable[[Tensor], Tensor]:
    """A function that applies the next of `layers` each time that it is called."""
    waiting = list(layers)

    def dropout(values: Tensor) -> Tensor:
        layer = waiting.pop(0)
        return layer(values, keys)

    return dropout
