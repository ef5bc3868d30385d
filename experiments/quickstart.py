"""Gets the data, trains a small FOFE model and a small HCAN, and prints their F1.

python -m experiments.quickstart [--runs=runs/quickstart]

Run again, it resumes, and skips what is finished. The data flags are experiments.prepare_data's.
"""

import dataclasses
from collections.abc import Mapping, Sequence

from common.corpora.records import gold_of
from common.resources import store
from common.resources.prepare import PrepareSettings
from common.scoring import breakdown
from common.settings import Settings, setting
from experiments import cli, fofe_knn, fofe_pretrain, hcan_train, outcome, prepare_data
from experiments.baselines.frequency import FrequentSense
from experiments.report import aligned
from experiments.tabulation import quoted

_SETS = ("SE2", "SE3", "SE13", "SE15", "Test4", "ALL")


@dataclasses.dataclass(frozen=True)
class QuickstartSettings(Settings):
    runs: str = setting("runs/quickstart", "Where the run folders go.")


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, QuickstartSettings, PrepareSettings)
    prepare_data.report(arguments.settings(PrepareSettings))
    missing = [name for name in ("wordnet", "semcor", "vectors") if not store.is_prepared(name)]
    size, fofe_flags = "sample" if missing else "quick", []
    if missing:
        print(f"Without {', '.join(missing)}, this runs on the embedded sample.")
    else:
        text = cli.parse(["--flagfile=fofe_quick"], "", *fofe_pretrain.SETTINGS).given["text"]
        here = [t for t in text if ":" not in t or store.is_prepared(t.removeprefix("nltk:"))]
        fofe_flags = [f"--text={','.join(here)}"]
        if not store.has_evaluation():
            print(prepare_data.NO_EVALUATION)
    # Runs on other data get other folders, so that getting more data later needs no clearing up.
    home = f"{arguments.settings(QuickstartSettings).runs}/"
    suffix = "_sample" if missing else "" if store.has_evaluation() else "_held_out"

    print("\nTraining FOFE", flush=True)
    folder = f"--model_dir={home}fofe{suffix}"
    fofe_pretrain.train([f"--flagfile=fofe_{size}", folder, *fofe_flags])
    fofe, task = fofe_knn.build([folder])
    print("\nTraining HCAN", flush=True)
    hcan, _ = hcan_train.train([f"--flagfile=hcan_{size}", f"--model_dir={home}hcan{suffix}"])
    if hcan is None:
        return

    first = breakdown(gold_of(task.test), FrequentSense(task.inventory).predict(task.test))
    columns = [name for name in _SETS if name in first]

    def row(label: str, figures: Mapping[str, float | None]) -> list[str]:
        return [label, *(f"{figures[c]:.1f}" if figures.get(c) else "" for c in columns)]

    rows = [
        ["F1", *(columns if len(columns) > 1 else [task.test_name])],
        row("WordNet first sense", {name: score.f1 for name, score in first.items()}),
    ]
    for label, result, paper in (
        ("FOFE + kNN", fofe, dict(zip(quoted.FOFE_COLUMNS, quoted.FOFE, strict=True))),
        ("HCAN", hcan, dict(zip(quoted.HCAN_COLUMNS, quoted.HCAN, strict=True))),
    ):
        rows.append(row(label, {name: score["f1"] for name, score in result["test"].items()}))
        if "Test4" in columns:
            rows.append(row("  its paper (quoted)", paper))
    print(f"\n{aligned(rows)}\n")
    if "Test4" not in columns:
        print(
            f"The papers, on the evaluation sets (quoted): FOFE {quoted.FOFE[0]} on SE2 and "
            f"{quoted.FOFE[1]} on SE13; HCAN {quoted.HCAN[-1]} on Test4."
        )
    print(outcome.notice(task) or "Test4 is the four test sets. ALL adds SE7, the development set.")


if __name__ == "__main__":
    cli.run(main)
