"""The toy's network, and the system that answers with it."""

from collections.abc import Sequence
from typing import Self, TypedDict

import keras
import numpy as np
from keras import ops

from common.nn.losses import MASKED, gold_set_loss
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from common.training.folder import INVENTORY, WEIGHTS, RunFolder
from common.training.weights import assign_weights
from wsd_tag.instances import Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence
from wsd_tag.vocabulary import Vocabulary

NO_WORDS = Vocabulary([])  # The toy doesn't read the context.


class ToyBatch(TypedDict):
    first_sense: Tensor  # [instances], as a number in the inventory
    sense_count: Tensor  # [instances]
    gold: Tensor  # [instances, ranks]; none is marked for an instance that is padding


class ToyModel(keras.Model):
    """A score for each sense in the inventory."""

    def __init__(self, senses: int) -> None:
        super().__init__()
        self.sense_scores = RowTable(senses, 1, name="sense_scores")
        self.sense_scores.build()

    def scores(self, first_sense: Tensor, sense_count: Tensor, width: Tensor) -> Tensor:
        """Each instance's senses' scores, as [instances, width]."""
        ranks = ops.arange(width, dtype="int64")
        is_sense = ranks < sense_count[:, None]
        senses = ops.where(is_sense, first_sense[:, None] + ranks, 0)
        return ops.where(is_sense, self.sense_scores(senses)[..., 0], MASKED)

    def call(self, batch: ToyBatch) -> dict[str, Tensor]:
        gold = ops.cast(batch["gold"], "float32")
        scores = self.scores(batch["first_sense"], batch["sense_count"], ops.shape(gold)[1])
        is_labelled = ops.max(gold, axis=1)
        return {"loss": ops.sum(gold_set_loss(scores, gold)), "count": ops.sum(is_labelled)}


class ToySystem:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.model = ToyModel(len(inventory.keys))

    @classmethod
    def load(cls, folder: RunFolder) -> Self:
        system = cls(Inventory(folder.read_arrays(INVENTORY)))
        assign_weights(system.model, folder.best_weights(), folder.file(WEIGHTS))
        return system

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        instances = encode(sentences, NO_WORDS, self.inventory)
        width = instances.sense_count.max(initial=1)
        scores = self.model.scores(instances.first_sense, instances.sense_count, width)
        return Ranking(instances, np.asarray(ops.softmax(scores)))

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)
