"""Which contenders meet in each ratio."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from experiments.benchmarks.comparisons import (
    PRECISIONS,
    Line,
    Sides,
    fastest,
    has_torch,
    sides,
    versus,
)
from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload

_OURS, _KERAS, _TORCH, _PRODUCT = "ours", "plain Keras", "PyTorch", "matrix product"


def fofe(workload: Workload) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        batches_path = os.path.join(folder, "batches.npz")
        yield _input_line(measure("fofe.ours.pipeline", workload, batches_path))

        our_runs = _in_each_precision("fofe.ours.fofe", workload)
        ours = _sides(_OURS, our_runs, "train")
        keras_runs = _in_each_precision("fofe.plain_keras.fofe", workload, batches_path)
        yield from _keras_lines(ours, _sides(_KERAS, keras_runs, "train"))
        if has_torch():
            torch_runs = _in_each_precision("fofe.pytorch.fofe", workload, batches_path)
            torch = _sides(_TORCH, torch_runs, "train")
            yield versus("fofe_train_vs_torch", "words/s", ours, torch)

    products = _sides(_PRODUCT, our_runs, "matmul")
    product = _only(products, _PRODUCT, _fastest_precision(ours))
    useful = _sides(_OURS, our_runs, "useful")
    yield versus("fofe_train_vs_matmul", "GFLOP/s", useful, product, products)


def _input_line(run: dict[str, Any]) -> Line:
    rates = sides({_OURS: run}, "input")
    rate = rates[_OURS]["median"]
    return {"name": "fofe_input", "rate": rate, "unit": "targets/s", "rates": rates}


def _keras_lines(ours: Sides, keras: Sides) -> Iterator[Line]:
    precision = _fastest_precision(keras)
    equal = versus(
        "fofe_train_vs_keras_equal",
        "words/s",
        _only(ours, _OURS, precision),
        _only(keras, _KERAS, precision),
        {**ours, **keras},
    )
    yield equal | {"comparison": "both in the precision in which plain Keras is the faster"}
    unequal = versus("fofe_train_vs_keras", "words/s", ours, _only(keras, _KERAS, "float32"))
    yield unequal | {"comparison": "our faster precision against Keras's default, float32"}


def _in_each_precision(
    function: str, workload: Workload, *options: str
) -> dict[str, dict[str, Any]]:
    return {precision: measure(function, workload, precision, *options) for precision in PRECISIONS}


def _sides(contender: str, runs: Mapping[str, dict[str, Any]], key: str) -> Sides:
    return sides({f"{contender} {precision}": run for precision, run in runs.items()}, key)


def _fastest_precision(rates: Sides) -> str:
    return fastest(rates).split()[-1]


def _only(rates: Sides, contender: str, precision: str) -> Sides:
    label = f"{contender} {precision}"
    return {label: rates[label]}


def knn(workload: Workload) -> Iterator[Line]:
    run = measure("fofe.ours.knn", workload)
    ours = sides({_OURS: run}, "ours")
    theirs = sides({"scikit-learn": run}, "sklearn")
    line = versus("knn_vs_sklearn", "instances/s", ours, theirs)
    yield line | {"differing_answers": run["differing_answers"]}
