"""A table of which each step reads, and so updates, only a few rows."""

from typing import Any

import keras
from keras import ops


class RowTable(keras.layers.Layer):
    """An embedding that casts the rows it takes. Keras's casts the whole table first."""

    def __init__(self, rows: int, width: int, initializer: Any = "zeros", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rows, self.width = rows, width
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
        sizes = {"rows": self.rows, "width": self.width}
        return {**super().get_config(), **sizes, "initializer": initializer}
