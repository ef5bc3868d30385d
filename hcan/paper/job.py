"""Training CAN or HCAN: what the shared loop needs."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors
from common.nn.losses import MASKED, gold_set_loss
from common.training.batching import Share
from common.training.devices import Cluster
from common.training.job import Job
from hcan.paper.model import Hcan
from hcan.paper.pipeline import TrainingBatches
from hcan.paper.settings import HcanSettings
from hcan.paper.system import HcanSystem
from wsd_tag.arrays import Arrays


class HcanJob(Job):
    def __init__(
        self,
        settings: HcanSettings,
        task: Task,
        vectors: WordVectors,
        seed: int,
        cluster: Cluster,
        model_class: type[Hcan] = Hcan,
    ) -> None:
        self.settings = settings
        self.task = task
        self.batches = TrainingBatches(settings, task, vectors, seed)
        features = self.batches.features
        table = vectors.table(features.vocabulary.words)
        if settings.center_vectors:
            table = _centered(table, self.batches.instances.tokens)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.system = HcanSystem(features, table, cluster.policy, model_class)
        self.model = self.system.model
        self.batch_size = settings.batch_size
        self.steps_per_epoch = self.batches.steps_per_epoch

    def fixed_files(self) -> dict[str, Arrays]:
        return self.system.fixed_files()

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return self.batches.dataset(steps, share)

    def evaluate(self) -> dict[str, float]:
        inventory = self.task.inventory
        instances = self.system.encode(self.task.all_dev)
        gold = instances.gold(inventory)
        all_scores = np.full(gold.shape, MASKED, np.float32)
        is_scored = np.zeros(len(gold), bool)
        self.system.forget_glosses()
        for members, scores in self.system.scores(instances):
            all_scores[members, : scores.shape[1]] = scores
            is_scored[members] = True
        self.system.forget_glosses()  # as training goes on

        counted = is_scored & gold.any(axis=1)
        losses = ops.convert_to_numpy(gold_set_loss(all_scores[counted], gold[counted]))
        ranks = all_scores.argmax(axis=1)  # the first sense, where the model wasn't asked
        figures = self.task.dev_scores(instances.answers(ranks, inventory))
        return {**figures, "loss": sum(losses.tolist()) / max(len(losses), 1)}


def _centered(table: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Subtracts the mean vector of `tokens`. A word without a vector keeps its zeros."""
    counts = np.bincount(tokens, minlength=len(table))
    mean = counts.astype(np.float32) @ table / counts.sum()
    has_vector = table.any(axis=1, keepdims=True)
    return np.where(has_vector, table - mean, 0).astype(table.dtype)
