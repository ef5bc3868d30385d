"""Trains and evaluates CAN, HCAN or an ablation. The same command resumes an interrupted run.

python -m experiments.hcan_train --flagfile=hcan_quick --model_dir=runs/hcan

Without a flagfile the model is the paper's equations as printed; docs/models.md has their faults.
--model=accurate matches glosses over a pretrained transformer, and --model=ensemble joins several
such models. With --help, each lists its own flags.
"""

from collections.abc import Sequence
from typing import Any

from common.corpora.task import Task, TaskSettings, load_task
from common.resources import load
from common.startup import load_tensorflow
from common.training.settings import DeviceSettings, FolderSettings, TrainingSettings
from experiments import cli, ensemble, leaks, outcome, runs
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from hcan.scaling import scaled_values
from hcan.settings import HcanSettings

SETTINGS = (FolderSettings, TaskSettings, HcanSettings, TrainingSettings, DeviceSettings)


def train(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    if cli.peek(argv, "model") == "accurate":
        return _train_accurate(argv)
    if cli.peek(argv, "model") == "ensemble":
        return ensemble.train(argv, _train_accurate)
    arguments = cli.parse(argv, __doc__, *SETTINGS)
    arguments.required("model_dir")
    settings, task_settings = arguments.settings(HcanSettings), arguments.settings(TaskSettings)
    task = load_task(task_settings)
    vectors, source = load.vectors(settings.vectors, settings.embedding_size)
    if settings.scale_to_corpus:
        values = scaled_values(settings, arguments.settings(TrainingSettings), task)
        kept = arguments.given_after("scale_to_corpus")
        arguments = arguments.with_values({k: v for k, v in values.items() if k not in kept})
        settings = arguments.settings(HcanSettings)

    load_tensorflow()
    from common.training.folder import ANSWERS
    from hcan.job import HcanJob
    from hcan.system import MODEL

    seed = arguments.settings(TrainingSettings).seed
    result = runs.train_in_folder(
        arguments,
        MODEL,
        [task_settings, settings],
        {**task.provenance, "vectors": source},
        lambda cluster: HcanJob(settings, task, vectors, seed, cluster),
        lambda job, folder: runs.tested(job.system, task, folder, ANSWERS),
    )
    return result, task


def _train_accurate(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    kinds = [AccurateSettings if kind is HcanSettings else kind for kind in SETTINGS]
    arguments = cli.parse(argv, __doc__, *kinds)
    arguments.required("model_dir")
    settings, task_settings = arguments.settings(AccurateSettings), arguments.settings(TaskSettings)
    task = load_task(task_settings)
    encoders = Pretrained(settings.encoder), Pretrained(settings.gloss_encoder)
    data = {"encoder": encoders[0].provenance, "gloss_encoder": encoders[1].provenance}

    load_tensorflow()
    from common.training.folder import ANSWERS
    from hcan.accurate.job import AccurateJob
    from hcan.accurate.system import MODEL

    seed, overlap = arguments.settings(TrainingSettings).seed, leaks.overlap_filter(task)
    result = runs.train_in_folder(
        arguments,
        MODEL,
        [task_settings, settings],
        task.provenance | data,
        lambda cluster: AccurateJob(settings, task, encoders, overlap, seed, cluster),
        lambda job, folder: runs.tested(job.system.restored(), task, folder, ANSWERS),
    )
    return result, task


def main(argv: Sequence[str]) -> None:
    outcome.print_result(*train(argv))


if __name__ == "__main__":
    cli.run(main)
