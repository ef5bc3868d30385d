"""Builds a pre-trained model's sense classifiers in its run folder, and scores them."""

import dataclasses
import logging
import time
from typing import Any, NamedTuple

from common.corpora.task import Task, TaskSettings, load_task
from common.files import fingerprint, is_read_only
from common.runs import leaks
from common.runs.results import scored_on_test, write_final_scores
from common.startup import undisturbed
from common.training.folder import ANSWERS, CLASSIFIERS, RESULT, RunFolder
from common.training.lock import claimed
from common.training.settings import PrecisionSettings
from fofe_wsd.paper.kind import FofeKind
from fofe_wsd.paper.leaks import unseen_in_pretraining
from fofe_wsd.paper.settings import ClassifierSettings
from fofe_wsd.paper.stored import CURRENT_CLASSIFIERS, MODEL
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.instances import encode

log = logging.getLogger(__name__)


class _Request(NamedTuple):
    """The settings of one set of classifiers."""

    task: TaskSettings
    classifier: ClassifierSettings
    precision: PrecisionSettings


@undisturbed()
def build_classifiers(arguments: Arguments) -> tuple[dict[str, Any], Task]:
    """Returns their result. A setting that `arguments` lacks has its value from pre-training."""
    path = arguments.required("model_dir")
    FofeKind(MODEL).require_backend()
    started = time.monotonic()
    folder = RunFolder(path)
    folder.manifest(MODEL)  # refuses another kind's folder
    if not folder.has(RESULT):
        raise WsdError(f"{path}: pre-training hasn't finished; its command resumes it")
    stored = leaks.stored_settings(folder)
    request = _Request(
        arguments.settings(TaskSettings, stored),
        arguments.settings(ClassifierSettings, stored),
        arguments.settings(PrecisionSettings, stored),
    )
    task = load_task(request.task)
    name = _name_of(request, task)
    result_file = f"{CLASSIFIERS}/{name}/{RESULT}"

    if folder.has(result_file):
        result = folder.read_json(result_file, dev=dict)
        task = _as_scored(task, result, request.task, folder)
        _make_current(folder, name)
        return result, task

    if _is_read_only(folder):
        log.warning("%s is read-only, so these classifiers are scored but not kept.", path)
        folder.writable = False
    with claimed(folder):
        task = unseen_in_pretraining(task, request.task, folder)
        result = _fit_and_score(request, task, folder, name)
        result["seconds"] = time.monotonic() - started
        write_final_scores(folder, result)
        folder.write_json(result_file, result)
        folder.write_json(CURRENT_CLASSIFIERS, {"name": name})
    return result, task


def _name_of(request: _Request, task: Task) -> str:
    """The same request on the same data gets the same name, and so is built only once."""
    identity: list[object] = [
        dataclasses.asdict(request.classifier),
        dataclasses.asdict(request.precision),
        [request.task.inventory, request.task.held_out, request.task.dev_modifiers],
        {role: source["fingerprint"] for role, source in task.provenance.items()},
    ]
    if request.task.train_weights != TaskSettings.train_weights:
        identity.append(request.task.train_weights)
    return f"{request.classifier.classifier}-{fingerprint(identity)[:8]}"


def _fit_and_score(request: _Request, task: Task, folder: RunFolder, name: str) -> dict[str, Any]:
    from fofe_wsd.paper.embedder import Embedder
    from fofe_wsd.paper.system import FofeSystem

    embedder = Embedder.load(folder, request.precision.precision)
    train = encode(task.train, embedder.vocabulary, task.inventory)
    system = FofeSystem.fit(embedder, task.inventory, train, request.classifier)
    system.save(folder, name)
    subfolder = f"{CLASSIFIERS}/{name}"
    return {
        "folder": subfolder,
        "settings": folder.stored_values(request),
        "data": task.provenance,
        "unseen_dev": list(task.dev),
        "dev": task.dev_scores(system.predict(task.all_dev)) if task.dev else {},
        **scored_on_test(system, task, folder, f"{subfolder}/{ANSWERS}"),
    }


def _as_scored(
    task: Task, result: dict[str, Any], settings: TaskSettings, folder: RunFolder
) -> Task:
    """`task` with only those development sets that pre-training didn't see."""
    if "unseen_dev" not in result:  # format 1 made no check
        return unseen_in_pretraining(task, settings, folder)
    unseen = {name: part for name, part in task.dev.items() if name in result["unseen_dev"]}
    return dataclasses.replace(task, dev=unseen)


def _is_read_only(folder: RunFolder) -> bool:
    return folder.is_local and any(is_read_only(folder.file(name)) for name in ("", CLASSIFIERS))


def _make_current(folder: RunFolder, name: str) -> None:
    """Makes `predict` use the classifiers `name`, unless the folder is read-only."""
    current = folder.read_json(CURRENT_CLASSIFIERS) if folder.has(CURRENT_CLASSIFIERS) else {}
    if current.get("name") == name:
        return
    if _is_read_only(folder):
        log.warning("%s is read-only, so predict keeps the classifiers that it had.", folder.path)
    else:
        folder.write_json(CURRENT_CLASSIFIERS, {"name": name})
