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
from common.training.folder import RunFolder
from common.training.job import Job
from common.training.weights import copy_weights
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
        source: RunFolder | None = None,
    ) -> None:
        """`source` is the run to start from. What it knows of other words is kept."""
        self.settings = settings
        self.task = task
        trained = HcanSystem.load(source, "float32") if source else None
        earlier = trained.features.words if trained else None
        self.batches = TrainingBatches(settings, task, vectors, seed, earlier)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.system = HcanSystem(self.batches.features, cluster.policy, model_class)
        self.model = self.system.model
        if trained:
            rows = self.batches.features.words.rows_in(trained.features.words)
            output = self.model.sense_output
            moved = [(output.projections, rows.senses), (output.mixtures, rows.entries)]
            copy_weights(trained.model, self.model, moved)
        self.batch_size = settings.batch_size
        self.steps_per_epoch = self.batches.steps_per_epoch

    def fixed_files(self) -> dict[str, Arrays]:
        return self.system.features.words.fixed_files()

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
