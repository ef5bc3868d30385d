"""The FOFE layer (section 2), applied to embeddings."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops


class Fofe(keras.layers.Layer):
    """The left and right codes of each target, without the target itself.

    The recursion z_t = α z_{t-1} + e_t unrolls to a sum of embeddings times powers of α, so all the
    codes of a row are one matrix product. Order o adds the codes that stop 1 to o - 1 tokens short
    of the target. A code ends at its sentence's end, or `window` tokens away.

    Axes: R rows of L tokens, T targets in a row, D features.
    """

    def __init__(
        self, forgetting_factors: Sequence[float], order: int = 1, window: int = 48, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.forgetting_factors = tuple(forgetting_factors)
        self.order, self.window = order, window
        self.codes = 2 * order * len(self.forgetting_factors)

    def _powers(self) -> np.ndarray:
        """[2 window + 1, codes]: the weight of a token at each signed distance, in each code."""
        distances = np.arange(-self.window, self.window + 1)
        ages = [side * distances - 1 - skip for side in (-1, 1) for skip in range(self.order)]
        powers = [
            alpha ** np.maximum(age, 0) * (age >= 0)
            for alpha in self.forgetting_factors
            for age in ages
        ]
        table = np.stack(powers, axis=-1).astype(np.float32)
        return table * (table > 1e-20)  # denormal products are slow

    def call(self, embeddings: Any, sentences: Any, first: Any, last: Any) -> Any:
        """Returns [R, T, codes × D]: for each α, the left codes from the nearest, then the right.

        `embeddings` is [R, L, D]. `sentences` [R, L] is equal for the tokens of one sentence.
        `first` and `last` [R, T] are the positions of each target's first and last token.
        """
        rows, length, width = ops.shape(embeddings)
        positions = ops.arange(length, dtype="int32")[None, :, None]
        first, last = first[:, None], last[:, None]
        distances = ops.minimum(positions - first, 0) + ops.maximum(positions - last, 0)
        own = ops.sum(sentences[:, :, None] * ops.cast(ops.equal(positions, first), "int32"), 1)
        counts = ops.equal(sentences[:, :, None], own[:, None]) & (
            ops.abs(distances) <= self.window
        )
        # Distance 0, the target's own, has no weight in any code.
        places = ops.where(counts, distances, 0) + self.window
        weights = ops.take(ops.cast(self._powers(), embeddings.dtype), places, axis=0)
        weights = ops.transpose(ops.reshape(weights, (rows, length, -1)), (0, 2, 1))
        return ops.reshape(ops.matmul(weights, embeddings), (rows, -1, self.codes * width))

    def get_config(self) -> dict[str, Any]:
        names = ("forgetting_factors", "order", "window")
        return super().get_config() | {name: getattr(self, name) for name in names}
