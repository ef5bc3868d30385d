"""The network that chooses among a text's readings. It trains in Keras and predicts in NumPy.

Axes: L tokens, R readings.
"""

from collections.abc import Callable, Mapping

from wsd_tag.arrays import Ops, Tensor

ABSENT = -1e9  # the score of an option that only pads


def reading_scores(
    ops: Ops,
    w: Mapping[str, Tensor],
    batch: Mapping[str, Tensor],
    dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    """[R]: the log odds of each reading, against its first token starting none.

    `w` holds the weights, and `batch` is a `ReadingBatch`.
    """
    # The reshapes make these widths known when a graph is traced.
    clue_count = w["token"].shape[0] - w["tokens_table"].shape[1] - w["shapes_table"].shape[1]
    clues = ops.reshape(batch["clues"], (-1, clue_count))
    facts = ops.reshape(batch["facts"], (-1, w["facts"].shape[0]))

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
    return ops.reshape(ops.matmul(hidden, w["score"]), (-1,))
