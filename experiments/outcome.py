"""What a training command prints when it ends."""

from collections.abc import Mapping
from typing import Any

from common.corpora.task import HELD_OUT, Task
from common.scoring import Score
from experiments.report import score_table

SAMPLE_NOTICE = (
    "These scores are from the tiny embedded sample and mean nothing. "
    "Get the real data with: python -m experiments.prepare_data"
)


def notice(task: Task) -> str:
    """What a reader must know about the task's scores, if anything."""
    if task.is_sample:
        return SAMPLE_NOTICE
    if task.test_name == HELD_OUT:
        return (
            "No evaluation set was used: these scores are on held-out training documents, and "
            "can't be compared with the papers'."
        )
    return ""


def print_result(result: Mapping[str, Any] | None, task: Task) -> None:
    if result is None:
        return
    dev = {name: value for name, value in result["dev"].items() if name.startswith("f1_")}
    print("Development F1:", ", ".join(f"{name[3:]} {value:.1f}" for name, value in dev.items()))
    if "test" in result:
        print(f"Test ({task.test_name}):")
        print(score_table({name: Score(**score) for name, score in result["test"].items()}))
    if notice(task):
        print(notice(task))
