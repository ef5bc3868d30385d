"""A model's weights as named arrays."""

from collections.abc import Sequence

import keras

from common.arrays import Arrays
from common.errors import WsdError


def weight_arrays(variables: Sequence[keras.Variable]) -> Arrays:
    return {_name(variable): variable.numpy() for variable in variables}


def assign_weights(variables: Sequence[keras.Variable], arrays: Arrays, source: str) -> None:
    for variable in variables:
        array = arrays.get(_name(variable))
        if array is None or array.shape != tuple(variable.shape):
            raise WsdError(f"{source}: has no {_name(variable)} of shape {tuple(variable.shape)}")
        variable.assign(array)


def _name(variable: keras.Variable) -> str:
    """The layer's name and the weight's, which are unique within our models."""
    return ".".join(variable.path.split("/")[-2:])
