"""Times training and prediction against plain Keras, PyTorch and scikit-learn, on the real data.

python -m experiments.benchmark [--json] [--suites=tag,systems]

Run it on an idle machine. The plain Keras model of the FOFE paper needs 12 GB of memory.
"""

import dataclasses
import json
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from experiments import cli
from experiments.benchmarks import (
    few_examples,
    interfaces,
    plain_text,
    reading,
    shell,
    systems,
    tagging,
    web_text,
)
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.fofe import ratios as fofe_ratios
from experiments.benchmarks.hcan import ratios as hcan_ratios
from experiments.benchmarks.workloads import Workload
from wsd_tag.command.columns import aligned
from wsd_tag.settings import Settings, setting
from wsd_tag.shipped import MODELS

log = logging.getLogger("experiments.benchmark")


def _by_model(
    suite: Callable[[Workload, str], Iterator[Line]],
) -> Callable[[Workload], Iterator[Line]]:
    def lines(workload: Workload) -> Iterator[Line]:
        for model in workload.models:
            for line in suite(workload, model):
                yield {"name": line["name"], "model": model} | line

    return lines


SUITES = {
    "hcan_equal": hcan_ratios.equal,
    "hcan": hcan_ratios.hcan,
    "fofe": fofe_ratios.fofe,
    "knn": fofe_ratios.knn,
    "tag": tagging.speed,
    "tag_accuracy": _by_model(plain_text.accuracy),
    "tag_long": _by_model(tagging.long_input),
    "tag_interfaces": _by_model(interfaces.interfaces),
    "web_text": _by_model(web_text.word_finding),
    "adapted": _by_model(few_examples.curve),
    "systems": systems.systems,
    "commands": shell.commands,
    "predict": shell.prediction,
    "memory": shell.memory,
    "reading": reading.large_corpus,
}


@dataclasses.dataclass(frozen=True)
class BenchmarkSettings(Settings):
    suites: tuple[str, ...] = setting(
        ("tag", "hcan_equal", "hcan", "fofe", "knn"), "What to time.", choices=tuple(SUITES)
    )
    models: tuple[str, ...] = setting(
        tuple(MODELS), "For the suites that tag.", choices=tuple(MODELS)
    )
    pywsd: str = setting(".venv/pywsd/bin/python", "A Python with pywsd, as make benchmark makes.")
    runs: str = setting("runs/reproduce", "The run folders for the suites systems and predict.")
    treebank: str = setting("", "A CoNLL-U file of Universal Dependencies, for the suite web_text.")
    json: bool = setting(False, "Print a line of JSON for each ratio.")
    sample: bool = setting(False, "Only check that it runs, on the embedded sample.")


def as_text(line: dict[str, Any]) -> str:
    facts = [f"{k} {v}" for k, v in line.items() if k not in ("name", "unit", "rates")]
    cells = [
        [f"  {label}", *map(str, side.values())] for label, side in line.get("rates", {}).items()
    ]
    table = (
        aligned([[f"  {line['unit']}", "median", "min", "max", "peak MB"], *cells]) if cells else ""
    )
    return f"{line['name']}: {'; '.join(facts)}\n{table}\n"


def main(argv: Sequence[str]) -> None:
    settings = cli.parse(argv, __doc__, BenchmarkSettings).settings(BenchmarkSettings)
    pywsd = shutil.which(settings.pywsd) or ""
    if not pywsd and any(suite.startswith(("tag", "systems")) for suite in settings.suites):
        log.warning("pywsd is left out; make benchmark installs it")
    workload = Workload(
        settings.sample,
        pywsd=pywsd,
        runs=settings.runs,
        treebank=settings.treebank,
        models=settings.models,
    )
    for suite in settings.suites:
        for line in SUITES[suite](workload):
            print(json.dumps(line) if settings.json else as_text(line), flush=True)


if __name__ == "__main__":
    cli.run(main)
