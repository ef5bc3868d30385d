"""The declaration of a toy kind of model, which learns how likely each sense is.

One line enters it in the table: kinds.register("toy", "tests.toy.kind:ToyKind")
"""

import dataclasses

from common.corpora.task import Task
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.instances import Ranker
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ToySettings(Settings):
    batch_size: int = setting(15, "Instances in a step.", at_least=1)


class ToyKind(Kind):
    settings = (ToySettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        batch_size = arguments.settings(ToySettings).batch_size
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster):
            from tests.toy.job import ToyJob  # only here, as it loads TensorFlow

            return ToyJob(task, batch_size, seed, cluster)

        return Inputs(provenance={}, make_job=make_job)  # It reads nothing but the task.

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from tests.toy.model import ToySystem

        return ToySystem.load(folder)
