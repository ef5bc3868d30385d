"""A trained model over a transformer, as something that answers instances."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from common.glosses.labels import Lesson
from common.training.devices import dtype_policy
from common.training.folder import ENCODER, GLOSSES, INVENTORY, WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from hcan.accurate.frozen import Frozen
from hcan.accurate.model import AccurateModel
from hcan.accurate.rows import Rows
from hcan.accurate.settings import AccurateSettings
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary


class AccurateSystem(GlossSystem):
    def __init__(
        self,
        settings: AccurateSettings,
        inventory: Inventory,
        frozen: Frozen,
        model: AccurateModel,
    ) -> None:
        super().__init__(inventory, Vocabulary(()))
        self.settings, self.frozen, self.model = settings, frozen, model
        self._function: Any = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = AccurateSettings.from_values(folder.manifest()["settings"])
        weights, encoder = folder.best_weights(), folder.read_arrays(ENCODER)
        policy, glosses = dtype_policy(precision), folder.read_arrays(GLOSSES)["features"]
        model = AccurateModel(settings, encoder, glosses, dtype=policy)
        assign_weights(model, weights, folder.file(WEIGHTS))
        frozen = Frozen(
            encoder, settings.frozen_layers, settings.tapped_layer, settings.row_length, policy
        )
        return cls(settings, Inventory(folder.read_arrays(INVENTORY)), frozen, model).restored()

    def restored(self) -> Self:
        """Takes the calibration that was stored with the model's present weights."""
        self.calibration = self.model.head.calibration.numpy()
        return self

    def rows(self, sentences: Sequence[Sentence]) -> Rows:
        """Its spans are the targets whose words have several senses."""
        own = ambiguous_only(sentences, self.inventory)
        return self.frozen.packer.targets(own, self.settings.neighbours)

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        rows, scores = self.rows(sentences), np.empty((len(chosen), width), np.float32)
        for spans, batch in self.frozen.batches(rows):
            places = rows.numbers[spans]
            own = chosen[places]
            batch |= self.candidates.batch(
                instances.first_sense[own], instances.sense_count[own], width
            )
            if self._function is None:
                self._function = traced(lambda b: self.model(b)["scores"], batch)
            scores[places] = self._function(batch).numpy()
        return scores

    def teach(self, sentences: Sequence[Sentence], vocabulary: Vocabulary) -> Lesson:
        instances = encode(ambiguous_only(sentences, self.inventory), vocabulary, self.inventory)
        everything, width = np.arange(len(instances.word)), int(instances.sense_count.max())
        scores = self.ambiguous_scores(sentences, instances, everything, width)
        table = self.probabilities(instances, scores, self.calibration)
        return Lesson(instances, table[np.arange(width) < instances.sense_count[:, None]])

    def sense_vectors(self) -> np.ndarray:
        """One for each row of `candidates`."""
        vectors = self.model.head.vectors(np.arange(len(self.candidates.synsets)))
        return vectors.numpy().astype(np.float16)
