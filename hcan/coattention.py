"""The co-attention layer (section 3.3.1).

Axes: G groups, each of K contexts and the N glosses of their word; n context tokens; m gloss
tokens; d features.
"""

from typing import Any

import keras
from keras import ops

MASKED = -1e9


class CoAttention(keras.layers.Layer):
    """(c, g) = CoAt(C, G), equation 1, for every context and gloss of a group.

    Summing the columns of C A^c is multiplying C by the row sums of A^c, so the matrices of
    equations 4 and 7 are never built.

    Args:
        pooling: "sum" as equations 5 and 8 are printed, or "mean".
        gloss2context, context2gloss: False fills A^c, or A^g, with ones. With both off the layer is
            section 4.4's Avg. Under "mean", equal weights sum to one.
        reach: with a positive value, A gains a learned bias for each distance from the target up to
            this. The bias alone weighs the context where `gloss2context` is off.
        slope: how fast that bias starts out falling with the logarithm of the distance.
        near: whether the softmax of that bias also weighs the context words in equation 8.
        init: U starts uniform within ± this,
        identity: plus this on its diagonal, so that like words attend to each other at once.
    """

    def __init__(
        self,
        pooling: str = "sum",
        gloss2context: bool = True,
        context2gloss: bool = True,
        reach: int = 0,
        slope: float = 1.0,
        init: float = 0.1,
        near: bool = False,
        identity: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.pooling, self.reach, self.slope, self.init = pooling, reach, slope, init
        self.gloss2context, self.context2gloss = gloss2context, context2gloss
        self.near, self.identity = near, identity
        self.attends = gloss2context or context2gloss

    def build(self, context_shape: tuple[int | None, ...]) -> None:
        def falling(shape: tuple[int, ...], dtype: str) -> Any:
            return -self.slope * ops.log1p(ops.abs(ops.arange(shape[0], dtype=dtype) - self.reach))

        def near_diagonal(shape: tuple[int, ...], dtype: str) -> Any:
            uniform = keras.initializers.RandomUniform(-self.init, self.init)(shape, dtype)
            return uniform + self.identity * ops.eye(shape[0], dtype=dtype)

        if self.attends:
            shape = (context_shape[-1],) * 2
            self.similarity = self.add_weight(shape, near_diagonal, name="similarity")
        if self.reach:
            self.distance_bias = self.add_weight(
                (2 * self.reach + 1,), falling, autocast=False, name="distance_bias"
            )

    def call(
        self,
        context: Any,
        gloss: Any,
        in_context: Any,
        in_gloss: Any,
        distances: Any,
        training: bool = False,
    ) -> dict[str, Any]:
        """Attends each way between `context` [G, K, n, d] and `gloss` [G, N, m, d].

        `in_context` [G, K, n] and `in_gloss` [G, N, m] mark real tokens, and `distances` [G, K, n]
        is each token's signed distance from the target.

        Returns c and g as "context" and "gloss" [G, K, N, d], and the weights that made them as
        "context_weights" [G, K, N, n] and "gloss_weights" [G, K, N, m].
        """
        context_mask = ops.cast(in_context, "float32")[:, :, None]  # [G, K, 1, n]
        gloss_mask = ops.cast(in_gloss, "float32")[:, None]  # [G, 1, N, m]
        n, m = (ops.maximum(ops.sum(x, -1, keepdims=True), 1) for x in (context_mask, gloss_mask))
        bias = MASKED * (1 - context_mask)
        if self.reach:
            # One-hot rather than a look-up, so that the gradient is dense.
            places = ops.one_hot(distances + self.reach, 2 * self.reach + 1, dtype="float32")
            bias = bias + ops.sum(places * self.distance_bias, -1)[:, :, None]
        similarity = self._similarity(context, gloss, training) if self.attends else None
        each_pair = ops.ones_like(n * m)

        if self.gloss2context:  # equations 3 to 5
            attention = ops.softmax(ops.transpose(similarity, (0, 1, 3, 4, 2)) + bias[:, :, None])
            context_weights = ops.sum(attention * (gloss_mask / m)[..., None], 3)
        else:
            context_weights = ops.softmax(bias) * each_pair
        if self.context2gloss:  # equations 6 to 8
            attention = ops.softmax(similarity + MASKED * (1 - gloss_mask[:, :, None]))
            shares = ops.transpose(
                ops.softmax(bias) if self.near else context_mask / n, (0, 1, 3, 2)
            )[..., None]
            gloss_weights = ops.sum(attention * shares, 2)
        else:
            gloss_weights = gloss_mask / m * each_pair

        if self.pooling == "sum":
            context_weights = (
                context_weights * (1 if self.gloss2context else n) * (m if self.attends else 1)
            )
            gloss_weights = (
                gloss_weights * (1 if self.context2gloss else m) * (n if self.attends else 1)
            )
        by_gloss = ops.transpose(ops.cast(gloss_weights, gloss.dtype), (0, 2, 1, 3))
        return {
            "context": ops.matmul(ops.cast(context_weights, context.dtype), context),
            "gloss": ops.transpose(ops.matmul(by_gloss, gloss), (0, 2, 1, 3)),
            "context_weights": context_weights,
            "gloss_weights": gloss_weights,
        }

    def _similarity(self, context: Any, gloss: Any, training: bool) -> Any:
        """A = CᵀUG, equation 2, as [G, K, n, N, m].

        U goes on the side with fewer tokens: in training, many contexts share each gloss.
        """
        groups, contexts, n, _ = ops.shape(context)
        _, senses, m, width = ops.shape(gloss)
        left, right = (ops.reshape(x, (-1, width)) for x in (context, gloss))
        if training:
            right = ops.matmul(right, ops.transpose(self.similarity))
        else:
            left = ops.matmul(left, self.similarity)
        left, right = (ops.reshape(x, (groups, -1, width)) for x in (left, right))
        product = ops.matmul(left, ops.transpose(right, (0, 2, 1)))
        return ops.reshape(ops.cast(product, "float32"), (groups, contexts, n, senses, m))

    def get_config(self) -> dict[str, Any]:
        names = (
            "pooling",
            "gloss2context",
            "context2gloss",
            "reach",
            "slope",
            "init",
            "near",
            "identity",
        )
        return super().get_config() | {name: getattr(self, name) for name in names}
