"""The loss of a choice among senses."""

from keras import ops

from common.nn.tensors import Tensor

MASKED = -1e9  # a score that a softmax gives no weight


def gold_set_loss(scores: Tensor, gold: Tensor) -> Tensor:
    """Minus the logarithm of the probability of all the right senses together.

    `scores` are logits [..., senses], and `gold` marks the right ones. Where it marks none, as in
    padding, the loss is 0.
    """
    gold = ops.cast(gold, "float32")
    losses = ops.logsumexp(scores, -1) - ops.logsumexp(scores + MASKED * (1 - gold), -1)
    return losses * ops.max(gold, -1)
