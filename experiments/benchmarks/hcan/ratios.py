"""Which contenders meet in each ratio."""

from collections.abc import Iterator

from experiments.benchmarks.comparisons import PRECISIONS, Line, has_torch, sides, versus
from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload


def hcan(workload: Workload) -> Iterator[Line]:
    ours = {f"ours {p}": measure("hcan.ours.hcan", workload, p) for p in PRECISIONS}
    plain = {"plain Keras": measure("hcan.plain_keras.hcan", workload)}
    training, unit = sides(ours, "train"), "instances/s"
    yield versus("hcan_train_vs_keras", unit, training, sides(plain, "train"))
    if has_torch():
        torch = {
            f"PyTorch {p}, {layout}": measure("hcan.pytorch.hcan", workload, p, layout == "packed")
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
