"""The declaration of the fast model."""

import io
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.glosses.labelling import TeacherSettings
from common.glosses.labels import Labels, LabelSettings
from common.glosses.leaks import require_filtered
from common.resources import load
from common.runs import leaks
from common.runs.kind import Inputs, Kind
from common.runs.results import scored_on_test
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.compact import save_compact
from wsd_tag.fast import COMPACT
from wsd_tag.fast.settings import FastSettings
from wsd_tag.folder import MANIFEST
from wsd_tag.instances import Ranker
from wsd_tag.loading import load_fast

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from fofe_wsd.fast.job import FastJob


class FastKind(Kind):
    settings = (LabelSettings, FastSettings)
    ignored_settings = (TeacherSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        arguments.required("labels")
        settings = arguments.settings(FastSettings)
        labels = Labels(arguments.settings(LabelSettings))
        overlap = leaks.overlap_filter(task)
        labels_source = labels.provenance(overlap.fingerprint, task.provenance.get("inventory"))
        is_new_run = not RunFolder(arguments.required("model_dir")).has(MANIFEST)
        if is_new_run:
            require_filtered(labels, overlap)
        vectors, vectors_source = load.vectors(settings.vectors, settings.embedding_size)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from fofe_wsd.fast.job import FastJob

            return FastJob(settings, task, labels, vectors, overlap, seed, cluster)

        return Inputs({"labels": labels_source, "vectors": vectors_source}, make_job)

    def conclude(self, job: FastJob, task: Task, folder: RunFolder) -> dict[str, Any]:
        """Writes the model in 8 bits, and scores that file."""
        buffer = io.BytesIO()
        save_compact(job.arrays(), buffer, job.settings.levels)
        folder.write(COMPACT, buffer.getbuffer())
        system = load_fast(folder)
        return {
            "compact_dev": task.dev_scores(system.predict(task.all_dev)),
            "compact_bytes": buffer.getbuffer().nbytes,
            **scored_on_test(system, task, folder),
        }

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        return load_fast(folder)
