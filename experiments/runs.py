"""The course of a training command: claim the folder, train, score the test set, report."""

import contextlib
import dataclasses
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from common.corpora.keys import key_bytes
from common.corpora.records import gold_of
from common.corpora.task import Task
from common.files import clear_drafts, is_read_only
from common.scoring import breakdown, calibration_error, subsets
from common.settings import Settings
from common.startup import load_tensorflow
from common.training.folder import RESULT, RunFolder
from common.training.lock import claimed
from common.training.settings import DeviceSettings, TrainingSettings
from experiments import cli

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker
    from common.training.devices import Cluster
    from common.training.loop import Job


def train_in_folder(
    arguments: cli.Arguments,
    model: str,
    settings: Sequence[Settings],
    data: Mapping[str, Any],
    make_job: Callable[[Cluster], Job],
    conclude: Callable[[Any, RunFolder], dict[str, Any]] = lambda job, folder: {},
) -> dict[str, Any] | None:
    """Trains or resumes, and returns the result; on workers other than the chief, None.

    `conclude` adds to the result once the job's model has its best weights. A finished run is only
    read.
    """
    load_tensorflow()
    from common.training import devices, loop
    from common.training.checkpoints import require_resumable

    training, device = arguments.settings(TrainingSettings), arguments.settings(DeviceSettings)
    cluster = devices.connect(device)
    folder = RunFolder(arguments.required("model_dir"), writable=cluster.is_chief)
    run = (model, [*settings, training, device], data)
    folder.check(*run)
    with claimed_until_finished(folder):
        folder.check(*run)  # again, as another process may have begun a run meanwhile
        if folder.has(RESULT):
            print(f"{folder.path} is finished, and is left as it is.")
            return folder.read_json(RESULT, dev=dict)
        require_resumable(folder)
        started_at = commit()
        job = make_job(cluster)
        folder.record(*run)  # only now, so that mending a bad input doesn't count as a change
        progress = loop.train(job, training, cluster, folder)
        if not cluster.is_chief:
            return None
        result = {
            "commit": started_at,
            "hardware": devices.hardware() | {"replicas": cluster.replicas},
            "dtype_policy": cluster.policy,
            "training": dataclasses.asdict(progress),
            "dev": progress.best,
            **conclude(job, folder),
        }
        folder.write_json(RESULT, result)
        return result


def claimed_until_finished(folder: RunFolder) -> contextlib.AbstractContextManager[None]:
    """A finished run is only read, so it needs no claim, and may be read-only."""
    if not folder.has(RESULT):
        return claimed(folder)
    if folder.is_local and not is_read_only(folder.path):
        clear_drafts(Path(folder.path))  # of a process that was killed as it finished
    return contextlib.nullcontext()


def tested(system: Ranker, task: Task, folder: RunFolder, name: str) -> dict[str, Any]:
    """Answers the test set into the key file `name`, and returns the scores."""
    if not task.test:
        return {}
    ranking, gold = system.rank(task.test), gold_of(task.test)
    answers = ranking.answers(system.inventory)
    folder.write(name, key_bytes(answers, name))
    confidence = dict(zip(answers, ranking.probabilities.max(axis=1).tolist(), strict=True))
    return {
        "test": {part: score._asdict() for part, score in breakdown(gold, answers).items()},
        "calibration_error": {
            part: calibration_error(own, answers, confidence) for part, own in subsets(gold).items()
        },
    }


def commit() -> str | None:
    """The checkout's commit, marked if files differ from it; None in an installed copy."""
    root = Path(__file__).parent.parent
    if not (root / ".git").exists():
        return None
    command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None
