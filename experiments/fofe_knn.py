"""Builds a pre-trained FOFE model's sense classifiers, and evaluates them.

python -m experiments.fofe_knn --model_dir=runs/fofe [--classifier=centroid] [--k=4]

A flag that you leave out takes the value that pre-training had. Each set of classifiers is kept in
the run folder, and experiments.predict uses the one that this command was last asked for.
"""

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

from common.corpora.task import Task, TaskSettings, load_task
from common.errors import WsdError
from common.files import fingerprint
from common.lexicon.vocabulary import encode
from common.startup import load_tensorflow
from common.training.settings import FolderSettings, PrecisionSettings
from experiments import cli, fofe_pretrain, outcome, runs
from fofe_wsd.settings import ClassifierSettings

SETTINGS = (FolderSettings, TaskSettings, ClassifierSettings, PrecisionSettings)


def build(argv: Sequence[str]) -> tuple[dict[str, Any], Task]:
    arguments = cli.parse(argv, __doc__, *SETTINGS, ignoring=fofe_pretrain.SETTINGS)
    path = arguments.required("model_dir")
    load_tensorflow()
    from common.training.folder import ANSWERS, RESULT, RunFolder
    from common.training.lock import claimed
    from fofe_wsd.embedder import MODEL, Embedder
    from fofe_wsd.system import CLASSIFIERS, CURRENT, FofeSystem

    folder, started = RunFolder(path), time.monotonic()
    stored = folder.manifest(MODEL)["settings"]
    stored |= {name: folder.located(stored[name]) for name in ("train", "dev", "test")}
    task_settings = arguments.settings(TaskSettings, stored)
    settings = arguments.settings(ClassifierSettings, stored)
    precision = arguments.settings(PrecisionSettings, stored)
    with claimed(folder):
        if not folder.has(RESULT):
            raise WsdError(f"{path}: pre-training hasn't finished; its command resumes it")
        task = load_task(task_settings)
        identity = [
            *map(dataclasses.asdict, (settings, precision)),
            [task_settings.inventory, task_settings.held_out, task_settings.dev_modifiers],
            {role: source["fingerprint"] for role, source in task.provenance.items()},
        ]
        name = f"{settings.classifier}-{fingerprint(identity)[:8]}"
        home = f"{CLASSIFIERS}/{name}"
        if not folder.has(f"{home}/{RESULT}"):
            embedder = Embedder.load(folder, precision.precision)
            train = encode(task.train, embedder.vocabulary, task.inventory)
            system = FofeSystem.fit(embedder, task.inventory, train, settings)
            system.save(folder, name)
            result = {
                "folder": home,
                "settings": folder.stored_values([task_settings, settings, precision]),
                "data": task.provenance,
                "dev": task.dev_scores(system.predict(task.all_dev)),
                **runs.tested(system, task, folder, f"{home}/{ANSWERS}"),
            }
            folder.write_json(f"{home}/{RESULT}", {**result, "seconds": time.monotonic() - started})
        folder.write_json(CURRENT, {"name": name})
        return folder.read_json(f"{home}/{RESULT}"), task


def main(argv: Sequence[str]) -> None:
    outcome.print_result(*build(argv))


if __name__ == "__main__":
    cli.run(main)
