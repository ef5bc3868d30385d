"""The fast model as something that answers instances. It needs no TensorFlow."""

import json

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays, require_arrays, unpack_lines
from wsd_tag.fast import COMPACT
from wsd_tag.fast.inputs import FastTables, TextInputs
from wsd_tag.fast.network import code_weights, contexts
from wsd_tag.fast.settings import FastSettings
from wsd_tag.glosses.portable import Encoded, PortableSystem, Text
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.vocabulary import Vocabulary

_REQUIRED = (*Inventory.ARRAYS, "settings", "vocabulary", "vectors", "senses", "calibration")
_ROWS = 96  # in a batch


class FastSystem(PortableSystem):
    """`arrays` are the whole model: settings, inventory, vocabulary, vectors and weights."""

    def __init__(self, arrays: Arrays) -> None:
        require_arrays(arrays, _REQUIRED, COMPACT)
        inventory = Inventory({name: arrays[name] for name in Inventory.ARRAYS})
        vocabulary = Vocabulary(unpack_lines(arrays["vocabulary"]))
        super().__init__(inventory, vocabulary, arrays["senses"])
        settings = FastSettings.from_values(json.loads(arrays["settings"].tobytes()))
        self.arrays = arrays
        self.calibration = arrays["calibration"]
        self._tables = FastTables(settings, arrays["vectors"], inventory)
        self._table = code_weights(settings)

    def encoded(self, text: Text) -> Encoded:
        return Encoded(np.array(self.vocabulary.ids(text.spellings), np.int32)[text.tokens])

    def contexts(self, encoded: Encoded, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        inputs = TextInputs(self._tables, instances, chosen)
        vectors = np.empty((len(chosen), self._tables.settings.sense_size), np.float32)
        for members, rows in inputs.rows.batches(_ROWS):
            batch = inputs.completed(members, rows)
            vectors[members] = contexts(
                numpy_ops, self.arrays, self._table, batch, numpy_ops.no_dropout
            )
        return vectors
