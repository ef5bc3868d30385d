"""Gets the data, trains a small FOFE model and a small HCAN, and prints their F1.

python -m experiments.quickstart [--runs=runs/quickstart]

Run again, it resumes, and skips what is finished. The data flags are experiments.prepare_data's.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from common.corpora.task import Task
from common.files import files_fingerprint, fingerprint
from common.lexicon.vectors import read_vectors
from common.resources import store
from common.resources.prepare import PrepareSettings
from common.training.folder import RunFolder
from experiments import cli, fofe_knn, fofe_pretrain, hcan_train, outcome, prepare_data, training
from experiments.tabulation import quoted
from wsd_tag.command.columns import aligned
from wsd_tag.errors import WsdError
from wsd_tag.folder import MANIFEST
from wsd_tag.settings import Settings, setting
from wsd_tag.shipped import MODELS

_SETS = ("SE2", "SE3", "SE13", "SE15", "Test4", "ALL")
_SHIPPED_SUFFIX = "_shipped_vectors"
NO_VECTORS = (
    "No source had the word vectors, so both models use the reduced ones inside the shipped model, "
    "and their scores may differ from the published ones. Run this again to try for the full ones."
)


@dataclasses.dataclass(frozen=True)
class QuickstartSettings(Settings):
    runs: str = setting("runs/quickstart", "Where the run folders go.")


class _Data(NamedTuple):
    """What the two models train on."""

    size: str  # which of the flagfiles
    suffix: str = ""  # of the run folders, so that runs on lesser data don't take the plain names
    vector_flags: tuple[str, ...] = ()
    vectors_fingerprint: str = ""
    text: tuple[str, ...] = ()


def _best_data() -> _Data:
    """Chooses among what is prepared, and says what it has to do without."""
    missing = [name for name in ("wordnet", "semcor") if not store.is_prepared(name)]
    if missing:
        print(f"Without {', '.join(missing)}, this runs on the embedded sample.")
        return _Data("sample", "_sample")

    suffix = ""
    if not store.has_evaluation():
        print(prepare_data.NO_EVALUATION)
        suffix += "_semcor_test"
    if store.is_prepared("vectors"):
        record = store.record("vectors")
        vectors, width, vectors_fingerprint = "prepared", record["width"], record["fingerprint"]
    else:
        print(NO_VECTORS)
        suffix += _SHIPPED_SUFFIX
        fast_model = MODELS["fast"].weights
        vectors, width = str(fast_model), read_vectors(fast_model).matrix.shape[1]
        vectors_fingerprint = files_fingerprint([fast_model])
    vector_flags = (f"--vectors={vectors}", f"--embedding_size={width}")

    wanted = training.arguments_of("fofe", ["--flagfile=fofe_quick"]).given["text"]
    text = [t for t in wanted if ":" not in t or store.is_prepared(t.removeprefix("nltk:"))]
    return _Data("quick", suffix, vector_flags, vectors_fingerprint, tuple(text))


def _run_folder(runs: str, model: str, data: _Data) -> str:
    """The usual folder, or one beside it if that holds a run on other vectors or other text."""
    usual = f"{runs}/{model}{data.suffix}"
    folder = RunFolder(usual, writable=False)
    if data.size == "sample" or not folder.has(MANIFEST):
        return usual
    manifest = folder.manifest()
    earlier = [
        manifest["data"].get("vectors", {}).get("fingerprint"),
        manifest["settings"].get("text", []),
    ]
    current = [data.vectors_fingerprint, list(data.text) if model == "fofe" else []]
    if earlier == current:
        return usual
    other = f"{usual}_{fingerprint(current)[:6]}"
    print(f"{usual} holds a run on other data, so this one is in {other}.")
    return other


def _table(task: Task, fofe: Mapping[str, Any], hcan: Mapping[str, Any]) -> str:
    """Both models' results beside the baseline, and beside their papers' figures."""
    baseline = outcome.baseline_test_scores(task)
    sets = [name for name in _SETS if name in baseline]
    is_comparable = "Test4" in sets

    def line(label: str, f1_by_set: Mapping[str, float]) -> list[str]:
        return [label, *(f"{f1_by_set[name]:.1f}" if name in f1_by_set else "" for name in sets)]

    lines = [
        ["F1", *sets] if len(sets) > 1 else ["F1", task.test_name],
        line(outcome.baseline_name(task), {name: score.f1 for name, score in baseline.items()}),
    ]
    for label, result, printed in (
        ("FOFE + kNN", fofe, dict(zip(quoted.FOFE_COLUMNS, quoted.FOFE, strict=True))),
        ("HCAN", hcan, dict(zip(quoted.HCAN_COLUMNS, quoted.HCAN, strict=True))),
    ):
        lines.append(line(label, {name: score["f1"] for name, score in result["test"].items()}))
        if is_comparable:
            lines.append(line("  its paper (quoted)", printed))
    if is_comparable:
        return aligned(lines)
    return (
        f"{aligned(lines)}\n\nThe papers, on the evaluation sets (quoted): FOFE {quoted.FOFE[0]} "
        f"on SE2 and {quoted.FOFE[1]} on SE13; HCAN {quoted.HCAN[-1]} on Test4."
    )


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, QuickstartSettings, PrepareSettings)
    runs = arguments.settings(QuickstartSettings).runs
    failures = prepare_data.report(arguments.settings(PrepareSettings))
    if "vectors" in failures and store.is_prepared("vectors"):
        raise WsdError("could not get those vectors; without --vectors, the prepared ones are used")
    data = _best_data()

    print("\nTraining FOFE", flush=True)
    folder = f"--model_dir={_run_folder(runs, 'fofe', data)}"
    text_flags = [f"--text={','.join(data.text)}"] if data.text else []
    fofe_pretrain.train([f"--flagfile=fofe_{data.size}", folder, *data.vector_flags, *text_flags])
    fofe, task = fofe_knn.build([folder])
    print("\nTraining HCAN", flush=True)
    folder = f"--model_dir={_run_folder(runs, 'hcan', data)}"
    hcan, _ = hcan_train.train([f"--flagfile=hcan_{data.size}", folder, *data.vector_flags])
    if hcan is None:
        return

    print(f"\n{_table(task, fofe, hcan)}\n")
    print(outcome.notice(task) or "Test4 is the four test sets. ALL adds SE7, the development set.")
    if data.suffix.endswith(_SHIPPED_SUFFIX):
        print(NO_VECTORS)


if __name__ == "__main__":
    cli.run(main)
