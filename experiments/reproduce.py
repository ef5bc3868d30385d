"""Makes the results behind the tables again. It skips the finished ones and resumes the rest.

python -m experiments.reproduce [--rows=hcan,ims] [--results=runs/results]
python -m experiments.tables --results=runs/results
"""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common.corpora.task import TaskSettings, load_task
from common.formats.keys import read_keys
from common.resources import load, store
from common.runs.results import commit
from common.scoring import breakdown
from common.training.folder import ANSWERS, RunFolder
from common.training.machine import hardware
from experiments import cli, fofe_knn, label, training
from experiments.outputs import OverwriteSettings
from experiments.recipes import (
    BASELINE,
    RECIPES,
    Recipe,
    departure_recipes,
    folder_name,
    with_prerequisites,
)
from experiments.tabulation import results
from wsd_tag.records import Answers, gold_of
from wsd_tag.settings import Settings, setting

type Made = tuple[Answers, dict[str, Any]]  # the answers on ALL, if any, and the record
_NAMES = (*RECIPES, "departures")


@dataclasses.dataclass(frozen=True)
class ReproduceSettings(Settings):
    rows: tuple[str, ...] = setting(
        _NAMES,
        "Which results to make; departures is many runs on development data.",
        choices=_NAMES,
    )
    results: str = setting("runs/results", "Where the answers and records go.")
    runs: str = setting("runs/reproduce", "Where the run folders go.")
    test_configurations: int = setting(
        1, "To record: how many configurations of a result have been scored on test.", at_least=1
    )
    dry_run: bool = setting(False, "Only say what would be run, and how long it would take.")


def _baseline(name: str) -> Made:
    from experiments.baselines.makers import BASELINES

    task = load_task(TaskSettings(held_out=0))
    data = dict(task.provenance)

    def vectors() -> Any:
        value, data["vectors"] = load.vectors("prepared", 300)
        return value

    started = time.monotonic()
    system = BASELINES[name](task, vectors)
    answers = system.predict(task.test)
    constants = {key: value for key, value in vars(system).items() if isinstance(value, float)}
    return answers, {
        "command": f"python -m experiments.reproduce --rows={name}",
        "settings": constants,
        "data": data,
        "commit": commit(),
        "hardware": hardware(),
        "seconds": time.monotonic() - started,
        "dev": {"f1_semeval2007": breakdown(gold_of(task.test), answers)["SE7"].f1},
    }


def _command(name: str, *flags: str) -> str:
    return " ".join([f"python -m experiments.{name}", *flags])


def _trained(recipe: Recipe, seed: int, run_folder: Path) -> Made:
    """The record's commands name their folders D, T and L, so that they hold on any machine."""
    flags = [*recipe.flags, f"--seed={seed}"]
    commands = [_command(training.command_of(recipe.kind), *flags, "--model_dir=D")]
    if recipe.teacher:
        flags.append(f"--labels={_labelled(recipe, run_folder)}")
        labelling = _command("label", *recipe.flags, "--teacher=T", "--labels=L")
        commands = [labelling, f"{commands[0]} --labels=L"]
    result, _ = training.train(recipe.kind, [*flags, f"--model_dir={run_folder}"])
    record = _record(result or {}, RunFolder(run_folder).manifest())

    answers: Answers = {}
    if record["settings"]["test"] in ("none", ["none"]):
        record["test_configurations"] = 0
    elif recipe.kind == "fofe":
        classifiers, _ = fofe_knn.build([f"--model_dir={run_folder}", *recipe.knn_flags])
        commands.append(_command("fofe_knn", "--model_dir=D", *recipe.knn_flags))
        record["pretraining_seconds"] = record["seconds"]
        record["seconds"] += classifiers["seconds"]
        record["settings"] |= classifiers["settings"]
        record["dev"] |= classifiers["dev"]
        answers = read_keys(run_folder / classifiers["folder"] / ANSWERS)
    else:
        answers = read_keys(run_folder / ANSWERS)
    return answers, {"command": " && ".join(commands), **record}


def _labelled(student: Recipe, run_folder: Path) -> str:
    """Trains the teacher if need be, has it label the student's text, and returns that folder."""
    teacher = RECIPES[student.teacher]
    teacher_folder = run_folder.parent / folder_name(student.teacher)
    training.train(teacher.kind, [*teacher.flags, f"--model_dir={teacher_folder}"])
    labels = f"{run_folder}_labels"
    label.label([*student.flags, f"--teacher={teacher_folder}", f"--labels={labels}"])
    return labels


def _record(result: dict[str, Any], manifest: dict[str, Any]) -> dict[str, Any]:
    """It has no test scores, as tables compute those from the answers."""
    return {
        "settings": manifest["settings"],
        "data": manifest["data"],
        **{key: value for key, value in result.items() if key not in ("test", "training")},
        **{key: result["training"][key] for key in ("seconds", "step", "best_step")},
    }


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, ReproduceSettings, OverwriteSettings)
    settings = arguments.settings(ReproduceSettings)
    overwrite = arguments.settings(OverwriteSettings).overwrite
    folder = Path(settings.results).expanduser()
    recipes: dict[str, Recipe] = {}
    for name in settings.rows:
        recipes |= departure_recipes() if name == "departures" else with_prerequisites(name)

    wanted = [(name, seed) for name, recipe in recipes.items() for seed in recipe.seeds]
    left = [(name, seed) for name, seed in wanted if not results.is_finished(folder, name, seed)]
    for name, seed in left:
        results.require_room(folder, name, seed, overwrite)
    minutes = sum(recipes[name].minutes for name, _ in left)
    print(f"{len(left)} of {len(wanted)} runs are left: about {minutes:.0f} minutes on two cores.")
    if left and not settings.dry_run:
        store.evaluation_file("ALL")  # stops here if the evaluation sets are missing

    for name, seed in left:
        recipe = recipes[name]
        print(f"{results.stem(name, seed)}: about {recipe.minutes:g} min", flush=True)
        if settings.dry_run:
            continue
        if recipe.kind == BASELINE:
            answers, record = _baseline(name)
        else:
            run_folder = Path(settings.runs, results.stem(recipe.folder or name, seed))
            answers, record = _trained(recipe, seed, run_folder.expanduser())
        heading = {"name": name, "seed": seed, "test_configurations": settings.test_configurations}
        results.save(folder, name, seed, answers, heading | record, overwrite)


if __name__ == "__main__":
    cli.run(main)
