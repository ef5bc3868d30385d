"""Training over a transformer: what the shared loop needs."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from common.corpora.task import Task
from common.glosses.examples import training_examples
from common.glosses.job import GlossJob
from common.runs.start import same_senses
from common.text.overlap import OverlapFilter
from common.training.batching import Share
from common.training.devices import Cluster
from common.training.folder import ENCODER, GLOSSES, INVENTORY, RunFolder
from common.training.weights import copy_weights
from hcan.accurate.batches import AccurateBatches
from hcan.accurate.glosses import gloss_features
from hcan.accurate.model import AccurateModel
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from hcan.accurate.system import AccurateSystem, frozen_encoder
from wsd_tag.arrays import Arrays
from wsd_tag.inventory import Inventory

_SAMPLE_STEPS = 4  # from which the features' mean and spread are taken
_LEAST_SPREAD = 1e-3


class Encoders(NamedTuple):
    context: Pretrained
    gloss: Pretrained


class AccurateJob(GlossJob):
    def __init__(
        self,
        settings: AccurateSettings,
        task: Task,
        encoders: Encoders,
        overlap: OverlapFilter,
        folder: RunFolder,
        seed: int,
        cluster: Cluster,
        source: RunFolder | None = None,
    ) -> None:
        """`folder` is the run's own, and is only read. `source` is the run to start from."""
        inventory = task.inventory
        folders = [folder, source] if source else [folder]
        self._fixed_files = _fixed_files(settings, inventory, encoders, folders, cluster.policy)
        encoder = self._fixed_files[ENCODER]
        glosses = self._fixed_files[GLOSSES]["features"]

        cache_key = encoders.context.provenance["fingerprint"]
        frozen = frozen_encoder(settings, encoder, cluster.policy, cache_key)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = AccurateModel(settings, encoder, glosses, dtype=cluster.policy)
        self._system = AccurateSystem(settings, inventory, frozen, self.model)

        examples = training_examples(inventory, overlap) if settings.examples else []
        batches = AccurateBatches(self._system, task.train_corpora, examples, seed)
        super().__init__(task, batches)
        if source:
            self._start_from(AccurateSystem.load(source, "float32"))
        else:
            self._standardize_features(batches)

    def _start_from(self, trained: AccurateSystem) -> None:
        """A synset's free vector goes with its senses, wherever the new inventory has them."""
        own = self._system
        old_senses = same_senses(own.inventory, trained.inventory)
        is_kept = own.candidates.has_rivals & (old_senses >= 0)
        is_kept &= trained.candidates.has_rivals[old_senses]
        old_rows = np.full(len(own.candidates.synsets), -1)
        kept_rows = trained.candidates.sense_rows[old_senses[is_kept]]
        old_rows[own.candidates.sense_rows[is_kept]] = kept_rows
        copy_weights(trained.model, self.model, [(self.model.head.free, old_rows)])

    def _standardize_features(self, batches: AccurateBatches) -> None:
        """Sets the model's mean and spread from the first steps, whole on every replica."""
        sample = []
        for step in range(_SAMPLE_STEPS):
            batch = batches.batch(step, Share())
            sample.append(ops.convert_to_numpy(self.model.features(batch)))
        features = np.concatenate(sample)
        self.model.mean.assign(features.mean(axis=0))
        self.model.spread.assign(features.std(axis=0) + _LEAST_SPREAD)

    def fixed_files(self) -> dict[str, Arrays]:
        return self._fixed_files

    def current_system(self) -> AccurateSystem:
        self._system.take_stored_calibration()
        return self._system


def _fixed_files(
    settings: AccurateSettings,
    inventory: Inventory,
    encoders: Encoders,
    folders: Sequence[RunFolder],
    policy: str,
) -> dict[str, Arrays]:
    """Takes each from the first of `folders` that has it, as its weights were trained on that.

    Another version of this package, or another precision, could make other values from the same
    pretrained encoders.
    """
    if holders := [folder for folder in folders if folder.has(ENCODER)]:
        encoder = holders[0].read_arrays(ENCODER)
    else:
        encoder = encoders.context.arrays(settings.layers)
    if holders := [folder for folder in folders if _has_glosses_of(inventory, folder)]:
        glosses = holders[0].read_arrays(GLOSSES)
    else:
        glosses = {"features": gloss_features(inventory, encoders.gloss, policy)}
    return {ENCODER: encoder, GLOSSES: glosses, INVENTORY: inventory.arrays}


def _has_glosses_of(inventory: Inventory, folder: RunFolder) -> bool:
    if not (folder.has(GLOSSES) and folder.has(INVENTORY)):
        return False
    return np.array_equal(folder.read_arrays(INVENTORY)["synsets"], inventory.arrays["synsets"])
