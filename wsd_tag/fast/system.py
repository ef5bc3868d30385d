"""The fast model as something that answers instances. It needs no TensorFlow."""

import json

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays, require_arrays, unpack_lines
from wsd_tag.compact import Lookup, expanded
from wsd_tag.fast import COMPACT
from wsd_tag.fast.inputs import FastTables, TextInputs
from wsd_tag.fast.network import code_weights, contexts
from wsd_tag.fast.settings import FastSettings
from wsd_tag.glosses.portable import Encoded, PortableSystem, Text
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.vocabulary import Vocabulary

_REQUIRED = ("settings", "vocabulary", "vectors", "senses", "calibration")
_ROWS = 96  # in a batch


class FastSystem(PortableSystem):
    def __init__(self, stored: Arrays, inventory: Inventory) -> None:
        require_arrays(stored, _REQUIRED, COMPACT)
        super().__init__(stored, inventory, Vocabulary(unpack_lines(stored["vocabulary"])))
        settings = FastSettings.from_values(json.loads(stored["settings"].tobytes()))
        self._weights = expanded(stored, leaving=(*_REQUIRED, *Inventory.ARRAYS))
        self._tables = FastTables(settings, Lookup(stored, "vectors"), inventory)
        self._table = code_weights(settings)

    def encoded(self, text: Text) -> Encoded:
        return Encoded(np.array(self.vocabulary.ids(text.spellings), np.int32)[text.tokens])

    def contexts(self, encoded: Encoded, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        inputs = TextInputs(self._tables, instances, chosen)
        vectors = np.empty((len(chosen), self._tables.settings.sense_size), np.float32)
        for members, rows in inputs.rows.batches(_ROWS):
            batch = inputs.completed(members, rows)
            vectors[members] = contexts(
                numpy_ops, self._weights, self._table, batch, numpy_ops.no_dropout
            )
        return vectors
