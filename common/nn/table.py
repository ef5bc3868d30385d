"""A table of which each step reads, and so updates, only a few table rows."""

from typing import Any

import keras
from keras import ops

from common.nn.tensors import Shape, Tensor


class RowTable(keras.layers.Layer):
    """An embedding that casts only the vectors that it takes. Keras's casts the whole table first.

    A `given` table doesn't train and isn't saved with the weights: its owner fills it from a file.

    On TensorFlow its gradient is sparse, with a part for each id. Keras's own optimisers square
    those parts before they sum an id's repeats, so set `dense_gradient` to train with one of them.
    """

    dense_gradient = False

    def __init__(
        self,
        rows: int,
        width: int,
        initializer: str | keras.Initializer | dict[str, Any] = "zeros",
        given: bool = False,
        **kwargs: Any,
    ) -> None:
        if given:
            kwargs["trainable"] = False
        super().__init__(**kwargs)
        self.rows = rows
        self.width = width
        self.given = given
        self.rebuilt_weights = ("table",) if given else ()
        self.initializer = keras.initializers.get(initializer)

    def build(self, ids_shape: Shape | None = None) -> None:
        shape = (self.rows, self.width)
        self.table = self.add_weight(shape, self.initializer, autocast=False, name="table")

    def call(self, ids: Tensor) -> Tensor:
        """[...] -> [..., width]"""
        # Given the Keras variable rather than its value, TensorFlow copies the table to read it.
        table = self.table.value
        if self.dense_gradient:
            table = ops.multiply(table, 1.0)  # a product's gradient is dense
        return ops.cast(ops.take(table, ids, axis=0), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "rows": self.rows,
            "width": self.width,
            "given": self.given,
            "initializer": keras.initializers.serialize(self.initializer),
        }
