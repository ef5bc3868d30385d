"""Trains and evaluates the fast model. The same command resumes an interrupted run.

python -m experiments.fast_train --flagfile=fast_cpu --labels=runs/labels --model_dir=runs/fast

Run experiments.label first. The run folder's compact.npz is the whole model, and is what is scored.
"""

import io
from collections.abc import Sequence
from typing import Any

from common.compact import load_compact, save_compact
from common.corpora.task import Task, TaskSettings, load_task
from common.glosses.labels import Labels, LabelSettings
from common.resources import load
from common.startup import load_tensorflow
from common.training.folder import ANSWERS, MANIFEST, RunFolder
from common.training.settings import DeviceSettings, FolderSettings, TrainingSettings
from experiments import cli, leaks, outcome, runs
from experiments.label import TeacherSettings
from fofe_wsd.fast.settings import FastSettings

MODEL_SETTINGS = (TaskSettings, LabelSettings, FastSettings)
SETTINGS = (FolderSettings, *MODEL_SETTINGS, TrainingSettings, DeviceSettings)


def train(argv: Sequence[str]) -> tuple[dict[str, Any] | None, Task]:
    arguments = cli.parse(argv, __doc__, *SETTINGS, ignoring=(TeacherSettings,))
    arguments.required("model_dir")
    arguments.required("labels")
    settings, task = arguments.settings(FastSettings), load_task(arguments.settings(TaskSettings))
    labels, overlap = Labels(arguments.settings(LabelSettings)), leaks.overlap_filter(task)
    data = {"labels": labels.provenance(overlap.fingerprint, task.provenance.get("inventory"))}
    if not RunFolder(arguments.required("model_dir")).has(MANIFEST):
        leaks.require_filtered(labels, overlap)
    vectors, data["vectors"] = load.vectors(settings.vectors, settings.embedding_size)

    load_tensorflow()
    from fofe_wsd.fast.job import FastJob
    from fofe_wsd.fast.system import COMPACT, MODEL, FastSystem

    def conclude(job: FastJob, folder: RunFolder) -> dict[str, Any]:
        buffer = io.BytesIO()
        save_compact(job.arrays(), buffer, settings.levels)
        folder.write(COMPACT, content := buffer.getvalue())
        system = FastSystem(load_compact(io.BytesIO(content), COMPACT))
        dev = task.dev_scores(system.predict(task.all_dev))
        sizes = {"compact_dev": dev, "compact_bytes": len(content)}
        return sizes | runs.tested(system, task, folder, ANSWERS)

    seed = arguments.settings(TrainingSettings).seed
    result = runs.train_in_folder(
        arguments,
        MODEL,
        [arguments.settings(kind) for kind in MODEL_SETTINGS],
        task.provenance | data,
        lambda cluster: FastJob(settings, task, labels, vectors, overlap, seed, cluster),
        conclude,
    )
    return result, task


def main(argv: Sequence[str]) -> None:
    outcome.print_result(*train(argv))


if __name__ == "__main__":
    cli.run(main)
