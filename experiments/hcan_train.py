"""Trains and evaluates CAN, HCAN or an ablation. The same command resumes an interrupted run.

python -m experiments.hcan_train --flagfile=hcan_quick --model_dir=runs/hcan

Without a flagfile the model is the paper's equations as printed; docs/models.md has their faults.
"""

from collections.abc import Sequence
from typing import Any

from common.corpora.task import Task, TaskSettings, load_task
from common.resources import load
from common.training.settings import DeviceSettings, FolderSettings, TrainingSettings
from experiments import cli, runs
from hcan.settings import HcanSettings

SETTINGS = (FolderSettings, TaskSettings, HcanSettings, TrainingSettings, DeviceSettings)


def train(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    arguments = cli.parse(argv, __doc__, *SETTINGS)
    arguments.required("model_dir")
    settings, task_settings = arguments.settings(HcanSettings), arguments.settings(TaskSettings)
    task = load_task(task_settings)
    vectors, source = load.vectors(settings.vectors, settings.embedding_size)

    cli.load_tensorflow()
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


def main(argv: Sequence[str]) -> None:
    runs.print_result(*train(argv))


if __name__ == "__main__":
    cli.run(main)
