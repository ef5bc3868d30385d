"""The declaration of the model over a pretrained transformer."""

from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.runs import leaks
from common.runs.kind import Inputs, Kind
from common.runs.results import scored_on_test
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from wsd_tag.arguments import Arguments
from wsd_tag.instances import Ranker

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


class AccurateKind(Kind):
    settings = (AccurateSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(AccurateSettings)
        encoder, gloss_encoder = Pretrained(settings.encoder), Pretrained(settings.gloss_encoder)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from hcan.accurate.job import AccurateJob

            overlap = leaks.overlap_filter(task)
            return AccurateJob(settings, task, (encoder, gloss_encoder), overlap, seed, cluster)

        provenance = {"encoder": encoder.provenance, "gloss_encoder": gloss_encoder.provenance}
        return Inputs(provenance, make_job)

    def conclude(self, job: Any, task: Task, folder: RunFolder) -> dict[str, Any]:
        return scored_on_test(job.system.restored(), task, folder)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.accurate.system import AccurateSystem

        return AccurateSystem.load(folder, precision)
