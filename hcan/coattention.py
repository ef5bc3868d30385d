"""The co-attention layer: section 3.3.1 of Luo et al. `CoAttention._coattend` has the equations.

Axes: G groups, each of K contexts and N glosses; n context tokens; m gloss tokens; d features. The
paper puts the features first, and here they come last.

This module needs only Keras, so that any application can import it.
"""

import dataclasses
from typing import Any, NamedTuple

import keras
from keras import ops

type Tensor = Any  # of any backend
type Shape = tuple[int | None, ...]

_NO_WEIGHT = -1e9  # a logit that a softmax ignores


class Attended(NamedTuple):
    """For each context with each gloss of its group."""

    context: Tensor  # c [G, K, N, d]
    gloss: Tensor  # g [G, K, N, d]
    context_weights: Tensor  # [G, K, N, n], each token's part in c
    gloss_weights: Tensor  # [G, K, N, m], each token's part in g


@dataclasses.dataclass(frozen=True)
class _Tokens:
    """What is known of the contexts' tokens, [G, K, n], or of the glosses', [G, N, m]."""

    vectors: Tensor  # with a further axis of d
    real: Tensor  # 1 for a token, and 0 for padding
    bias: Tensor  # what a softmax over these tokens adds to its logits


@keras.saving.register_keras_serializable("hcan")
class CoAttention(keras.layers.Layer):
    """(c, g) = CoAt(C, G), equation 1: a context and a gloss, each summed as the other attends.

    Call it as `layer(context, gloss)` or `layer([context, gloss])`, on [batch, n, d] and
    [batch, m, d]. It returns c and g, each [batch, d]. Given [batch, K, n, d] and [batch, N, m, d],
    it pairs each of K contexts with each of N glosses, and c and g are [batch, K, N, d].

    The defaults are the printed equations.

    Args:
        pooling: "sum" as equations 5 and 8 are printed, or "mean".
        gloss2context, context2gloss: False fills A^c, or A^g, with ones. With both off the layer is
            section 4.4's Avg. Under "mean", equal weights sum to one.
        reach: with a positive value, A gains a learned bias for each distance from the target up to
            this. The bias alone weighs the context where `gloss2context` is off.
        slope: how fast that bias starts out falling with the logarithm of the distance.
        init: U starts uniform within ± this,
        identity: plus this on its diagonal, so that like words attend to each other at once.
        near: whether the softmax of that bias also weighs the context words in equation 8.

    Call arguments:
        context_mask, gloss_mask: true for real tokens, [batch, n] and [batch, m]. Keras's own masks
            arrive here. `mask=[context_mask, gloss_mask]` says the same.
        distances: each context token's signed distance from the target, if `reach` is positive.
        return_attention_scores: also return each token's weight in c, [batch, n], and in g,
            [batch, m].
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
        if pooling not in ("sum", "mean"):
            raise ValueError(f'pooling must be "sum" or "mean", not {pooling!r}')
        if reach < 0:
            raise ValueError(f"reach must be at least 0, not {reach}")
        self.pooling = pooling
        self.gloss2context = gloss2context
        self.context2gloss = context2gloss
        self.reach = reach
        self.slope = slope
        self.init = init
        self.near = near
        self.identity = identity
        self.attends = gloss2context or context2gloss
        self.supports_masking = True

    # The paper's equations.

    def _coattend(self, context: _Tokens, gloss: _Tokens, training: bool) -> Attended:
        # Equation 2: A = Cᵀ U G, as [G, K, n, N, m].
        similarity = self._bilinear(context.vectors, gloss.vectors, training)

        # Equation 3: A^c, a softmax over the context for each gloss token, as [G, K, N, m, n].
        by_gloss_token = ops.transpose(similarity, (0, 1, 3, 4, 2))
        context_attention = ops.softmax(by_gloss_token + context.bias[:, :, None, None])
        # Equations 4 and 5: c sums the columns of C A^c. Summing those of A^c first is cheaper.
        gloss_votes = self._equal_votes(gloss)[:, None, :, :, None]
        context_weights = ops.sum(context_attention * gloss_votes, axis=3)

        # Equation 6: A^g, a softmax over the gloss for each context token, as [G, K, n, N, m].
        gloss_attention = ops.softmax(similarity + gloss.bias[:, None, None])
        # Equations 7 and 8: g sums the columns of G A^g, in the same way.
        context_votes = self._context_votes(context)[:, :, :, None, None]
        gloss_weights = ops.sum(gloss_attention * context_votes, axis=2)

        if not self.gloss2context:
            context_weights = self._without_gloss2context(context, gloss)
        if not self.context2gloss:
            gloss_weights = self._without_context2gloss(context, gloss)
        return _weighted_sums(context, gloss, context_weights, gloss_weights)

    def _bilinear(self, context: Tensor, gloss: Tensor, training: bool) -> Tensor:
        """U goes on the side with fewer tokens: in training, many contexts share each gloss."""
        groups, contexts, n, width = ops.shape(context)
        _, glosses, m, _ = ops.shape(gloss)
        left = ops.reshape(context, (-1, width))
        right = ops.reshape(gloss, (-1, width))
        if training:
            right = ops.matmul(right, ops.transpose(self.similarity))
        else:
            left = ops.matmul(left, self.similarity)
        left = ops.reshape(left, (groups, contexts * n, width))
        right = ops.reshape(right, (groups, glosses * m, width))
        product = ops.matmul(left, ops.swapaxes(right, 1, 2))
        return ops.reshape(ops.cast(product, "float32"), (groups, contexts, n, glosses, m))

    # The departures. A token's vote is how much its column counts in equation 5 or 8.

    def _equal_votes(self, tokens: _Tokens) -> Tensor:
        """One each as printed. Under "mean" they sum to one."""
        if self.pooling == "sum":
            return tokens.real
        return tokens.real / ops.maximum(_total(tokens.real), 1)

    def _near_votes(self, context: _Tokens) -> Tensor:
        """As many votes in all, but shared out by the distance bias."""
        return ops.softmax(context.bias) * _total(self._equal_votes(context))

    def _context_votes(self, context: _Tokens) -> Tensor:
        return self._near_votes(context) if self.near else self._equal_votes(context)

    def _bias_by_distance(self, distances: Tensor) -> Tensor:
        indices = ops.clip(distances, -self.reach, self.reach) + self.reach
        # One-hot rather than a look-up, so that the gradient is dense.
        one_hot = ops.one_hot(indices, 2 * self.reach + 1, dtype="float32")
        return ops.sum(one_hot * ops.cast(self.distance_bias, "float32"), axis=-1)

    # The ablations of section 4.4.

    def _without_gloss2context(self, context: _Tokens, gloss: _Tokens) -> Tensor:
        """Every column of A^c is the same."""
        return self._near_votes(context)[:, :, None] * _total(self._equal_votes(gloss))[:, None]

    def _without_context2gloss(self, context: _Tokens, gloss: _Tokens) -> Tensor:
        """Every column of A^g is the same."""
        return self._equal_votes(gloss)[:, None] * _total(self._equal_votes(context))[:, :, None]

    def _average(self, context: _Tokens, gloss: _Tokens) -> Attended:
        """Avg: neither side looks at the other."""
        each_pair = ops.ones_like(context.real[:, :, None, :1] * gloss.real[:, None, :, :1])
        context_weights = self._near_votes(context)[:, :, None] * each_pair
        gloss_weights = self._equal_votes(gloss)[:, None] * each_pair
        return _weighted_sums(context, gloss, context_weights, gloss_weights)

    # What Keras asks of a layer.

    def build(self, context_shape: Any, gloss_shape: Shape | None = None) -> None:
        if isinstance(context_shape[0], list | tuple):
            context_shape, gloss_shape = _pair(context_shape)
        _check_shapes(context_shape, gloss_shape)
        width = context_shape[-1]
        if self.attends:
            self.similarity = self.add_weight((width, width), self._initial_u, name="similarity")
        if self.reach:
            self.distance_bias = self.add_weight(
                (2 * self.reach + 1,), self._initial_bias, autocast=False, name="distance_bias"
            )

    def _initial_u(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        uniform = keras.initializers.RandomUniform(-self.init, self.init)(shape, dtype)
        return uniform + self.identity * ops.eye(shape[0], dtype=dtype)

    def _initial_bias(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        distances = ops.arange(shape[0], dtype=dtype) - self.reach
        return -self.slope * ops.log1p(ops.abs(distances))

    def call(
        self,
        context: Tensor,
        gloss: Tensor | None = None,
        context_mask: Tensor | None = None,
        gloss_mask: Tensor | None = None,
        distances: Tensor | None = None,
        mask: list[Tensor | None] | None = None,
        return_attention_scores: bool = False,
        training: bool = False,
    ) -> tuple[Tensor, ...]:
        if gloss is None:
            context, gloss = _pair(context)
        context_mask, gloss_mask = _chosen_masks(context_mask, gloss_mask, mask)
        bias = None
        if self.reach:
            if distances is None:
                raise ValueError("a CoAttention with a positive reach needs `distances`")
            bias = self._bias_by_distance(distances)
        contexts = _grouped_tokens(context, context_mask, bias)
        glosses = _grouped_tokens(gloss, gloss_mask)
        if self.attends:
            outputs = tuple(self._coattend(contexts, glosses, training))
        else:
            outputs = tuple(self._average(contexts, glosses))
        if len(context.shape) == 3:
            outputs = tuple(output[:, 0, 0] for output in outputs)
        return outputs if return_attention_scores else outputs[:2]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> None:
        """The outputs have no axis of tokens, so the masks end here."""

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "pooling": self.pooling,
            "gloss2context": self.gloss2context,
            "context2gloss": self.context2gloss,
            "reach": self.reach,
            "slope": self.slope,
            "init": self.init,
            "near": self.near,
            "identity": self.identity,
        }


def _total(values: Tensor) -> Tensor:
    return ops.sum(values, axis=-1, keepdims=True)


def _weighted_sums(
    context: _Tokens, gloss: _Tokens, context_weights: Tensor, gloss_weights: Tensor
) -> Attended:
    dtype = context.vectors.dtype
    # A softmax over nothing but padding is uniform, and that mustn't count.
    context_weights = context_weights * context.real[:, :, None]
    gloss_weights = gloss_weights * gloss.real[:, None]
    c = ops.matmul(ops.cast(context_weights, dtype), context.vectors)
    by_gloss = ops.swapaxes(ops.cast(gloss_weights, dtype), 1, 2)
    g = ops.swapaxes(ops.matmul(by_gloss, gloss.vectors), 1, 2)
    return Attended(c, g, context_weights, gloss_weights)


def _grouped_tokens(vectors: Tensor, mask: Tensor | None, bias: Tensor | None = None) -> _Tokens:
    """A lone context or gloss becomes a group of one."""
    real = ops.cast(ops.ones_like(vectors[..., 0]) if mask is None else mask, "float32")
    padding_bias = _NO_WEIGHT * (1 - real)
    bias = padding_bias if bias is None else padding_bias + bias
    if len(vectors.shape) == 3:
        return _Tokens(vectors[:, None], real[:, None], bias[:, None])
    return _Tokens(vectors, real, bias)


def _chosen_masks(
    context_mask: Tensor | None, gloss_mask: Tensor | None, mask: list[Tensor | None] | None
) -> tuple[Tensor | None, Tensor | None]:
    """Keras passes the masks of `[context, gloss]` as a list, in `mask` or in `context_mask`."""
    if isinstance(context_mask, list | tuple):
        context_mask, listed_gloss_mask = context_mask
        gloss_mask = listed_gloss_mask if gloss_mask is None else gloss_mask
    if mask is not None:
        first, second = _pair(mask)
        context_mask = context_mask if first is None else first
        gloss_mask = gloss_mask if second is None else second
    return context_mask, gloss_mask


def _pair(values: Any) -> tuple[Any, Any]:
    if not isinstance(values, list | tuple) or len(values) != 2:
        raise ValueError("CoAttention takes two inputs, a context and a gloss, and a mask for each")
    return values[0], values[1]


def _check_shapes(context: Shape, gloss: Shape | None) -> None:
    if gloss is None:
        raise ValueError("CoAttention takes two inputs, a context and a gloss")
    if len(context) not in (3, 4) or len(gloss) != len(context) or gloss[-1] != context[-1]:
        raise ValueError(
            "CoAttention takes a context [batch, n, d] and a gloss [batch, m, d], "
            f"not {list(context)} and {list(gloss)}"
        )
