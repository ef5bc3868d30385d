"""The FOFE layer. It needs only Keras, on any backend.

The paper gives its equations no numbers, so the functions below name its sections, in order.
"""

import numbers
from collections.abc import Sequence
from typing import Any, TypedDict

import keras
from keras import ops

from wsd_tag.fofe.codes import codes, powers

type Tensor = Any  # not imported from `common`, as an application may have its own

_NEGLIGIBLE = 1e-20  # a weight that is lost in any sum, and whose products are slow
_LONGEST = 2**31  # tokens in a sequence whose length is unknown


class Targets(TypedDict):
    """Some of the words in rows of running text."""

    sentences: Tensor  # [rows, tokens], equal for the tokens of one sentence
    first: Tensor  # [rows, targets], the position of each target's first token
    last: Tensor  # [rows, targets], and of its last


@keras.saving.register_keras_serializable("fofe_wsd")
class Fofe(keras.layers.Layer):
    """Fixed-size ordinally forgetting encoding of each token's context (Zhu, Xu and Jiang).

    Maps [batch, tokens, features] to [batch, tokens, codes × features]. For each forgetting factor
    come a token's `order` left codes, nearest first, and then its right ones. No code holds the
    token itself. A masked token is skipped as if it weren't there, and its own codes are zeros.

    Args:
        forgetting_factors: Each α, from 0 to 1.
        order: How many consecutive codes to take on each side.
        window: How many tokens on each side reach the codes. By default, all do.
    """

    def __init__(
        self,
        forgetting_factors: float | Sequence[float],
        order: int = 1,
        window: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.forgetting_factors = _checked_factors(forgetting_factors)
        self.order = _checked_count("order", order, least=1)
        self.window = None if window is None else _checked_count("window", window, self.order)
        self.codes = 2 * self.order * len(self.forgetting_factors)
        self.input_spec = keras.InputSpec(ndim=3)
        self.supports_masking = True

    def call(
        self, embeddings: Tensor, mask: Tensor = None, targets: Targets | None = None
    ) -> Tensor:
        """With `targets`, returns only their codes, as [rows, targets, codes × features].

        That is one matrix product, and so the faster for short rows. It needs a `window`.
        """
        if targets is not None:
            return self._codes_of_targets(embeddings, targets, mask)
        # A long sum of 16-bit numbers would lose its small terms.
        sum_dtype = "float64" if self.compute_dtype == "float64" else "float32"
        embeddings = ops.cast(embeddings, sum_dtype)
        if mask is None:
            return self._context_codes(embeddings)
        mask = ops.cast(mask, "bool")
        to_front, from_front = _unmasked_first(mask)
        closed_up = _reordered(_zero_where_masked(embeddings, mask), to_front)
        return _zero_where_masked(_reordered(self._context_codes(closed_up), from_front), mask)

    def _context_codes(self, embeddings: Tensor) -> Tensor:
        """Section 3.1: the words before a target are encoded from left to right, those after it
        from right to left, and the codes are concatenated.
        """
        backwards = ops.flip(embeddings, axis=1)
        parts = []
        for alpha in self.forgetting_factors:
            left = self._preceding_codes(embeddings, alpha)
            right = [ops.flip(code, axis=1) for code in self._preceding_codes(backwards, alpha)]
            parts += [*left, *right]
        return ops.cast(ops.concatenate(parts, axis=-1), self.compute_dtype)

    def _preceding_codes(self, embeddings: Tensor, alpha: float) -> list[Tensor]:
        """Section 3.1, higher orders: token t gets z_{t-1}, z_{t-2} and so on to z_{t-order}."""
        z = _recursion(embeddings, alpha)
        preceding = []
        for distance in range(1, self.order + 1):
            code = _delayed(z, distance)
            if self.window is not None:  # take away what came from beyond the window
                beyond = self.window + 1
                code = code - alpha ** (beyond - distance) * _delayed(z, beyond)
            preceding.append(code)
        return preceding

    def _codes_of_targets(self, embeddings: Tensor, targets: Targets, mask: Tensor) -> Tensor:
        if self.window is None or mask is not None:
            raise ValueError("Fofe: `targets` needs a layer with a `window`, and no mask")
        table = powers(self.forgetting_factors, self.order, self.window)
        return codes(
            ops, table, embeddings, targets["sentences"], targets["first"], targets["last"]
        )

    def compute_output_spec(
        self, embeddings: Tensor, mask: Tensor = None, targets: Targets | None = None
    ) -> keras.KerasTensor:
        batch, tokens, width = self.compute_output_shape(embeddings.shape)
        positions = tokens if targets is None else targets["first"].shape[1]
        return keras.KerasTensor((batch, positions, width), self.compute_dtype)

    def compute_output_shape(self, embeddings_shape: Sequence[Any]) -> tuple[int | None, ...]:
        batch, tokens, features = embeddings_shape
        return batch, tokens, None if features is None else self.codes * features

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "forgetting_factors": self.forgetting_factors,
            "order": self.order,
            "window": self.window,
        }


