"""The fast model as something that answers instances. It needs no TensorFlow."""

import json
from collections.abc import Sequence

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays, require_arrays, unpack_lines
from wsd_tag.fast import COMPACT
from wsd_tag.fast.network import Featurizer, Inputs, code_weights, contexts
from wsd_tag.fast.settings import FastSettings
from wsd_tag.glosses.system import MASKED, GlossSystem
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary

_REQUIRED = (*Inventory.ARRAYS, "settings", "vocabulary", "vectors", "senses", "calibration")
_ROWS = 96  # in a batch


class FastSystem(GlossSystem):
    """`arrays` are the whole model: settings, inventory, vocabulary, vectors and weights."""

    stateless = True  # so a tagger's threads needn't take turns

    def __init__(self, arrays: Arrays) -> None:
        require_arrays(arrays, _REQUIRED, COMPACT)
        inventory = Inventory({name: arrays[name] for name in Inventory.ARRAYS})
        super().__init__(inventory, Vocabulary(unpack_lines(arrays["vocabulary"])))
        settings = FastSettings.from_values(json.loads(arrays["settings"].tobytes()))
        self.arrays, self.calibration = arrays, arrays["calibration"]
        self._featurizer = Featurizer(settings, arrays["vectors"], inventory)
        self._table = code_weights(settings)

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        inputs = Inputs(self._featurizer, instances, chosen)
        scores = np.full((len(chosen), width), MASKED, np.float32)
        for members, rows in inputs.rows.batches(_ROWS):
            batch, own = inputs.completed(members, rows), chosen[members]
            vectors = contexts(numpy_ops, self.arrays, self._table, batch, lambda values: values)
            target, rank = np.nonzero(np.arange(width) < instances.sense_count[own, None])
            synsets = self.candidates.sense_rows[instances.first_sense[own][target] + rank]
            scores[members[target], rank] = np.vecdot(
                vectors[target], self.arrays["senses"][synsets]
            )
        return scores
