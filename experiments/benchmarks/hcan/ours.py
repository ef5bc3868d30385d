"""Our HCAN."""

import numpy as np

from common.startup import give_each_operation_one_thread
from experiments.benchmarks.hcan.workload import hcan_inputs
from experiments.benchmarks.our_training import input_work, one_device, training_work
from experiments.benchmarks.workloads import Workload
from hcan.paper.job import HcanJob
from wsd_tag.arrays import Arrays


def training(workload: Workload, precision: str) -> dict[str, list[float]]:
    cluster = one_device(precision)
    job = HcanJob(*hcan_inputs(workload), 0, cluster)
    return {
        "train": workload.rates(workload.steps_as_one(training_work(job, cluster)), seconds=0),
        "input": workload.rates(input_work(job, _instances), seconds=1),
    }


def prediction(workload: Workload, precision: str) -> dict[str, list[float]]:
    give_each_operation_one_thread()  # as `experiments.predict` does
    job = HcanJob(*hcan_inputs(workload), 0, one_device(precision))

    def predict() -> float:
        return len(job.system.predict(job.task.test))

    def predict_afresh() -> float:
        job.system.forget_glosses()
        return predict()

    return {
        "predict": workload.rates(predict, seconds=0),
        "predict_uncached": workload.rates(predict_afresh, seconds=0),
    }


def _instances(batch: Arrays) -> float:
    """Padding doesn't count."""
    return int(np.count_nonzero(batch["context_tokens"][:, :, 0]))
