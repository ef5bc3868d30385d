"""--seeds: one run for each seed, and the mean and spread of their scores."""

import dataclasses
import statistics
from collections.abc import Callable, Mapping
from typing import Any

from common.corpora.task import Task
from common.runs.results import final_scores
from experiments import outcome
from wsd_tag.arguments import Arguments
from wsd_tag.command.columns import aligned
from wsd_tag.errors import WsdError
from wsd_tag.folder import ModelFolder
from wsd_tag.settings import Settings, setting

type Trained = tuple[dict[str, Any] | None, Task]  # the result, which only the chief worker gets


@dataclasses.dataclass(frozen=True)
class SeedsSettings(Settings):
    seeds: tuple[int, ...] = setting(
        (0,),
        "If given, each has its own run, in the folder seedN within --model_dir.",
        at_least=0,
        below=2**31,
    )


def run_each(arguments: Arguments, run: Callable[[Arguments], Trained]) -> None:
    """Prints each run's result, and after several, how they differ."""
    if "seeds" not in arguments.given:
        outcome.print_result(*run(arguments))
        return
    if "seed" in arguments.given:
        raise WsdError("--seed: has no use with --seeds")
    home = ModelFolder(arguments.required("model_dir"))
    scores = {}
    for seed in dict.fromkeys(arguments.settings(SeedsSettings).seeds):
        folder = home.file(f"seed{seed}")
        print(f"Seed {seed}, in {folder}", flush=True)
        result, task = run(arguments.with_values({"seed": seed, "model_dir": folder}))
        outcome.print_result(result, task)
        print()
        if result is not None:
            scores[seed] = final_scores(result)
    if len(scores) > 1:
        print(spread_table(scores))


def spread_table(scores: Mapping[int, Mapping[str, float]]) -> str:
    """`scores` are by seed. The spread is the sample's standard deviation."""
    lines = [["F1", *(f"seed {seed}" for seed in scores), "mean", "standard deviation"]]
    for name in next(iter(scores.values())):
        values = [own[name] for own in scores.values()]
        summary = [f"{statistics.mean(values):.1f}", f"{statistics.stdev(values):.1f}"]
        lines.append([name, *(f"{value:.1f}" for value in values), *summary])
    return aligned(lines)
