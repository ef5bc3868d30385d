"""From a transformer's states to context vectors. It trains in Keras and predicts in NumPy.

Axes: T targets, d features of a state.
"""

from collections.abc import Callable, Mapping

from wsd_tag.arrays import Ops, Tensor


def weight_shapes(width: int, hidden_size: int, sense_size: int) -> dict[str, tuple[int, ...]]:
    """`width` is d."""
    return {
        "hidden": (width, hidden_size),
        "hidden_bias": (hidden_size,),
        "context": (hidden_size, sense_size),
        "target": (width, sense_size),
    }


def contexts(
    ops: Ops,
    w: Mapping[str, Tensor],
    first_states: Tensor,
    last_states: Tensor,
    dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    """[T, sense_size], from the states [T, d] of each target's first and last token."""
    targets = dropout((first_states + last_states) * 0.5)
    hidden = dropout(ops.relu(ops.matmul(targets, w["hidden"]) + w["hidden_bias"]))
    return ops.matmul(hidden, w["context"]) + ops.matmul(targets, w["target"])
