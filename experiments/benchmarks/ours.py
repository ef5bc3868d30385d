"""Our side of each comparison: the step and the input pipeline that the commands use."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from sklearn.neighbors import KNeighborsClassifier

from common.training import devices
from common.training.loop import Job, prefetched
from common.training.settings import DeviceSettings, TrainingSettings
from common.training.step import TrainingStep
from experiments import training
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from hcan.paper.job import HcanJob
from wsd_tag.instances import encode


def _cluster(precision: str) -> devices.Cluster:
    return devices.connect(DeviceSettings(precision, strategy="one_device"))


def _training(job: Job, cluster: devices.Cluster) -> Callable[[], float]:
    step = TrainingStep(job.model, job.batch_size, TrainingSettings(learning_rate=1e-4), cluster)
    batches = enumerate(prefetched(job, range(10**9), cluster))

    def work() -> float:
        number, batch = next(batches)
        return step(batch, number, 1.0)[1]

    return work


def hcan(workload: Workload, precision: str) -> dict[str, Any]:
    cluster = _cluster(precision)
    job = HcanJob(*workload.hcan(), 0, cluster)

    def predict() -> float:
        return len(job.system.predict(job.task.test))

    def predict_afresh() -> float:
        job.system.forget_glosses()
        return predict()

    return {
        "train": workload.rates(_training(job, cluster), seconds=3),
        "predict": workload.rates(predict, seconds=0),
        "predict_uncached": workload.rates(predict_afresh, seconds=0),
    }


def useful_flops(settings: FofeSettings) -> float:
    """For each target: the dense layers and the sampled softmax, forward and twice backward."""
    codes = 2 * settings.order * len(settings.forgetting_factors) * settings.embedding_size
    projection = [settings.embedding_size] * settings.projection
    widths = [codes, *settings.hidden_sizes, *projection, settings.negatives + 1]
    return 6.0 * sum(a * b for a, b in itertools.pairwise(widths))


def fofe(workload: Workload, precision: str) -> dict[str, Any]:
    """Times a large matrix product between the training windows, so that both meet one load."""
    arguments, cluster = workload.fofe_arguments(), _cluster(precision)
    job: Any = training.inputs_of("fofe", arguments).make_job(cluster)
    size = 64 if workload.sample else 4096
    left, right = (tf.cast(tf.random.normal((size, size)), job.model.compute_dtype) for _ in "lr")

    def product() -> float:
        tf.matmul(left, right)
        return 2 * size**3 / 1e9

    train, matmul = workload.interleaved([_training(job, cluster), product])
    flops = useful_flops(arguments.settings(FofeSettings))
    return {
        "train": train,
        "useful": [rate * flops / 1e9 for rate in train],
        "matmul": matmul,
        "stream": str(job.batches.stream.folder),
    }


def knn(workload: Workload) -> dict[str, Any]:
    """Both sides start from the same context embeddings: quickstart's network, untrained."""
    job: Any = training.inputs_of("fofe", workload.fofe_arguments("quick")).make_job(
        _cluster("float32")
    )
    task, settings = job.task, ClassifierSettings()
    train, test = (
        encode(x, job.embedder.vocabulary, task.inventory) for x in (task.train, task.test)
    )
    chosen, asked = (np.flatnonzero(x.sense_count > 1) for x in (train, test))
    examples, queries = job.embedder.embed(train, chosen), job.embedder.embed(test, asked)
    words, ranks = train.word[chosen], train.gold(task.inventory)[chosen].argmax(axis=1)
    answers = {}

    def with_ours() -> float:
        classifiers = SenseClassifiers.fit(examples, words, ranks, settings)
        answers["ours"] = classifiers.predict(queries, test.word[asked])
        return len(test.targets)

    def with_sklearn() -> float:
        models = {
            word: KNeighborsClassifier(min(settings.k, len(own)), metric="cosine").fit(
                examples[own], ranks[own]
            )
            for word, own in _by_word(words).items()
        }
        answers["sklearn"] = np.zeros(len(asked), np.int64)
        for word, own in _by_word(test.word[asked]).items():
            if word in models:
                answers["sklearn"][own] = models[word].predict(queries[own])
        return len(test.targets)

    ours, theirs = workload.interleaved([with_ours, with_sklearn], seconds=0)
    differing = int(np.sum(answers["ours"] != answers["sklearn"]))
    return {"ours": ours, "sklearn": theirs, "differing_answers": differing}


def _by_word(words: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(words, kind="stable")
    values, starts = np.unique(words[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=True))
