"""Training the balanced model: what the shared loop needs."""

import keras
import numpy as np

from common.corpora.task import Task
from common.glosses.job import GlossJob
from common.glosses.labels import Labels
from common.glosses.students import student_lessons, teacher_senses
from common.text.overlap import OverlapFilter
from common.training.devices import Cluster
from common.training.folder import INVENTORY
from hcan.balanced.batches import BalancedBatches
from hcan.balanced.export import encoder_files
from hcan.balanced.kind import BalancedSettings
from hcan.balanced.model import BalancedModel
from wsd_tag.arrays import Arrays
from wsd_tag.balanced.pieces import Cutter
from wsd_tag.balanced.system import BalancedSystem
from wsd_tag.errors import WsdError
from wsd_tag.vocabulary import OpenVocabulary


class BalancedJob(GlossJob):
    """It learns from the inventory's examples, the training corpus, and the teacher's labels."""

    def __init__(
        self,
        settings: BalancedSettings,
        task: Task,
        labels: Labels,
        encoder: Arrays,
        overlap: OverlapFilter,
        seed: int,
        cluster: Cluster,
    ) -> None:
        if settings.row_length > len(encoder["positions"]):
            raise WsdError(f"--row_length: --encoder reads {len(encoder['positions'])} at most")
        self.settings = settings
        self._encoder = encoder | {"positions": encoder["positions"][: settings.row_length]}
        vocabulary = OpenVocabulary(())
        lessons = student_lessons(task, labels, vocabulary, overlap, settings.examples)
        cutter = Cutter(encoder["tokenizer"], settings.row_length)
        batches = BalancedBatches(settings, task.inventory, cutter, vocabulary.words, lessons, seed)
        super().__init__(task, batches)

        senses = teacher_senses(labels)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = BalancedModel(settings, self._encoder, senses, dtype=cluster.policy)

    def fixed_files(self) -> dict[str, Arrays]:
        return {INVENTORY: self._task.inventory.arrays}

    def arrays(self) -> Arrays:
        """As `BalancedSystem` takes them."""
        return {
            **encoder_files(self._encoder | self.model.block_arrays()),
            **self.model.head_arrays(),
            "tokenizer": self._encoder["tokenizer"],
            "row_length": np.array(self.settings.row_length),
        }

    def current_system(self) -> BalancedSystem:
        """So every development figure is that of the transformer in 8 bits."""
        return BalancedSystem(self.arrays(), self._task.inventory)
