"""What a run's result.json says about its test scores and its code."""

import contextlib
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from common.corpora.task import Task
from common.formats.keys import key_bytes
from common.scoring import calibration_error, score
from common.training.folder import ANSWERS, RunFolder
from wsd_tag.instances import Ranker


def scored_on_test(
    system: Ranker, task: Task, folder: RunFolder, name: str = ANSWERS
) -> dict[str, Any]:
    """Answers the test set into the key file `name`, and returns the scores."""
    if not task.test:
        return {}
    ranking = system.rank(task.test)
    answers = ranking.answers(system.inventory)
    folder.write(name, key_bytes(answers, name))

    subsets = task.test_subsets()
    best_probabilities = ranking.probabilities.max(axis=1).tolist()
    confidence = dict(zip(answers, best_probabilities, strict=True))
    return {
        "test": {part: score(gold, answers)._asdict() for part, gold in subsets.items()},
        "calibration_error": {
            part: calibration_error(gold, answers, confidence) for part, gold in subsets.items()
        },
    }


def final_scores(result: Mapping[str, Any]) -> dict[str, float]:
    """A result's F1 on the development data and on each part of the test data."""
    scores = {"dev": result["dev"]["f1"]} if "f1" in result["dev"] else {}
    return scores | {f"test {name}": own["f1"] for name, own in result.get("test", {}).items()}


def write_final_scores(folder: RunFolder, result: Mapping[str, Any]) -> None:
    """Adds them to the run's line in TensorBoard's table of settings."""
    from common.training.summaries import Summaries  # which needs TensorFlow

    scores = {name.replace(" ", "_"): f1 for name, f1 in final_scores(result).items()}
    with contextlib.closing(Summaries(folder)) as summaries:
        summaries.write("final_f1", scores, step=0)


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
