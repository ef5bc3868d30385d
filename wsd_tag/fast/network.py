"""The fast model's context network. It trains in Keras and predicts in NumPy.

Axes: T targets, V distinct tokens in a batch, D components of a word's vector, C FOFE codes.
"""

from collections.abc import Callable, Mapping

import numpy as np

from wsd_tag.arrays import Ops, Tensor
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fofe.codes import codes, powers
from wsd_tag.records import POS_NAMES


def code_weights(settings: FastSettings) -> np.ndarray:
    """First-order `powers`, scaled so that each code has a word's variance."""
    table = powers(settings.forgetting_factors, order=1, window=settings.window)
    return table / np.linalg.norm(table, axis=0)


def weight_shapes(settings: FastSettings, width: int) -> dict[str, tuple[int, ...]]:
    """`width` is D."""
    code_count = 2 * len(settings.forgetting_factors)
    code_size = settings.code_size or width
    input_size = (code_count + 1) * code_size + width  # the codes, the topic and the target
    narrowing = dict.fromkeys(("narrow_token", "narrow_topic"), (width, code_size))
    return {
        **(narrowing if settings.code_size else {}),
        "token_in": (width, settings.token_size),
        "token_bias": (settings.token_size,),
        "token_out": (settings.token_size, width),
        "pos": (len(POS_NAMES), width),
        "hidden": (input_size, settings.hidden_size),
        "hidden_bias": (settings.hidden_size,),
        "gate": (width, settings.hidden_size),
        "context": (settings.hidden_size, settings.sense_size),
        "target": (width, settings.sense_size),
    }


def contexts(
    ops: Ops,
    w: Mapping[str, Tensor],
    table: np.ndarray,
    batch: Mapping[str, Tensor],
    dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    """[T, sense_size], from weights `w`, the `table` of `code_weights`, and a `ContextBatch`."""
    width = w["token_in"].shape[0]

    def matrix(name: str, columns: int) -> Tensor:
        """In the weights' precision, and with a width that is known when a graph is traced."""
        return ops.reshape(ops.cast(batch[name], w["hidden"].dtype), (-1, columns))

    vectors = matrix("vectors", width)
    topics = matrix("topics", width)
    pos = matrix("pos", len(POS_NAMES))

    # A residual layer on each token. A sum of plain vectors would blur its words more.
    change = ops.relu(ops.matmul(vectors, w["token_in"]) + w["token_bias"])
    states = vectors + ops.matmul(change, w["token_out"])  # [V, D]

    # A target is the mean of its first and last token, and its part of speech.
    first_states = ops.take(states, batch["ends"][:, 0], axis=0)
    last_states = ops.take(states, batch["ends"][:, 1], axis=0)
    targets = (first_states + last_states) * 0.5 + ops.matmul(pos, w["pos"])  # [T, D]

    if "narrow_token" in w:  # most of the time goes on the hidden layer, which reads these
        states = ops.matmul(states, w["narrow_token"])
        topics = ops.matmul(topics, w["narrow_topic"])
    embeddings = ops.take(states, batch["tokens"], axis=0)
    slot_codes = codes(ops, table, embeddings, batch["sentences"], batch["first"], batch["last"])
    slot_codes = ops.reshape(slot_codes, (-1, table.shape[1] * states.shape[1]))
    target_codes = ops.take(slot_codes, batch["chosen"], axis=0)  # [T, C × D]

    # One hidden layer, in which the target decides which units matter.
    inputs = dropout(ops.concatenate([target_codes, topics, targets], axis=1))
    hidden = ops.relu(ops.matmul(inputs, w["hidden"]) + w["hidden_bias"])
    gate = ops.relu(ops.matmul(targets, w["gate"]) * 0.5 + 0.5)
    gated = dropout(hidden * gate)
    return ops.matmul(gated, w["context"]) + ops.matmul(targets, w["target"])
