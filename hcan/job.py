"""Training CAN or HCAN: what the shared loop needs."""

import functools

import keras
import numpy as np
from scipy.special import logsumexp

from common.arrays import Arrays
from common.corpora.task import Task
from common.errors import WsdError
from common.lexicon.vectors import WordVectors
from common.lexicon.vocabulary import Vocabulary, encode, known_words
from common.nn.dropout import MASKS
from common.training.devices import Cluster
from hcan.features import Features, packed
from hcan.grouping import Step, plan_steps
from hcan.settings import HcanSettings
from hcan.system import HcanSystem


class HcanJob:
    def __init__(
        self, settings: HcanSettings, task: Task, vectors: WordVectors, seed: int, cluster: Cluster
    ) -> None:
        self.settings, self.task, self.seed, self.cluster = settings, task, seed, cluster
        words = known_words(vectors, settings.vocabulary_size, task.train, task.inventory)
        vocabulary = Vocabulary(words)
        self.instances = encode(task.train, vocabulary, task.inventory)
        # A word with one sense has no loss, and so no gradient.
        self.ambiguous = np.flatnonzero(self.instances.sense_count > 1)
        if not len(self.ambiguous):
            raise WsdError("--train: no word in the corpus has more than one sense")
        self.gold = self.instances.gold(task.inventory)
        trained_words = np.unique(self.instances.word[self.ambiguous])
        self.features = Features(settings, vocabulary, task.inventory, trained_words)

        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.system = HcanSystem(self.features, vectors.table(vocabulary.words), cluster.policy)
        self.model = self.system.model
        self.kept_weights = self.model.trainable_variables
        self.batch_size = settings.batch_size
        self._epoch = functools.lru_cache(1)(self._plan)
        self.steps_per_epoch = len(self._epoch(0))

    def fixed_files(self) -> dict[str, Arrays]:
        return self.system.fixed_files()

    def _plan(self, epoch: int) -> list[Step]:
        settings = self.settings
        return plan_steps(
            self.instances,
            self.ambiguous,
            settings.batch_size,
            settings.instances_per_lemma,
            np.random.default_rng([self.seed, 0, epoch]),
            settings.sense_buckets,
            settings.lemma_cap,
        )

    def batch(self, step: int, replica: int) -> Arrays:
        epoch, number = divmod(step, self.steps_per_epoch)
        members, senses, capacity = self._epoch(epoch)[number]
        replicas, static = self.cluster.replicas, self.cluster.xla
        share = -(-(capacity if static else len(members)) // replicas)
        groups = np.arange(replica * share, (replica + 1) * share)
        own = np.where((groups < len(members))[:, None], members.take(groups, 0, mode="clip"), -1)

        padded = self.features.padded(self.instances, own, senses)
        padded["gold"] = self.gold[own, :senses] & (own[..., None] >= 0)
        rng = np.random.default_rng([self.seed, 1, step])
        for side in ("context", "gloss"):
            # Drawn for the whole step, so that a group's keys don't depend on its replica.
            shape = (len(members), *padded[f"{side}_tokens"].shape[1:])
            keys = rng.integers(MASKS, size=shape, dtype=np.int32)
            padded[f"{side}_noise"] = keys.take(groups, 0, mode="clip")
        return packed(padded, ("context", "gloss"), self.model.steps, static)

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
