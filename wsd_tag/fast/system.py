"""The fast model as something that answers instances. It needs no TensorFlow."""

import json
from collections.abc import Sequence

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays, require_arrays, unpack_lines
from wsd_tag.fast import COMPACT
from wsd_tag.fast.inputs import FastTables, TextInputs
from wsd_tag.fast.network import code_weights, contexts
from wsd_tag.fast.settings import FastSettings
from wsd_tag.glosses.head import MASKED, sense_scores
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary

_REQUIRED = (*Inventory.ARRAYS, "settings", "vocabulary", "vectors", "senses", "calibration")
_ROWS = 96  # in a batch
# The head multiplies each target with the synsets of all those beside it, so it takes few at once.
_HEAD_TARGETS = 64


class FastSystem(GlossSystem):
    """`arrays` are the whole model: settings, inventory, vocabulary, vectors and weights."""

    stateless = True  # so a tagger's threads needn't take turns

    def __init__(self, arrays: Arrays) -> None:
        require_arrays(arrays, _REQUIRED, COMPACT)
        inventory = Inventory({name: arrays[name] for name in Inventory.ARRAYS})
        super().__init__(inventory, Vocabulary(unpack_lines(arrays["vocabulary"])))
        settings = FastSettings.from_values(json.loads(arrays["settings"].tobytes()))
        self.arrays = arrays
        self.calibration = arrays["calibration"]
        self._tables = FastTables(settings, arrays["vectors"], inventory)
        self._table = code_weights(settings)

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        inputs = TextInputs(self._tables, instances, chosen)
        scores = np.full((len(chosen), width), MASKED, np.float32)
        for members, rows in inputs.rows.batches(_ROWS):
            batch = inputs.completed(members, rows)
            vectors = contexts(numpy_ops, self.arrays, self._table, batch, numpy_ops.no_dropout)
            for start in range(0, len(members), _HEAD_TARGETS):
                few = slice(start, start + _HEAD_TARGETS)
                few_scores = self._head_scores(vectors[few], instances, chosen[members[few]])
                scores[members[few], : few_scores.shape[1]] = few_scores
        return scores

    def _head_scores(
        self, context_vectors: np.ndarray, instances: Instances, chosen: np.ndarray
    ) -> np.ndarray:
        """[chosen, the most senses that one of them has]"""
        sense_count = instances.sense_count[chosen]
        batch = self.candidates.batch(instances.first_sense[chosen], sense_count, sense_count.max())
        synset_vectors = self.arrays["senses"][batch["synsets"]]
        return sense_scores(numpy_ops, context_vectors, synset_vectors, batch)
