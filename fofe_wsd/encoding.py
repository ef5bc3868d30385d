"""The FOFE layer (section 2), applied to embeddings."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from wsd_tag.fofe.codes import codes, powers


class Fofe(keras.layers.Layer):
    """The left and right codes of each target, without the target itself.

    Order o adds the codes that stop 1 to o - 1 tokens short of the target. A code ends at its
    sentence's end, or `window` tokens away.
    """

    def __init__(
        self, forgetting_factors: Sequence[float], order: int = 1, window: int = 48, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.forgetting_factors = tuple(forgetting_factors)
        self.order, self.window = order, window
        self.codes = 2 * order * len(self.forgetting_factors)

    def call(self, embeddings: Any, sentences: Any, first: Any, last: Any) -> Any:
        """See `codes` for the axes."""
        table = powers(self.forgetting_factors, self.order, self.window)
        return codes(ops, table, embeddings, sentences, first, last)

    def get_config(self) -> dict[str, Any]:
        names = ("forgetting_factors", "order", "window")
        return super().get_config() | {name: getattr(self, name) for name in names}
