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
from experiments import cli, fast_train, fofe_knn, fofe_pretrain, hcan_train, label
from experiments.outputs import OverwriteSettings
from experiments.rows import DEPARTURES, ROWS, Row, folder_name, with_parts
from experiments.tabulation import results
from wsd_tag.records import Answers, gold_of
from wsd_tag.settings import Settings, setting

Made = tuple[Answers, dict[str, Any]]  # the answers on ALL, if any, and the record
_COMMANDS = {"hcan_train": hcan_train, "fofe_pretrain": fofe_pretrain, "fast_train": fast_train}
_NAMES = (*ROWS, "departures")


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
        1, "To record: how many configurations of a row have been scored on test.", at_least=1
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
    return answers, {
        "command": f"python -m experiments.reproduce --rows={name}",
        "settings": {k: v for k, v in vars(system).items() if isinstance(v, float)},
        "data": data,
        "commit": commit(),
        "hardware": hardware(),
        "seconds": time.monotonic() - started,
        "dev": {"f1_semeval2007": breakdown(gold_of(task.test), answers)["SE7"].f1},
    }


def _trained(row: Row, seed: int, home: Path) -> Made:
    flags = [*row.flags, f"--seed={seed}"]
    command = " ".join([f"python -m experiments.{row.command}", *flags, "--model_dir=D"])
    module = _COMMANDS[row.command]
    if row.teacher:
        teacher, labels = home.parent / folder_name(row.teacher), f"--labels={home}_labels"
        hcan_train.train([*ROWS[row.teacher].flags, f"--model_dir={teacher}"])
        label.label([*row.flags, f"--teacher={teacher}", labels])
        labelling = ["python -m experiments.label", *row.flags, "--teacher=T --labels=L"]
        command = f"{' '.join(labelling)} && {command} --labels=L"
        flags.append(labels)
    result = module.train([*flags, f"--model_dir={home}"])[0] or {}
    manifest, training = RunFolder(home).manifest(), result["training"]
    record = {
        "command": command,
        **{key: manifest[key] for key in ("settings", "data")},
        **{key: value for key, value in result.items() if key not in ("test", "training")},
        **{key: training[key] for key in ("seconds", "step", "best_step")},
    }
    if row.unconverged:
        record["unconverged"] = True
    if manifest["settings"]["test"] == "none":
        return {}, record | {"test_configurations": 0}
    if module is fofe_pretrain:
        record["pretraining_seconds"] = record["seconds"]
        built = fofe_knn.build([f"--model_dir={home}", *row.knn_flags])[0]
        home = home / built["folder"]
        record["command"] += " ".join(
            [" && python -m experiments.fofe_knn --model_dir=D", *row.knn_flags]
        )
        record["settings"] |= built["settings"]
        record["dev"] |= built["dev"]
        record["seconds"] += built["seconds"]
    return read_keys(home / ANSWERS), record


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, ReproduceSettings, OverwriteSettings)
    settings = arguments.settings(ReproduceSettings)
    overwrite = arguments.settings(OverwriteSettings).overwrite
    folder = Path(settings.results).expanduser()
    rows: dict[str, Row] = {}
    for name in settings.rows:
        rows |= DEPARTURES if name == "departures" else {n: ROWS[n] for n in with_parts(name)}
    wanted = [(name, seed) for name, row in rows.items() for seed in row.seeds]
    left = [(name, seed) for name, seed in wanted if not results.is_finished(folder, name, seed)]
    for name, seed in left:
        results.require_room(folder, name, seed, overwrite)
    minutes = sum(rows[name].minutes for name, _ in left)
    print(f"{len(left)} of {len(wanted)} runs are left: about {minutes:.0f} minutes on two cores.")
    if left and not settings.dry_run:
        store.evaluation_file("ALL")  # stops here if the evaluation sets are missing
    for name, seed in left:
        row = rows[name]
        print(f"{results.stem(name, seed)}: about {row.minutes:g} min", flush=True)
        if not settings.dry_run:
            home = Path(settings.runs, results.stem(row.shares or name, seed)).expanduser()
            answers, record = (
                _baseline(name) if row.command == "baseline" else _trained(row, seed, home)
            )
            facts = {
                "name": name,
                "seed": seed,
                "test_configurations": settings.test_configurations,
            }
            results.save(folder, name, seed, answers, facts | record, overwrite)


if __name__ == "__main__":
    cli.run(main)
