"""FOFE codes (section 2), for Keras's `ops` or NumPy's.

The recursion z_t = α z_{t-1} + e_t unrolls to a sum of embeddings times powers of α, so all the
codes of a row of text are one matrix product.

Axes: R rows of L tokens, T targets in a row, D features.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np


def powers(forgetting_factors: Sequence[float], order: int, window: int) -> np.ndarray:
    """[2 window + 1, codes]: the weight of a token at each signed distance, in each code.

    For each α come the left codes from the nearest, then the right ones.
    """
    distances = np.arange(-window, window + 1)
    ages = [side * distances - 1 - skip for side in (-1, 1) for skip in range(order)]
    columns = [
        alpha ** np.maximum(age, 0) * (age >= 0) for alpha in forgetting_factors for age in ages
    ]
    table = np.stack(columns, axis=-1).astype(np.float32)
    return table * (table > 1e-20)  # denormal products are slow


def codes(
    ops: Any, table: np.ndarray, embeddings: Any, sentences: Any, first: Any, last: Any
) -> Any:
    """Returns [R, T, codes × D], with the weights that `powers` gave as `table`.

    `embeddings` is [R, L, D]. `sentences` [R, L] is equal for the tokens of one sentence.
    `first` and `last` [R, T] are the positions of each target's first and last token.
    """
    (rows, length, width), window = ops.shape(embeddings), len(table) // 2
    positions = ops.arange(length, dtype="int32")[None, :, None]
    first, last = first[:, None], last[:, None]
    distances = ops.minimum(positions - first, 0) + ops.maximum(positions - last, 0)
    own = ops.sum(sentences[:, :, None] * ops.cast(ops.equal(positions, first), "int32"), 1)
    counts = ops.equal(sentences[:, :, None], own[:, None]) & (ops.abs(distances) <= window)
    # Distance 0, the target's own, has no weight in any code.
    places = ops.where(counts, distances, 0) + window
    weights = ops.take(ops.cast(table, embeddings.dtype), places, axis=0)
    weights = ops.transpose(ops.reshape(weights, (rows, length, -1)), (0, 2, 1))
    return ops.reshape(ops.matmul(weights, embeddings), (rows, -1, table.shape[1] * width))
