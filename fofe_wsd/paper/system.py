"""The context encoder with its sense classifiers, as something that answers instances."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from common.training.folder import CLASSIFIERS, INVENTORY, RunFolder
from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.errors import WsdError
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence

CURRENT = f"{CLASSIFIERS}/current.json"
_ROWS = "classifiers.npz"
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
        chosen = np.flatnonzero(train.sense_count > 1)
        targets = [train.targets[number] for number in chosen.tolist()]
        senses = np.array([inventory.find(t.lemma, t.pos, t.senses[0]) for t in targets], np.int64)
        classifiers = SenseClassifiers.fit(
            embedder.embed(train, chosen),
            train.word[chosen],
            senses - train.first_sense[chosen],
            settings,
        )
        return cls(embedder, inventory, classifiers)

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        """Takes the classifiers that were last asked for."""
        embedder = Embedder.load(folder, precision)
        if not folder.has(CURRENT):
            raise WsdError(f"{folder.path}: has no classifiers; run experiments.fofe_knn on it")
        name = f"{CLASSIFIERS}/{folder.read_json(CURRENT, name=str)['name']}"
        rows = folder.read_arrays(f"{name}/{_ROWS}", "words", "ranks", "vectors", "k", "center")
        classifiers = SenseClassifiers.from_arrays(rows)
        return cls(embedder, Inventory(folder.read_arrays(f"{name}/{INVENTORY}")), classifiers)

    def save(self, folder: RunFolder, name: str) -> None:
        folder.write_arrays(f"{CLASSIFIERS}/{name}/{_ROWS}", self.classifiers.to_arrays())
        folder.write_arrays(f"{CLASSIFIERS}/{name}/{INVENTORY}", self.inventory.arrays)

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        """A sense's probability is its share of the vote."""
        instances = encode(sentences, self.embedder.vocabulary, self.inventory)
        shares = instances.first_senses()
        known = np.flatnonzero(self.classifiers.knows(instances.word))
        for start in range(0, len(known), _CHUNK):
            chosen = known[start : start + _CHUNK]
            embeddings = self.embedder.embed(instances, chosen)
            votes = self.classifiers.votes(embeddings, instances.word[chosen])[:, : shares.shape[1]]
            shares[chosen, : votes.shape[1]] = votes / votes.sum(axis=1, keepdims=True)
        return Ranking(instances, shares)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)
