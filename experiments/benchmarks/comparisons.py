"""Which contenders meet in each ratio."""

import importlib.util
import logging
import statistics
from collections.abc import Iterator, Mapping
from typing import Any

from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload

log = logging.getLogger(__name__)
PRECISIONS = ("bfloat16", "float32")
Line = dict[str, Any]
Sides = Mapping[str, dict[str, float]]


def sides(
    runs: Mapping[str, dict[str, Any]], key: str, suffix: str = ""
) -> dict[str, dict[str, float]]:
    """The median, range and peak memory of each run's rates `key`."""
    return {
        label + suffix: {
            "median": round(statistics.median(run[key]), 1),
            "min": round(min(run[key]), 1),
            "max": round(max(run[key]), 1),
            "peak_mb": run["peak_mb"],
        }
        for label, run in runs.items()
    }


def _fastest(sides: Sides) -> str:
    return max(sides, key=lambda label: sides[label]["median"])


def versus(name: str, unit: str, ours: Sides, peers: Sides, others: Sides | None = None) -> Line:
    """Sets our faster precision against the peer's fastest variant."""
    mine, theirs = _fastest(ours), _fastest(peers)
    return {
        "name": name,
        "ratio": round(ours[mine]["median"] / peers[theirs]["median"], 3),
        "unit": unit,
        "ours": mine,
        "peer": theirs,
        "rates": {**ours, **peers, **(others or {})},
    }


def _has_torch() -> bool:
    found = importlib.util.find_spec("torch") is not None
    if not found:
        log.warning("PyTorch's ratios are left out; install the benchmark extra to have them")
    return found


def hcan(workload: Workload) -> Iterator[Line]:
    ours = {f"ours {p}": measure("ours.hcan", workload, p) for p in PRECISIONS}
    plain = {"plain Keras": measure("plain_keras.hcan", workload)}
    training, unit = sides(ours, "train"), "instances/s"
    yield versus("hcan_train_vs_keras", unit, training, sides(plain, "train"))
    if _has_torch():
        torch = {
            f"PyTorch {p}, {layout}": measure("pytorch.hcan", workload, p, layout == "packed")
            for p in PRECISIONS
            for layout in ("padded", "packed")
        }
        grouped = sides(torch, "train_grouped", ", our batching")
        yield versus("hcan_train_vs_torch", unit, training, sides(torch, "train"), grouped)
        uncached = sides(ours, "predict_uncached", ", empty gloss cache")
        yield versus(
            "hcan_predict_vs_torch",
            unit,
            sides(ours, "predict"),
            sides(torch, "predict"),
            uncached,
        )


def fofe(workload: Workload) -> Iterator[Line]:
    ours = {f"ours {p}": measure("ours.fofe", workload, p) for p in PRECISIONS}
    training = sides(ours, "train")
    best = _fastest(training)
    workload = workload._replace(stream=ours[best]["stream"])
    plain = {"plain Keras": measure("plain_keras.fofe", workload)}
    yield versus("fofe_train_vs_keras", "words/s", training, sides(plain, "train"))
    if _has_torch():
        torch = {f"PyTorch {p}": measure("pytorch.fofe", workload, p) for p in PRECISIONS}
        yield versus("fofe_train_vs_torch", "words/s", training, sides(torch, "train"))
    products = {label.replace("ours", "matrix product"): run for label, run in ours.items()}
    peer, rates = best.replace("ours", "matrix product"), sides(products, "matmul")
    yield versus(
        "fofe_train_vs_matmul", "GFLOP/s", sides(ours, "useful"), {peer: rates[peer]}, rates
    )


def knn(workload: Workload) -> Iterator[Line]:
    run = measure("ours.knn", workload)
    ours, theirs = sides({"ours": run}, "ours"), sides({"scikit-learn": run}, "sklearn")
    line = versus("knn_vs_sklearn", "instances/s", ours, theirs)
    yield line | {"differing_answers": run["differing_answers"]}
