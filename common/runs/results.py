"""What a run's result.json says about its test scores and its code."""

import subprocess
from pathlib import Path
from typing import Any

from common.corpora.task import Task
from common.formats.keys import key_bytes
from common.scoring import breakdown, calibration_error, subsets
from common.training.folder import ANSWERS, RunFolder
from wsd_tag.instances import Ranker
from wsd_tag.records import gold_of


def scored_on_test(
    system: Ranker, task: Task, folder: RunFolder, name: str = ANSWERS
) -> dict[str, Any]:
    """Answers the test set into the key file `name`, and returns the scores."""
    if not task.test:
        return {}
    ranking = system.rank(task.test)
    answers = ranking.answers(system.inventory)
    folder.write(name, key_bytes(answers, name))

    gold = gold_of(task.test)
    best_probabilities = ranking.probabilities.max(axis=1).tolist()
    confidence = dict(zip(answers, best_probabilities, strict=True))
    return {
        "test": {part: score._asdict() for part, score in breakdown(gold, answers).items()},
        "calibration_error": {
            part: calibration_error(part_gold, answers, confidence)
            for part, part_gold in subsets(gold).items()
        },
    }


def commit() -> str | None:
    """The checkout's commit, marked if files differ from it; None in an installed copy."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None
