"""The declaration of the HCAN paper's models."""

from typing import TYPE_CHECKING

from common.corpora.task import Task
from common.resources import load
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from hcan.paper.scaling import scaled_values
from hcan.paper.settings import HcanSettings
from wsd_tag.arguments import Arguments
from wsd_tag.instances import Ranker

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


class HcanKind(Kind):
    settings = (HcanSettings,)

    def adjusted(self, arguments: Arguments, task: Task) -> Arguments:
        settings = arguments.settings(HcanSettings)
        if not settings.scale_to_corpus:
            return arguments
        values = scaled_values(settings, arguments.settings(TrainingSettings), task)
        for name in arguments.given_after("scale_to_corpus"):
            values.pop(name, None)
        return arguments.with_values(values)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(HcanSettings)
        vectors, source = load.vectors(settings.vectors, settings.embedding_size)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from hcan.paper.job import HcanJob

            return HcanJob(settings, task, vectors, seed, cluster)

        return Inputs({"vectors": source}, make_job)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.paper.system import HcanSystem

        return HcanSystem.load(folder, precision)
