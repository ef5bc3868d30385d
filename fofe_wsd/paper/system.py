"""The context encoder with its sense classifiers, as something that answers instances."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from common.training.folder import CLASSIFIERS, INVENTORY, RunFolder
from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.settings import ClassifierSettings
from fofe_wsd.paper.stored import CURRENT_CLASSIFIERS
from wsd_tag.errors import WsdError
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence

_CLASSIFIER_ARRAYS = "classifiers.npz"
_REQUIRED_ARRAYS = ("words", "ranks", "vectors", "biases", "k", "center")
_CHUNK = 65_536  # instances embedded at a time


@dataclasses.dataclass(frozen=True)
class FofeSystem:
    embedder: Embedder
    inventory: Inventory
    classifiers: SenseClassifiers

    @classmethod
    def fit(
        cls,
        embedder: Embedder,
        inventory: Inventory,
        train: Instances,
        settings: ClassifierSettings,
    ) -> Self:
        """An instance with several labels counts for its first."""
        polysemous = np.flatnonzero(train.sense_count > 1)
        senses = []
        for number in polysemous.tolist():
            target = train.targets[number]
            senses.append(inventory.find(target.lemma, target.pos, target.senses[0]))
        ranks = np.array(senses, np.int64) - train.first_sense[polysemous]
        embeddings = embedder.embed(train, polysemous)
        classifiers = SenseClassifiers.fit(embeddings, train.word[polysemous], ranks, settings)
        return cls(embedder, inventory, classifiers)

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        """Takes the classifiers that were last asked for."""
        embedder = Embedder.load(folder, precision)
        if not folder.has(CURRENT_CLASSIFIERS):
            raise WsdError(f"{folder.path}: has no classifiers; run experiments.fofe_knn on it")
        name = folder.read_json(CURRENT_CLASSIFIERS, name=str)["name"]
        subfolder = f"{CLASSIFIERS}/{name}"
        arrays = folder.read_arrays(f"{subfolder}/{_CLASSIFIER_ARRAYS}", *_REQUIRED_ARRAYS)
        inventory = Inventory(folder.read_arrays(f"{subfolder}/{INVENTORY}"))
        return cls(embedder, inventory, SenseClassifiers.from_arrays(arrays))

    def save(self, folder: RunFolder, name: str) -> None:
        subfolder = f"{CLASSIFIERS}/{name}"
        folder.write_arrays(f"{subfolder}/{_CLASSIFIER_ARRAYS}", self.classifiers.to_arrays())
        folder.write_arrays(f"{subfolder}/{INVENTORY}", self.inventory.arrays)

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        """A sense's probability is its share of the vote. With no classifier, the first has all."""
        instances = encode(sentences, self.embedder.vocabulary, self.inventory)
        shares = instances.first_senses()
        most_senses = shares.shape[1]
        known = np.flatnonzero(self.classifiers.knows(instances.word))
        for start in range(0, len(known), _CHUNK):
            chosen = known[start : start + _CHUNK]
            embeddings = self.embedder.embed(instances, chosen)
            votes = self.classifiers.votes(embeddings, instances.word[chosen])[:, :most_senses]
            shares[chosen, : votes.shape[1]] = votes / votes.sum(axis=1, keepdims=True)
        return Ranking(instances, shares)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)
