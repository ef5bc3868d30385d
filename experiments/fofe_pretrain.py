"""Trains the FOFE pseudo language model. The same command resumes an interrupted run.

python -m experiments.fofe_pretrain --flagfile=fofe_quick --model_dir=runs/fofe

Labelled data serves here only to measure development F1. Run experiments.fofe_knn next; the
classifier and corpus flags given here become its defaults.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task, TaskSettings, load_task
from common.resources import load
from common.startup import load_tensorflow
from common.training.folder import RunFolder
from common.training.settings import DeviceSettings, FolderSettings, TrainingSettings
from experiments import cli, leaks, outcome, runs
from fofe_wsd.settings import ClassifierSettings, FofeSettings

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from fofe_wsd.job import FofeJob

MODEL_SETTINGS = (TaskSettings, FofeSettings, ClassifierSettings)
SETTINGS = (FolderSettings, *MODEL_SETTINGS, TrainingSettings, DeviceSettings)


def prepared(
    arguments: cli.Arguments,
) -> tuple[Task, dict[str, Any], Callable[[Cluster], FofeJob]]:
    """Checks the inputs. Returns the task, the data's provenance, and what makes the job."""
    settings, task_settings = arguments.settings(FofeSettings), arguments.settings(TaskSettings)
    task = load_task(task_settings)
    data: dict[str, Any] = dict(task.provenance)
    vectors = None
    if settings.vectors != "none":
        vectors, data["vectors"] = load.vectors(settings.vectors, settings.embedding_size)
    folder = RunFolder(arguments.settings(FolderSettings).model_dir, writable=False)

    load_tensorflow()
    from common.text.sources import text_sources
    from common.text.spool import stream_fingerprint, token_stream
    from fofe_wsd.job import FofeJob

    overlap = leaks.overlap_filter(task, leaks.filter_kind(folder))
    sources = text_sources(settings.text, task, settings.encoding)
    data["text"] = {
        "source": ", ".join(dict.fromkeys(source.provenance["source"] for source in sources)),
        "fingerprint": stream_fingerprint(sources, overlap, settings.max_tokens),
        "filter": overlap.version,
    }

    def make_job(cluster: Cluster) -> FofeJob:
        stream = token_stream(sources, overlap, settings.max_tokens)
        classifier = arguments.settings(ClassifierSettings)
        seed = arguments.settings(TrainingSettings).seed
        return FofeJob(settings, classifier, stream, task, vectors, seed, cluster)

    return task, data, make_job


def train(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    arguments = cli.parse(argv, __doc__, *SETTINGS)
    arguments.required("model_dir")
    task, data, make_job = prepared(arguments)
    from fofe_wsd.embedder import MODEL

    result = runs.train_in_folder(
        arguments,
        MODEL,
        [arguments.settings(kind) for kind in MODEL_SETTINGS],
        data,
        make_job,
        lambda job, _: {"tokens": job.batches.stream.size},
    )
    return result, task


def main(argv: Sequence[str]) -> None:
    outcome.print_result(*train(argv))


if __name__ == "__main__":
    cli.run(main)
