"""Which contenders meet in each ratio.

A line whose name ends in _equal gives PyTorch our batching, and in prediction a gloss cache. The
other lines set ours against the model as its paper describes it: random batches of 32, no cache.
"""

from collections.abc import Iterator
from typing import Any

from experiments.benchmarks.comparisons import PRECISIONS, Line, has_torch, sides, versus
from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload

_UNIT = "instances/s"
_PAPER_BATCHES = ", the paper's batches"


def equal(workload: Workload) -> Iterator[Line]:
    if not has_torch():
        return
    for job, function in (("train", "training"), ("predict", "prediction")):
        run = measure(f"hcan.equal.{function}", workload)
        ours, theirs = (
            sides({label: {job: own, "peak_mb": None} for label, own in run[side].items()}, job)
            for side in ("ours", "theirs")
        )
        yield versus(f"hcan_{job}_vs_torch_equal", _UNIT, ours, theirs)


def hcan(workload: Workload) -> Iterator[Line]:
    ours = _our_runs("hcan.ours.training", workload)
    our_predictions = _our_runs("hcan.ours.prediction", workload)
    training = sides(ours, "train")
    prediction = sides(our_predictions, "predict")
    # The pipeline is the same at either precision.
    pipeline = sides({"our input pipeline": ours["ours float32"]}, "input")
    yield versus("hcan_input", _UNIT, pipeline, sides(ours, "train", ", training"))

    if has_torch():
        torch = {
            f"PyTorch {precision}, {layout}": measure(
                "hcan.pytorch.hcan", workload, precision, layout
            )
            for precision in PRECISIONS
            for layout in ("padded", "packed")
        }
        yield versus("hcan_train_vs_torch", _UNIT, training, sides(torch, "train", _PAPER_BATCHES))
        plain_prediction = sides(torch, "predict", f"{_PAPER_BATCHES} and no gloss cache")
        uncached = sides(our_predictions, "predict_uncached", ", empty gloss cache")
        yield versus("hcan_predict_vs_torch", _UNIT, prediction, plain_prediction, uncached)

    plain = {"plain Keras float32": measure("hcan.plain_keras.hcan", workload)}
    yield versus("hcan_train_vs_keras", _UNIT, training, sides(plain, "train", _PAPER_BATCHES))


def _our_runs(function: str, workload: Workload) -> dict[str, dict[str, Any]]:
    return {f"ours {precision}": measure(function, workload, precision) for precision in PRECISIONS}
