"""The declaration of the fast model."""

from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.glosses.labelling import TeacherSettings
from common.glosses.labels import LabelSettings
from common.glosses.students import checked_labels, scored_export
from common.resources import load
from common.runs import leaks
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.fast import COMPACT
from wsd_tag.fast.settings import FastSettings
from wsd_tag.instances import Ranker
from wsd_tag.loading import load_portable

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from fofe_wsd.fast.job import FastJob


class FastKind(Kind):
    settings = (LabelSettings, FastSettings)
    ignored_settings = (TeacherSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(FastSettings)
        overlap = leaks.overlap_filter(task)
        labels, labels_source = checked_labels(arguments, task, overlap)
        vectors, vectors_source = load.vectors(settings.vectors, settings.embedding_size)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from fofe_wsd.fast.job import FastJob

            return FastJob(settings, task, labels, vectors, overlap, seed, cluster)

        return Inputs({"labels": labels_source, "vectors": vectors_source}, make_job)

    def conclude(self, job: FastJob, task: Task, folder: RunFolder) -> dict[str, Any]:
        return scored_export(job.arrays(), job.settings.levels, COMPACT, task, folder)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        return load_portable(folder)
