"""What a training command prints when it ends."""

from collections.abc import Mapping
from typing import Any

from common.corpora.task import HELD_OUT, Task
from common.scoring import Score, score
from experiments.baselines.frequency import FrequentSense
from experiments.report import score_table, sets_table

SAMPLE_NOTICE = (
    "These scores are from the tiny embedded sample and mean nothing. "
    "Get the real data with: python -m experiments.prepare_data"
)
_HELD_OUT_NOTICE = (
    "No evaluation set was used: these scores are on held-out training documents, and can't be "
    "compared with the papers'."
)


def notice(task: Task) -> str:
    """What a reader must know about the task's scores, if anything."""
    if task.is_sample:
        return SAMPLE_NOTICE
    return _HELD_OUT_NOTICE if task.test_name == HELD_OUT else ""


def baseline_name(task: Task) -> str:
    return "Training first sense" if task.is_ordered_by_training else "WordNet first sense"


def baseline_test_scores(task: Task) -> dict[str, Score]:
    answers = FrequentSense(task.inventory).predict(task.test)
    return {name: score(gold, answers) for name, gold in task.test_subsets().items()}


def print_result(result: Mapping[str, Any] | None, task: Task) -> None:
    """Prints each score beside the first sense's, which is what a model has to beat."""
    if result is None:
        return
    baseline = task.dev_scores(FrequentSense(task.inventory).predict(task.all_dev))
    parts = [
        f"{name.removeprefix('f1_')} {f1:.1f} (first sense {baseline[name]:.1f})"
        for name, f1 in result["dev"].items()
        if name.startswith("f1_") and name in baseline
    ]
    if parts:
        print("Development F1:", ", ".join(parts))
    if "test" in result:
        scores = {name: Score(**figures) for name, figures in result["test"].items()}
        table = score_table if len(task.tests) == 1 else sets_table
        print(f"Test ({task.test_name}):")
        # The order pairs them, as a file may have another name than when it was scored.
        baseline_scores = dict(zip(scores, baseline_test_scores(task).values(), strict=True))
        print(table(scores, baseline_scores))
    if task.is_ordered_by_training:
        print("The first sense is the baseline: each word's commonest in the training data.")
    if notice(task):
        print(notice(task))
