"""Which contenders meet in each ratio.

A line whose name ends in _equal gives PyTorch our batching, and in prediction a gloss cache. The
other lines set ours against the model as its paper describes it: random batches of 32, no cache.
"""

from collections.abc import Iterator

from experiments.benchmarks.comparisons import PRECISIONS, Line, has_torch, sides, versus
from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload

_UNIT = "instances/s"
_PAPER_BATCHES = ", the paper's batches"


def hcan(workload: Workload) -> Iterator[Line]:
    ours = {
        f"ours {precision}": measure("hcan.ours.hcan", workload, precision)
        for precision in PRECISIONS
    }
    training = sides(ours, "train")
    prediction = sides(ours, "predict")
    # The pipeline is the same at either precision.
    pipeline = sides({"our input pipeline": ours["ours float32"]}, "input")
    yield versus("hcan_input", _UNIT, pipeline, sides(ours, "train", ", training"))

    if has_torch():
        torch = {
            f"PyTorch {precision}, {layout}": measure(
                "hcan.pytorch.hcan", workload, precision, layout == "packed"
            )
            for precision in PRECISIONS
            for layout in ("padded", "packed")
        }
        grouped = sides(torch, "train_grouped", ", our batching")
        yield versus("hcan_train_vs_torch_equal", _UNIT, training, grouped)
        cached = sides(torch, "predict_cached", ", our batching and a gloss cache")
        yield versus("hcan_predict_vs_torch_equal", _UNIT, prediction, cached)

        yield versus("hcan_train_vs_torch", _UNIT, training, sides(torch, "train", _PAPER_BATCHES))
        plain_prediction = sides(torch, "predict", f"{_PAPER_BATCHES} and no gloss cache")
        uncached = sides(ours, "predict_uncached", ", empty gloss cache")
        yield versus("hcan_predict_vs_torch", _UNIT, prediction, plain_prediction, uncached)

    plain = {"plain Keras float32": measure("hcan.plain_keras.hcan", workload)}
    yield versus("hcan_train_vs_keras", _UNIT, training, sides(plain, "train", _PAPER_BATCHES))
