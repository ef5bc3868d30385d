"""Training batches: any step's, from the seed alone."""

import functools

import numpy as np

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, known_words
from common.nn.packing import MASKS
from hcan.paper.features import Features
from hcan.paper.grouping import Step, plan_steps
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError
from wsd_tag.instances import encode
from wsd_tag.vocabulary import Vocabulary


class TrainingBatches:
    def __init__(self, settings: HcanSettings, task: Task, vectors: WordVectors, seed: int) -> None:
        self.settings, self.seed = settings, seed
        words = known_words(vectors, settings.vocabulary_size, task.train, task.inventory)
        vocabulary = Vocabulary(words)
        self.instances = encode(task.train, vocabulary, task.inventory)
        # A word with one sense has no loss, and so no gradient.
        self.ambiguous = np.flatnonzero(self.instances.sense_count > 1)
        if not len(self.ambiguous):
            raise WsdError("--train: no word in the corpus has more than one sense")
        self.gold = self.instances.gold(task.inventory)
        trained_words, counts = np.unique(self.instances.word[self.ambiguous], return_counts=True)
        self.features = Features(settings, vocabulary, task.inventory, trained_words, counts)
        self._epoch = functools.lru_cache(1)(self._plan)
        self.steps_per_epoch = len(self._epoch(0))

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

    def padded(
        self, step: int, replica: int = 0, replicas: int = 1, static: bool = False
    ) -> Arrays:
        """One replica's groups. With `static`, a short step is padded to the size of a full one."""
        epoch, number = divmod(step, self.steps_per_epoch)
        members, senses, capacity = self._epoch(epoch)[number]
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
        return padded
