"""NumPy under the names of `keras.ops`.

A network that is written as a function of its `ops` trains in Keras, and then predicts with this,
without the seconds that TensorFlow takes to load.
"""

from typing import Any

import numpy as np


def __getattr__(name: str) -> Any:
    return getattr(np, name)


def cast(array: np.ndarray, dtype: Any) -> np.ndarray:
    return array.astype(dtype, copy=False)


def no_dropout(array: np.ndarray) -> np.ndarray:
    return array


def relu(array: np.ndarray) -> np.ndarray:
    return np.maximum(array, 0)
