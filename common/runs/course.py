"""The course of a run: check its inputs, claim its folder, train, and write its result."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common.corpora.task import TaskSettings, load_task
from common.files import clear_drafts, is_read_only
from common.runs import backends, leaks, start
from common.runs.kind import Kind, Outcome
from common.runs.results import commit, write_final_scores
from common.training.folder import RESULT, RunFolder
from common.training.lock import claimed
from common.training.settings import DeviceSettings, TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.folder import MANIFEST
from wsd_tag.settings import Settings


def train(kind: Kind, arguments: Arguments) -> Outcome:
    """Trains or resumes. A finished run is only read."""
    path = arguments.required("model_dir")
    arguments = start.inheriting(kind.name, kind.settings, arguments)
    arguments = as_begun(arguments, kind.recorded_settings, RunFolder(path, writable=False))
    if source := start.source_of(arguments):
        start.require_same_settings(source, [arguments.settings(own) for own in kind.settings])
    task = load_task(arguments.settings(TaskSettings))
    arguments = kind.adjusted(arguments, task)
    inputs = kind.inputs(arguments, task)
    settings = [arguments.settings(group) for group in kind.recorded_settings]
    provenance = {**task.provenance, **inputs.provenance}
    if source:
        start.require_same_data(source, settings, provenance)
        provenance["init_from"] = start.provenance(source)

    backend_name = kind.require_backend()
    from common.training.checkpoints import require_resumable  # which needs TensorFlow

    with backends.connected(backend_name, arguments.settings(DeviceSettings)) as backend:
        cluster = backend.cluster
        folder = RunFolder(path, writable=cluster.is_chief)
        folder.check(kind.name, settings, provenance)
        with claimed_until_finished(folder):
            # Another process may have begun a run here meanwhile.
            folder.check(kind.name, settings, provenance)
            if folder.has(RESULT):
                return Outcome(folder.read_json(RESULT, dev=dict), task, was_finished=True)
            require_resumable(folder)
            if source and not folder.has(MANIFEST):
                leaks.require_unseen(task, arguments.settings(TaskSettings), source, source.path)
            starting_commit = commit()
            job = inputs.make_job(cluster)
            # The run is recorded only now, so that mending a bad input doesn't count as a change.
            folder.record(kind.name, settings, provenance)
            progress = backend.train(job, arguments.settings(TrainingSettings), cluster, folder)
            if not cluster.is_chief:
                return Outcome(None, task)
            result = {
                "commit": starting_commit,
                "hardware": backend.hardware() | {"replicas": cluster.replicas},
                "dtype_policy": cluster.policy,
                "training": dataclasses.asdict(progress),
                "dev": progress.best,
                **kind.conclude(job, task, folder),
            }
            write_final_scores(folder, result)
            folder.write_json(RESULT, result)
            return Outcome(result, task)


def as_begun(
    arguments: Arguments, groups: Sequence[type[Settings]], folder: RunFolder
) -> Arguments:
    """Lets a run that is older than an automatic setting go on without it."""
    if not folder.has(MANIFEST):
        return arguments
    stored = folder.manifest()["settings"]
    values: dict[str, Any] = {}
    for group in groups:
        for field in dataclasses.fields(group):
            asked = arguments.given.get(field.name, field.default)
            older_values = field.metadata.get("in_older_runs", {})
            if field.name not in stored and asked in older_values:
                values[field.name] = older_values[asked]
    return arguments.with_values(values)


def claimed_until_finished(folder: RunFolder) -> contextlib.AbstractContextManager[None]:
    """A finished run is only read, so it needs no claim, and may be read-only."""
    if not folder.has(RESULT):
        return claimed(folder)
    if folder.is_local and not is_read_only(folder.path):
        clear_drafts(Path(folder.path))  # of a process that was killed as it finished
    return contextlib.nullcontext()
