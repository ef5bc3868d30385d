"""The output layer (section 3.4). Axes are those of `hcan.paper.inputs`."""

from typing import Any

import keras
from keras import ops

from common.nn.table import RowTable
from common.nn.tensors import Shape, Tensor


class SenseOutput(keras.layers.Layer):
    """Scores λ μ + (1 - λ) ν, with W, b and λ of its own for each entry seen in training.

    `projections` holds each sense's part of W and its b, and `mixtures` each entry's logit of λ.
    Index 0 stands for padding and for unseen entries, whose ν is zero and whose λ is one half.
    """

    def __init__(self, senses: int, entries: int, init: float = 0.1, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.senses = senses
        self.entries = entries
        self.init = init

    def build(self, similarity_shape: Shape | None, context_shape: tuple[Any, ...]) -> None:
        self.projections = self._table(self.senses, context_shape[-1] + 1, "projections")
        self.mixtures = self._table(self.entries, 1, "mixtures")

    def _table(self, length: int, width: int, name: str) -> RowTable:
        uniform = keras.initializers.RandomUniform(-self.init, self.init)
        table = RowTable(length, width, uniform, dtype="float32", name=name)
        table.build(None)
        return table

    def call(
        self, similarity: Tensor, context: Tensor, sense_indices: Tensor, entry_indices: Tensor
    ) -> Tensor:
        """From μ [G, K, N], ĉ [G, K, d] and the indices, [G, N] and [G], to scores [G, K, N]."""
        is_seen = (entry_indices > 0)[:, None, None]

        # Equations 16, 18 and 22: ν = W ĉ + b. A column of ones carries b through the product.
        context = ops.concatenate([context, ops.ones_like(context[..., :1])], axis=-1)
        weights = ops.swapaxes(self.projections(sense_indices), 1, 2)
        learned = ops.where(is_seen, ops.matmul(context, weights), 0.0)

        mixture_logit = ops.where(is_seen, self.mixtures(entry_indices)[:, None], 0.0)
        mixture = ops.sigmoid(mixture_logit)  # λ
        return mixture * similarity + (1 - mixture) * learned

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "senses": self.senses,
            "entries": self.entries,
            "init": self.init,
        }
