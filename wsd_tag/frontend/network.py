"""The network that chooses among a text's readings. It trains in Keras and predicts in NumPy.

Axes: L tokens, R readings, K readings that start at one token.
"""

from collections.abc import Callable, Mapping

from wsd_tag.arrays import Ops, Tensor
from wsd_tag.frontend.features import CLUES, FACTS

ABSENT = -1e9  # the score of an option that only pads


def option_scores(
    ops: Ops,
    w: Mapping[str, Tensor],
    batch: Mapping[str, Tensor],
    dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    """[L, K]: the log odds of each reading that starts at a token, against starting none.

    `w` holds the weights, and `batch` is a `ReadingBatch`.
    """
    # The reshapes make these widths known when a graph is traced.
    clues = ops.reshape(batch["clues"], (-1, CLUES))
    facts = ops.reshape(batch["facts"], (-1, FACTS))

    # Each token on its own.
    vectors = ops.take(w["tokens_table"], batch["tokens"], axis=0)
    shapes = ops.take(w["shapes_table"], batch["shapes"], axis=0)
    inputs = ops.concatenate([vectors, shapes, clues], axis=1)
    tokens = dropout(ops.relu(ops.matmul(inputs, w["token"]) + w["token_bias"]))

    # Each token among its neighbours.
    windows = ops.take(ops.concatenate([w["outside"], tokens]), batch["around"], axis=0)
    windows = ops.reshape(windows, (-1, w["window"].shape[0]))
    states = dropout(ops.relu(ops.matmul(windows, w["window"]) + w["window_bias"]))

    # Each reading, from its facts and its two ends.
    from_facts = ops.matmul(facts, w["facts"])
    from_first = ops.take(ops.matmul(states, w["first"]), batch["first"], axis=0)
    from_last = ops.take(ops.matmul(states, w["last"]), batch["last"], axis=0)
    hidden = ops.relu(from_facts + from_first + from_last)
    scores = ops.reshape(ops.matmul(hidden, w["score"]), (-1,))  # [R]

    padding = ops.full((1,), ABSENT, dtype="float32")  # what option 0 gets
    return ops.take(ops.concatenate([padding, scores]), batch["options"], axis=0)
