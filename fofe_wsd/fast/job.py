"""Training the fast model: what the shared loop needs."""

import dataclasses
import json

import keras
import numpy as np

from common.corpora.task import Task
from common.glosses.job import GlossJob
from common.glosses.labels import Labels
from common.glosses.students import student_lessons, teacher_senses
from common.lexicon.vectors import WordVectors, known_words, principal_components
from common.text.overlap import OverlapFilter
from common.training.devices import Cluster
from common.training.folder import INVENTORY
from fofe_wsd.fast.batches import FastBatches
from fofe_wsd.fast.model import FastModel
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fast.system import FastSystem
from wsd_tag.vocabulary import Vocabulary


class FastJob(GlossJob):
    """It learns from the inventory's examples, the training corpus, and the teacher's labels."""

    def __init__(
        self,
        settings: FastSettings,
        task: Task,
        labels: Labels,
        vectors: WordVectors,
        overlap: OverlapFilter,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self.settings = settings
        inventory = task.inventory
        words = known_words(vectors, settings.vocabulary_size, task.train, inventory)
        vocabulary = Vocabulary(words)
        table = principal_components(vectors.table(vocabulary.words), settings.components)
        self._untrained = {
            "settings": _packed_settings(settings),
            "vocabulary": pack_lines(vocabulary.words),
            "vectors": table,
        }

        examples, *texts = student_lessons(task, labels, vocabulary, overlap, settings.examples)
        super().__init__(task, FastBatches(settings, inventory, table, examples, texts, seed))

        senses = teacher_senses(labels)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = FastModel(settings, table.shape[1], senses, dtype=cluster.policy)

    def fixed_files(self) -> dict[str, Arrays]:
        return {INVENTORY: self._task.inventory.arrays}

    def arrays(self) -> Arrays:
        """As `FastSystem` takes them."""
        return self._untrained | self.model.arrays()

    def current_system(self) -> FastSystem:
        return FastSystem(self.arrays(), self._task.inventory)


def _packed_settings(settings: FastSettings) -> np.ndarray:
    values = dataclasses.asdict(settings)
    del values["vectors"]  # it may be a path, and the model holds the vectors themselves
    return pack_lines([json.dumps(values)])
