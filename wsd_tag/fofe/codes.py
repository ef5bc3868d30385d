"""FOFE codes, for Keras's `ops` or NumPy's.

The paper (Zhu, Xu and Jiang) doesn't number its equations, so they go by their sections here.

Section 2 defines the code of the words w_1 … w_t, for a forgetting factor α:

    z_0 = 0
    z_t = α z_{t-1} + e_t

which unrolls to

    z_t = e_t + α e_{t-1} + α² e_{t-2} + …

Section 3.1 gives a target two codes. The left one reads the words before it from left to right, and
the right one reads the words after it from right to left. At order 2, each is [z_T, z_{T-1}].

The paper's e_t is one-hot. The code is linear in it, so coding the words' embeddings equals
embedding the code. All the codes of a row of text are then one product of two matrices: the powers
of α, and the embeddings.

Axes: R rows of L tokens, T targets in a row, C codes of a target, D features.
"""

from collections.abc import Sequence

import numpy as np

from wsd_tag.arrays import Ops, Tensor

_LEFT = -1  # the sign of a token's distance from the target
_RIGHT = 1
_NEGLIGIBLE = 1e-20  # smaller powers become 0, as products with denormal numbers are slow


def _unrolled(alpha: float, ages: np.ndarray) -> np.ndarray:
    """Section 2: the weight in z_t of e_{t - age}. A word after w_t, of negative age, has none."""
    return np.where(ages >= 0, alpha ** np.maximum(ages, 0), 0)


def powers(forgetting_factors: Sequence[float], order: int, window: int) -> np.ndarray:
    """Section 3.1: [2 window + 1, C], the weight of a token in each of a target's codes.

    The first axis is the token's distance from the target, from -window to window. For each α come
    the left codes z_T, z_{T-1}, …, and then the right ones.

    >>> powers([0.5], order=1, window=2).T.tolist()
    [[0.5, 1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.5]]
    """
    distances = np.arange(-window, window + 1)
    columns = []
    for alpha in forgetting_factors:
        for side in (_LEFT, _RIGHT):
            ages = side * distances - 1  # w_T, of age 0, is the target's neighbour on that side
            for skipped in range(order):  # the code z_{T - skipped}
                columns.append(_unrolled(alpha, ages - skipped))
    table = np.stack(columns, axis=-1).astype(np.float32)
    return np.where(table > _NEGLIGIBLE, table, 0)


def codes(
    ops: Ops, table: np.ndarray, embeddings: Tensor, sentences: Tensor, first: Tensor, last: Tensor
) -> Tensor:
    """Section 3.1: [R, T, C × D], each target's codes, concatenated.

    table: what `powers` gives.
    embeddings: [R, L, D], the e_t.
    sentences: [R, L], equal for the tokens of one sentence.
    first, last: [R, T], the positions of each target's first and last token.
    """
    rows, length, features = ops.shape(embeddings)
    window = len(table) // 2
    code_count = table.shape[1]

    distances = _distances(ops, sentences, first, last, length, window)
    weights = ops.take(ops.cast(table, embeddings.dtype), distances + window, axis=0)
    weights = ops.reshape(weights, (rows, length, -1))  # [R, L, T × C]
    z = ops.matmul(ops.transpose(weights, (0, 2, 1)), embeddings)  # [R, T × C, D]
    return ops.reshape(z, (rows, -1, code_count * features))


def _distances(
    ops: Ops, sentences: Tensor, first: Tensor, last: Tensor, length: Tensor, window: int
) -> Tensor:
    """[R, L, T]: each token's distance from each target, negative on its left.

    The target's own tokens have distance 0, which has no weight in any code. So the tokens of other
    sentences, and those beyond the window, are given that distance too.
    """
    positions = ops.arange(length, dtype="int32")[None, :, None]
    first = first[:, None, :]
    last = last[:, None, :]
    distances = ops.minimum(positions - first, 0) + ops.maximum(positions - last, 0)

    token_sentences = sentences[:, :, None]
    is_first = ops.equal(positions, first)
    target_sentences = ops.sum(ops.where(is_first, token_sentences, 0), axis=1, keepdims=True)
    in_sentence = ops.equal(token_sentences, target_sentences)
    in_window = ops.abs(distances) <= window
    return ops.where(in_sentence & in_window, distances, 0)
