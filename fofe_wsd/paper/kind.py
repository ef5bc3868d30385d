"""The declaration of the FOFE paper's model. Its run pre-trains; `knn` adds the classifiers."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.resources import load
from common.runs import leaks, start
from common.runs.kind import Inputs, Kind
from common.startup import load_tensorflow
from common.text.overlap import Tokens
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from fofe_wsd.paper.leaks import filter_class, pretraining_text
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from wsd_tag.arguments import Arguments
from wsd_tag.folder import FolderSettings
from wsd_tag.instances import Ranker

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


class FofeKind(Kind):
    settings = (FofeSettings, ClassifierSettings)
    backends = ("tensorflow", "jax")
    starts_from_runs = True

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(FofeSettings)
        provenance: dict[str, Any] = {}
        vectors = None
        if settings.vectors != "none":
            vectors, provenance["vectors"] = load.vectors(settings.vectors, settings.embedding_size)

        load_tensorflow()  # it reads the text
        from common.text.sources import text_sources
        from common.text.spool import stream_fingerprint, token_stream

        folder = RunFolder(arguments.settings(FolderSettings).model_dir, writable=False)
        overlap = leaks.overlap_filter(task, filter_class(folder))
        sources = text_sources(settings.text, task, settings.encoding)
        distinct_origins = dict.fromkeys(source.provenance["source"] for source in sources)
        provenance["text"] = {
            "source": ", ".join(distinct_origins),
            "fingerprint": stream_fingerprint(sources, overlap, settings.max_tokens),
            "filter": overlap.version,
        }

        def make_job(cluster: Cluster) -> Job:
            from fofe_wsd.paper.job import FofeJob

            stream = token_stream(sources, overlap, settings.max_tokens)
            classifier = arguments.settings(ClassifierSettings)
            seed = arguments.settings(TrainingSettings).seed
            source = start.source_of(arguments)
            return FofeJob(settings, classifier, stream, task, vectors, seed, cluster, source)

        return Inputs(provenance, make_job)

    def conclude(self, job: Any, task: Task, folder: RunFolder) -> dict[str, Any]:
        return {"tokens": job.batches.stream.size}

    def own_texts(self, folder: RunFolder) -> Iterable[Sequence[Tokens]]:
        """No label reaches its weights."""
        return pretraining_text(folder).sentences()

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from fofe_wsd.paper.system import FofeSystem

        return FofeSystem.load(folder, precision)

    def export(self, folder: RunFolder, path: str) -> None:
        from fofe_wsd.paper.embedder import Embedder
        from fofe_wsd.paper.export import write_saved_model

        write_saved_model(Embedder.load(folder, "float32"), path)
