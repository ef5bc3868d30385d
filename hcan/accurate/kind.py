"""The declaration of the model over a pretrained transformer."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.runs import leaks, start
from common.runs.kind import Inputs, Kind
from common.runs.results import scored_on_test
from common.text.overlap import Tokens
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.instances import Ranker
from wsd_tag.records import targets_of
from wsd_tag.tokens import tokenize

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from hcan.accurate.job import AccurateJob


class AccurateKind(Kind):
    settings = (AccurateSettings,)
    starts_from_runs = True

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(AccurateSettings)
        encoder = Pretrained(settings.encoder)
        gloss_encoder = Pretrained(settings.gloss_encoder)
        folder = RunFolder(arguments.required("model_dir"), writable=False)
        seed = arguments.settings(TrainingSettings).seed
        if not targets_of(ambiguous_only(task.train, task.inventory)):
            raise WsdError("--train: no word in the corpus has more than one sense")

        def make_job(cluster: Cluster) -> Job:
            from hcan.accurate.job import AccurateJob, Encoders

            encoders = Encoders(encoder, gloss_encoder)
            overlap = leaks.overlap_filter(task)
            source = start.source_of(arguments)
            return AccurateJob(settings, task, encoders, overlap, folder, seed, cluster, source)

        provenance = {"encoder": encoder.provenance, "gloss_encoder": gloss_encoder.provenance}
        return Inputs(provenance, make_job)

    def conclude(self, job: AccurateJob, task: Task, folder: RunFolder) -> dict[str, Any]:
        return scored_on_test(job.current_system(), task, folder)

    def own_texts(self, folder: RunFolder) -> Iterator[Sequence[Tokens]]:
        task = leaks.stored_task(folder)
        yield leaks.training_text(task)
        if folder.manifest()["settings"]["examples"]:
            texts = [text for synset in task.inventory.synsets() for text in synset.examples]
            yield leaks.overlap_filter(task).clean([tokenize(text) for text in texts])

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.accurate.system import AccurateSystem

        return AccurateSystem.load(folder, precision)
