"""Training the toy: what the shared loop needs."""

import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.training.batching import Share, epoch_order, numpy_batches
from common.training.devices import Cluster
from common.training.folder import INVENTORY
from common.training.job import Job
from tests.toy.model import NO_WORDS, ToyBatch, ToySystem
from wsd_tag.arrays import Arrays
from wsd_tag.indexing import ceil_div
from wsd_tag.instances import encode


class ToyJob(Job):
    def __init__(self, task: Task, batch_size: int, seed: int, cluster: Cluster) -> None:
        self.task = task
        self.seed = seed
        self.instances = encode(task.train, NO_WORDS, task.inventory)
        self.gold = self.instances.gold(task.inventory)
        with cluster.strategy.scope():
            self.system = ToySystem(task.inventory)
        self.model = self.system.model
        self.batch_size = batch_size
        self.steps_per_epoch = ceil_div(len(self.gold), batch_size)

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self._batch(step, share), steps)

    def _batch(self, step: int, share: Share) -> ToyBatch:
        epoch, number = divmod(step, self.steps_per_epoch)
        order = epoch_order(self.seed, epoch, len(self.gold))
        steps_instances = order[number * self.batch_size :][: self.batch_size]
        slots = np.asarray(share.slots(self.batch_size))
        is_real = slots < len(steps_instances)  # The other slots are padding.
        own = steps_instances.take(slots, mode="clip")
        return {
            "first_sense": self.instances.first_sense[own].astype(np.int64),
            "sense_count": self.instances.sense_count[own].astype(np.int64),
            "gold": self.gold[own] & is_real[:, None],
        }

    def evaluate(self) -> dict[str, float]:
        ranking = self.system.rank(self.task.all_dev)
        gold = ranking.instances.gold(self.task.inventory)
        width = ranking.probabilities.shape[1]
        golds_probability = (ranking.probabilities * gold[:, :width]).sum(axis=1)
        loss = -np.log(golds_probability[gold.any(axis=1)]).mean()
        return {**self.task.dev_scores(ranking.answers(self.task.inventory)), "loss": float(loss)}

    def fixed_files(self) -> dict[str, Arrays]:
        return {INVENTORY: self.task.inventory.arrays}
