"""The declaration of the front end. It finds words, and gives no senses."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task, TaskSettings
from common.resources import load
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from fofe_wsd.frontend.lessons import Lesson
from fofe_wsd.frontend.settings import FrontEndSettings
from fofe_wsd.frontend.states import StateSource
from wsd_tag.arguments import Arguments
from wsd_tag.compact import save_compact
from wsd_tag.shipped import FRONT_END

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from fofe_wsd.frontend.job import FrontEndJob


class FrontEndKind(Kind):
    settings = (FrontEndSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(FrontEndSettings)
        vectors, source = load.vectors(settings.vectors, settings.embedding_size)
        irregular = load.irregular_forms(task.inventory)
        seed = arguments.settings(TrainingSettings).seed

        provenance: dict[str, Any] = {"vectors": source}
        parsed: Callable[[], list[Lesson]] = list
        if settings.text != ("none",):
            self.require_backend()  # which loads TensorFlow quietly
            from fofe_wsd.frontend.parses import ParsedText

            text = ParsedText(settings, task)
            provenance["text"], parsed = text.provenance, text.lessons
        model = None
        if settings.states:
            model = StateSource(settings.states, task, arguments.settings(TaskSettings))
            provenance["states"] = {"source": "a balanced model", "fingerprint": model.fingerprint}

        def make_job(cluster: Cluster) -> Job:
            from fofe_wsd.frontend.job import FrontEndJob

            return FrontEndJob(settings, task, irregular, vectors, seed, cluster, parsed(), model)

        return Inputs(provenance, make_job)

    def conclude(self, job: FrontEndJob, task: Task, folder: RunFolder) -> dict[str, Any]:
        """Writes the front end in 8 bits, as the package ships it."""
        buffer = io.BytesIO()
        save_compact(job.arrays(), buffer, levels=8)
        folder.write(FRONT_END.name, buffer.getbuffer())
        return {}
