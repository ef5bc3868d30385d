"""Trains the raw-text front end, which picks the words to tag, their lemmas and parts of speech.

python -m experiments.frontend_train --flagfile=frontend_cpu --model_dir=runs/frontend

The run folder's frontend.npz is what the package ships as common/tagging/frontend.npz.
"""

import io
from collections.abc import Sequence
from typing import Any

from common.compact import save_compact
from common.corpora.task import Task, TaskSettings, load_task
from common.resources import load
from common.startup import load_tensorflow
from common.tagging.frontend import SHIPPED
from common.tagging.settings import FrontEndSettings
from common.training.settings import DeviceSettings, FolderSettings, TrainingSettings
from experiments import cli, outcome, runs

SETTINGS = (FolderSettings, TaskSettings, FrontEndSettings, TrainingSettings, DeviceSettings)


def train(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    arguments = cli.parse(argv, __doc__, *SETTINGS)
    arguments.required("model_dir")
    settings, task_settings = arguments.settings(FrontEndSettings), arguments.settings(TaskSettings)
    task = load_task(task_settings)
    vectors, source = load.vectors(settings.vectors, settings.embedding_size)
    irregular = load.irregular_forms(task.inventory)

    load_tensorflow()
    from common.tagging.job import MODEL, FrontEndJob
    from common.training.folder import RunFolder

    def export(job: FrontEndJob, folder: RunFolder) -> dict[str, Any]:
        buffer = io.BytesIO()
        save_compact(job.arrays(), buffer, levels=8)
        folder.write(SHIPPED.name, buffer.getbuffer())
        return {}

    seed = arguments.settings(TrainingSettings).seed
    result = runs.train_in_folder(
        arguments,
        MODEL,
        [task_settings, settings],
        {**task.provenance, "vectors": source},
        lambda cluster: FrontEndJob(settings, task, irregular, vectors, seed, cluster),
        export,
    )
    return result, task


def main(argv: Sequence[str]) -> None:
    outcome.print_result(*train(argv))


if __name__ == "__main__":
    cli.run(main)
