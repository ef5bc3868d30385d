"""A table of which each step reads, and so updates, only a few rows."""

from typing import Any

import keras
from keras import ops


class RowTable(keras.layers.Layer):
    """An embedding that casts the rows it takes. Keras's casts the whole table first.

    A `given` table doesn't train and isn't saved with the weights: its owner fills it from a file.
    """

    def __init__(
        self, rows: int, width: int, initializer: Any = "zeros", given: bool = False, **kwargs: Any
    ) -> None:
        if given:
            kwargs["trainable"] = False
        super().__init__(**kwargs)
        self.rows, self.width, self.given = rows, width, given
        self.rebuilt_weights = ("table",) if given else ()
        self.initializer = keras.initializers.get(initializer)

    def build(self, ids_shape: Any = None) -> None:
        shape = (self.rows, self.width)
        self.table = self.add_weight(shape, self.initializer, autocast=False, name="table")

    def call(self, ids: Any) -> Any:
        """[...] -> [..., width]"""
        # Given the Keras variable rather than its value, TensorFlow copies the table to read it.
        return ops.cast(ops.take(self.table.value, ids, axis=0), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        initializer = keras.initializers.serialize(self.initializer)
        own = {"rows": self.rows, "width": self.width, "given": self.given}
        return {**super().get_config(), **own, "initializer": initializer}
