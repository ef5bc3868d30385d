"""Keeps the text that a model is scored on out of the text that it learns from."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from common.corpora.task import HELD_OUT, Task, TaskSettings, load_task
from common.resources import load, store
from common.text.overlap import OverlapFilter
from common.training.folder import RunFolder
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence

log = logging.getLogger(__name__)
TEST = "--test"
FROM_TRAINING = (HELD_OUT, "modifiers")  # development sets that are cut from the training corpus


def overlap_filter(task: Task, kind: type[OverlapFilter] = OverlapFilter) -> OverlapFilter:
    """Keeps the task's development and test text, and the evaluation sets, out of other text."""
    protected = [*task.all_dev, *task.test]
    if store.has_evaluation() and task.test_name != "ALL":
        protected += load.corpus("ALL").value
    elif not store.has_evaluation() and not task.is_sample:
        log.warning("The evaluation sets are missing, so the text is not filtered against them.")
    return kind(protected)


def stored_settings(folder: RunFolder) -> dict[str, Any]:
    """The run's settings, with its corpora and text where they now are."""
    stored = folder.manifest()["settings"]
    corpora = {role: folder.located(stored[role]) for role in ("train", "dev", "test")}
    return stored | corpora | {"text": [*map(folder.located, stored.get("text", ()))]}


def opening_words(tokens: list[str]) -> str:
    return " ".join(tokens[:12])


def unprotected_parts(
    task: Task, settings: TaskSettings, manifest: Mapping[str, Any]
) -> dict[str, list[Sentence]]:
    """The test set and the development sets that the run of `manifest` did not set aside itself."""
    data, stored = manifest["data"], TaskSettings.from_values(manifest["settings"])
    same = {r: _identity(data, r) == _identity(task.provenance, r) for r in ("dev", "test")}
    same_cut = (
        _identity(data, "train") == _identity(task.provenance, "train")
        and same["test"]
        and (stored.held_out, stored.dev_modifiers) == (settings.held_out, settings.dev_modifiers)
    )
    for role in same:
        if not same[role] and getattr(settings, role) in load.EVALUATION_SETS:
            whole = {"test": load.corpus("ALL").provenance}
            same[role] = _identity(data, "test") == _identity(whole, "test")
    parts = {} if same["test"] or not task.test else {TEST: task.test}
    for name, sentences in task.dev.items():
        if not (same_cut if name in FROM_TRAINING else same["dev"]):
            parts[name] = sentences
    return parts


def _identity(provenance: Mapping[str, Mapping[str, str]], role: str) -> tuple[str | None, bool]:
    """A corpus's fingerprint, and whether only its held-out documents have this role."""
    own = provenance.get(role, {})
    return own.get("fingerprint"), own.get("source", "").startswith(HELD_OUT)


def flag_of(part: str) -> str:
    return {TEST: TEST, HELD_OUT: "--held_out", "modifiers": "--dev_modifiers"}.get(part, "--dev")


def first_leaks(
    parts: Mapping[str, list[Sentence]], texts: Iterable[Sequence[list[str]]]
) -> dict[str, str]:
    """For each part that `texts` repeat, the start of the first sentence that does."""
    filters = {name: OverlapFilter(sentences) for name, sentences in parts.items()}
    leaks: dict[str, str] = {}
    for sentences in texts:
        for name, overlap in filters.items():
            if name not in leaks and (found := overlap.leaks(sentences)):
                leaks[name] = opening_words(found[0])
        if len(leaks) == len(filters):
            break
    return leaks


def stored_task(folder: RunFolder) -> Task:
    task = load_task(TaskSettings.from_values(stored_settings(folder)))
    for role in ("train", "dev", "test"):
        if _identity(task.provenance, role) != _identity(folder.manifest()["data"], role):
            raise WsdError(f"its {role} data has changed")
    return task
