"""Training CAN or HCAN: what the shared loop needs."""

import keras
import numpy as np
import tensorflow as tf
from scipy.special import logsumexp

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from hcan.paper.batches import TrainingBatches
from hcan.paper.features import packed
from hcan.paper.settings import HcanSettings
from hcan.paper.system import HcanSystem
from wsd_tag.arrays import Arrays


class HcanJob(Job):
    def __init__(
        self, settings: HcanSettings, task: Task, vectors: WordVectors, seed: int, cluster: Cluster
    ) -> None:
        self.settings, self.task, self.cluster = settings, task, cluster
        self.batches = TrainingBatches(settings, task, vectors, seed)
        features = self.batches.features
        table = vectors.table(features.vocabulary.words)
        if settings.center_vectors:
            counts = np.bincount(self.batches.instances.tokens, minlength=len(table))
            mean = counts.astype(np.float32) @ table / counts.sum()
            table = ((table - mean) * table.any(axis=1, keepdims=True)).astype(table.dtype)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.system = HcanSystem(features, table, cluster.policy)
        self.model = self.system.model
        self.batch_size = settings.batch_size
        self.steps_per_epoch = self.batches.steps_per_epoch

    def fixed_files(self) -> dict[str, Arrays]:
        return self.system.fixed_files()

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self.batch(step, share.replica), steps)

    def batch(self, step: int, replica: int) -> Arrays:
        static = self.cluster.xla
        padded = self.batches.padded(step, replica, self.cluster.replicas, static)
        sides = ("context", "gloss") if self.settings.reads_glosses else ("context",)
        return packed(padded, sides, self.model.steps, static)

    def evaluate(self) -> dict[str, float]:
        system, inventory = self.system, self.task.inventory
        system.forget_glosses()
        instances = system.encode(self.task.all_dev)
        gold, ranks = instances.gold(inventory), np.zeros(len(instances.targets), np.int64)
        losses = []
        for members, scores in system.scores(instances):
            ranks[members] = scores.argmax(axis=-1)
            right = gold[members, : scores.shape[1]]
            loss = logsumexp(scores, -1) - logsumexp(np.where(right, scores, -np.inf), -1)
            losses += loss[right.any(axis=-1)].tolist()
        system.forget_glosses()
        figures = self.task.dev_scores(instances.answers(ranks, inventory))
        return {**figures, "loss": sum(losses) / max(len(losses), 1)}
