"""A trained model over a transformer, as something that answers instances."""

from collections.abc import Callable, Sequence
from typing import Self, cast

import numpy as np

from common.nn.tensors import Tensor
from common.training.devices import dtype_policy
from common.training.folder import ENCODER, GLOSSES, INVENTORY, WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from hcan.accurate.frozen import FrozenEncoder
from hcan.accurate.model import AccurateModel
from hcan.accurate.rows import PackedRows
from hcan.accurate.settings import AccurateSettings
from wsd_tag.arrays import Arrays
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary


def frozen_encoder(
    settings: AccurateSettings, encoder: Arrays, policy: str, cache_key: str = ""
) -> FrozenEncoder:
    """The layers that lie below those of `AccurateModel`."""
    return FrozenEncoder(
        encoder,
        layers=settings.frozen_layers,
        tap=settings.tapped_layer,
        length=settings.row_length,
        policy=policy,
        cache_key=cache_key,
    )


class AccurateSystem(GlossSystem):
    def __init__(
        self,
        settings: AccurateSettings,
        inventory: Inventory,
        frozen: FrozenEncoder,
        model: AccurateModel,
    ) -> None:
        super().__init__(inventory, Vocabulary(()))  # the encoder has a tokeniser of its own
        self.settings = settings
        self.frozen = frozen
        self.model = model
        self._graph: Callable[[Arrays], Tensor] | None = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = AccurateSettings.from_values(folder.manifest()["settings"])
        policy = dtype_policy(precision)
        weights = folder.best_weights()
        encoder = folder.read_arrays(ENCODER)
        glosses = folder.read_arrays(GLOSSES)["features"]
        model = AccurateModel(settings, encoder, glosses, dtype=policy)
        assign_weights(model, weights, folder.file(WEIGHTS))

        inventory = Inventory(folder.read_arrays(INVENTORY))
        system = cls(settings, inventory, frozen_encoder(settings, encoder, policy), model)
        system.take_stored_calibration()
        return system

    def take_stored_calibration(self) -> None:
        """Takes the calibration that was stored with the model's present weights."""
        self.calibration = self.model.head.calibration.numpy()

    def rows(self, sentences: Sequence[Sentence]) -> PackedRows:
        """Their spans are the targets whose words have several senses."""
        ambiguous = ambiguous_only(sentences, self.inventory)
        return self.frozen.packer.targets(ambiguous, self.settings.neighbours)

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        first_sense = instances.first_sense[chosen]
        sense_count = instances.sense_count[chosen]
        scores = np.empty((len(chosen), width), np.float32)
        for numbers, batch in self.frozen.batches(self.rows(sentences)):
            candidates = self.candidates.batch(first_sense[numbers], sense_count[numbers], width)
            scores[numbers] = self._batch_scores(cast(Arrays, {**batch, **candidates}))
        return scores

    def _batch_scores(self, batch: Arrays) -> np.ndarray:
        if self._graph is None:
            self._graph = traced(lambda tensors: self.model(tensors)["scores"], batch)
        return self._graph(batch).numpy()

    def sense_vectors(self) -> np.ndarray:
        """One for each of the synsets of `candidates`."""
        return self.model.head.arrays()["senses"].astype(np.float16)

    def bare_encoder(self, folder: RunFolder, sentences: Sequence[Sentence]) -> Callable[[], None]:
        """For timing: a function that runs just the layers that it uses, over ready rows.

        `folder` is the one that it was loaded from.
        """
        layers = self.settings.layers
        encoder = FrozenEncoder(
            folder.read_arrays(ENCODER),
            layers,
            tap=layers,
            length=self.settings.row_length,
            policy=self.model.dtype_policy.name,
        )
        rows = self.rows(sentences)
        next(encoder.batches(rows))  # this traces its graph

        def run() -> None:
            for _ in encoder.batches(rows):
                pass

        return run