def _recursion(embeddings: Tensor, alpha: float) -> Tensor:
    """Section 2: z_t = α z_{t-1} + e_t, from z_0 = 0. Both are [batch, tokens, features].

    It works on all t at once. If each z_t holds the last n tokens, then z_t + αⁿ z_{t-n} holds the
    last 2n, so a few rounds reach the whole sequence.
    """
    length = embeddings.shape[1] if isinstance(embeddings.shape[1], int) else _LONGEST
    z = embeddings
    reach = 1
    while reach < length and alpha**reach > _NEGLIGIBLE:
        z = z + alpha**reach * _delayed(z, reach)
        reach *= 2
    return z


def _delayed(sequence: Tensor, steps: int) -> Tensor:
    """Position t of the result has position t - `steps`, or zeros if there is none."""
    return ops.concatenate([ops.zeros_like(sequence[:, :steps]), sequence[:, :-steps]], axis=1)


def _zero_where_masked(sequence: Tensor, mask: Tensor) -> Tensor:
    return ops.where(mask[:, :, None], sequence, ops.zeros_like(sequence))


def _unmasked_first(mask: Tensor) -> tuple[Tensor, Tensor]:
    """The positions [batch, tokens] that bring unmasked tokens to the front, and those back."""
    unmasked = ops.cast(mask, "int32")
    place_if_unmasked = ops.cumsum(unmasked, axis=1) - 1
    place_if_masked = ops.sum(unmasked, axis=1, keepdims=True) + ops.cumsum(1 - unmasked, 1) - 1
    places = ops.where(mask, place_if_unmasked, place_if_masked)
    return ops.argsort(places, axis=1), places


def _reordered(sequence: Tensor, positions: Tensor) -> Tensor:
    """Position t of each sequence in the result has its position `positions[:, t]`."""
    batch, tokens, features = ops.shape(sequence)
    starts = ops.arange(batch, dtype="int32")[:, None] * tokens
    end_to_end = ops.reshape(sequence, (batch * tokens, features))
    return ops.take(end_to_end, starts + positions, axis=0)


def _checked_factors(given: Any) -> tuple[float, ...]:
    try:
        factors = [given] if isinstance(given, numbers.Real) else list(given)
    except TypeError:
        factors = []
    if not factors or not all(map(_is_factor, factors)):
        raise ValueError(f"Fofe: `forgetting_factors` must be numbers from 0 to 1, not {given!r}")
    return tuple(map(float, factors))


def _is_factor(given: Any) -> bool:
    is_number = isinstance(given, numbers.Real) and not isinstance(given, bool)
    return is_number and 0 <= given <= 1


def _checked_count(name: str, given: Any, least: int) -> int:
    is_whole = isinstance(given, numbers.Integral) and not isinstance(given, bool)
    if not is_whole or given < least:
        raise ValueError(f"Fofe: `{name}` must be a whole number from {least} up, not {given!r}")
    return int(given)
