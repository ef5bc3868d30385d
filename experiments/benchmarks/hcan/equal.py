"""Our HCAN and PyTorch's on the same batches, in one process.

They take their windows in turns, so a shared machine's changing load meets both alike.
"""

import itertools
from collections.abc import Callable, Mapping

from common.startup import give_each_operation_one_thread
from experiments.benchmarks.comparisons import PRECISIONS
from experiments.benchmarks.hcan import pytorch
from experiments.benchmarks.hcan.workload import hcan_inputs, our_batches
from experiments.benchmarks.our_training import one_device, training_work
from experiments.benchmarks.workloads import Workload
from hcan.paper.job import HcanJob

type Work = Callable[[], float]
type Rates = dict[str, dict[str, list[float]]]  # by side, "ours" or "theirs", and by label

_LAYOUTS = ("padded", "packed")


def training(workload: Workload) -> Rates:
    """Both sides have the precision that suits the machine, and each window the same steps."""
    cluster = one_device("auto")
    job = HcanJob(*hcan_inputs(workload), 0, cluster)
    precision = job.model.compute_dtype
    batches = our_batches(job.batches)
    theirs = {}
    for layout in _LAYOUTS:
        model = pytorch.model_like(job.batches.features, job.system.features.words.vectors, layout)
        step = pytorch.training(model, batches, "grouped", precision)
        theirs[_their_label(precision, layout)] = workload.steps_as_one(step)
    ours = {_our_label(job): workload.steps_as_one(training_work(job, cluster))}
    return _in_turns(workload, ours, theirs)


def prediction(workload: Workload) -> Rates:
    """Both sides have their glosses' states cached."""
    give_each_operation_one_thread()  # as `experiments.predict` does
    job = HcanJob(*hcan_inputs(workload), 0, one_device("auto"))
    features, sentences = job.batches.features, job.task.test
    theirs = {}
    for precision, layout in itertools.product(PRECISIONS, _LAYOUTS):
        model = pytorch.model_like(features, job.system.features.words.vectors, layout).eval()
        work = pytorch.prediction(model, features, sentences, "cached", precision)
        theirs[_their_label(precision, layout)] = work
    ours = {_our_label(job): lambda: len(job.system.predict(sentences))}
    return _in_turns(workload, ours, theirs)


def _in_turns(workload: Workload, ours: Mapping[str, Work], theirs: Mapping[str, Work]) -> Rates:
    works = {**ours, **theirs}
    rates = dict(zip(works, workload.interleaved(list(works.values()), seconds=0), strict=True))
    return {
        "ours": {label: rates[label] for label in ours},
        "theirs": {label: rates[label] for label in theirs},
    }


def _our_label(job: HcanJob) -> str:
    return f"ours {job.model.compute_dtype}, in turns"


def _their_label(precision: str, layout: str) -> str:
    return f"PyTorch {precision}, {layout}, in turns"
