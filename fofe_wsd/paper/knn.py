"""Builds a pre-trained model's sense classifiers in its run folder, and scores them."""

import dataclasses
import logging
import time
from typing import Any

from common.corpora.task import Task, TaskSettings, load_task
from common.files import fingerprint, is_read_only
from common.runs import leaks
from common.runs.results import scored_on_test
from common.startup import load_tensorflow
from common.training.folder import ANSWERS, CLASSIFIERS, RESULT, RunFolder
from common.training.lock import claimed
from common.training.settings import PrecisionSettings
from fofe_wsd.paper.leaks import unseen_in_pretraining
from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.instances import encode

log = logging.getLogger(__name__)


def build_classifiers(arguments: Arguments) -> tuple[dict[str, Any], Task]:
    """Returns their result. A setting that `arguments` lacks has its value from pre-training."""
    path = arguments.required("model_dir")
    load_tensorflow()
    from fofe_wsd.paper.embedder import MODEL, Embedder
    from fofe_wsd.paper.system import CURRENT, FofeSystem

    folder, started = RunFolder(path), time.monotonic()
    folder.manifest(MODEL)
    if not folder.has(RESULT):
        raise WsdError(f"{path}: pre-training hasn't finished; its command resumes it")
    stored = leaks.stored_settings(folder)
    task_settings = arguments.settings(TaskSettings, stored)
    settings = arguments.settings(ClassifierSettings, stored)
    precision = arguments.settings(PrecisionSettings, stored)
    task = load_task(task_settings)
    identity = [
        *map(dataclasses.asdict, (settings, precision)),
        [task_settings.inventory, task_settings.held_out, task_settings.dev_modifiers],
        {role: source["fingerprint"] for role, source in task.provenance.items()},
    ]
    name = f"{settings.classifier}-{fingerprint(identity)[:8]}"
    home = f"{CLASSIFIERS}/{name}"
    if folder.has(f"{home}/{RESULT}"):
        result = folder.read_json(f"{home}/{RESULT}", dev=dict)
        if "unseen_dev" in result:
            scored = {part: own for part, own in task.dev.items() if part in result["unseen_dev"]}
            task = dataclasses.replace(task, dev=scored)
        else:  # format 1 made no check
            task = unseen_in_pretraining(task, task_settings, folder)
        _make_current(folder, name)
        return result, task

    if _is_read_only(folder):
        log.warning("%s is read-only, so these classifiers are scored but not kept.", path)
        folder.writable = False
    with claimed(folder):
        task = unseen_in_pretraining(task, task_settings, folder)
        embedder = Embedder.load(folder, precision.precision)
        train = encode(task.train, embedder.vocabulary, task.inventory)
        system = FofeSystem.fit(embedder, task.inventory, train, settings)
        system.save(folder, name)
        result = {
            "folder": home,
            "settings": folder.stored_values([task_settings, settings, precision]),
            "data": task.provenance,
            "unseen_dev": list(task.dev),
            "dev": task.dev_scores(system.predict(task.all_dev)) if task.dev else {},
            **scored_on_test(system, task, folder, f"{home}/{ANSWERS}"),
        }
        result["seconds"] = time.monotonic() - started
        folder.write_json(f"{home}/{RESULT}", result)
        folder.write_json(CURRENT, {"name": name})
    return result, task


def _is_read_only(folder: RunFolder) -> bool:
    return folder.is_local and any(is_read_only(folder.file(name)) for name in ("", CLASSIFIERS))


def _make_current(folder: RunFolder, name: str) -> None:
    """Makes `predict` use the classifiers `name`, unless the folder is read-only."""
    from fofe_wsd.paper.system import CURRENT

    if folder.has(CURRENT) and folder.read_json(CURRENT).get("name") == name:
        return
    if _is_read_only(folder):
        log.warning("%s is read-only, so predict keeps the classifiers that it had.", folder.path)
    else:
        folder.write_json(CURRENT, {"name": name})
