"""The output layer (section 3.4). Axes are those of `hcan.coattention`."""

from typing import Any

import keras
from keras import ops

from common.nn.table import RowTable


class SenseOutput(keras.layers.Layer):
    """Scores λ μ + (1 - λ) ν, with W, b and λ of its own for each word seen in training.

    A row of `senses` holds one sense's row of W and its b; `words` holds the logit of λ. Row 0
    stands for padding and for unseen words, whose ν is zero and whose λ is one half.
    """

    def __init__(self, senses: int, words: int, init: float = 0.1, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.senses, self.words, self.init = senses, words, init

    def build(self, similarity_shape: Any, context_shape: Any) -> None:
        def table(rows: int, width: int, name: str) -> RowTable:
            uniform = keras.initializers.RandomUniform(-self.init, self.init)
            layer = RowTable(rows, width, uniform, dtype="float32", name=name)
            layer.build(None)
            return layer

        self.projections = table(self.senses, context_shape[-1] + 1, "projections")
        self.mixtures = table(self.words, 1, "mixtures")

    def call(self, similarity: Any, context: Any, sense_rows: Any, word_rows: Any) -> Any:
        """From μ [G, K, N], ĉ [G, K, d], `sense_rows` [G, N] and `word_rows` [G] to [G, K, N]."""
        seen = ops.cast(word_rows > 0, "float32")[:, None, None]
        context = ops.concatenate([context, ops.ones_like(context[..., :1])], axis=-1)
        weights = ops.transpose(self.projections(sense_rows), (0, 2, 1))
        learned = ops.matmul(context, weights) * seen  # ν, equations 16, 18 and 22
        mixture = ops.sigmoid(self.mixtures(word_rows)[:, None] * seen)  # λ
        return mixture * similarity + (1 - mixture) * learned

    def get_config(self) -> dict[str, Any]:
        names = ("senses", "words", "init")
        return super().get_config() | {name: getattr(self, name) for name in names}
