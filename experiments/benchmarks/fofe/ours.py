"""Our pseudo language model and classifiers."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf
from sklearn.neighbors import KNeighborsClassifier

from experiments import training
from experiments.benchmarks.fofe.workload import fofe_arguments
from experiments.benchmarks.our_training import one_device, training_work
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from wsd_tag.instances import encode


def useful_flops(settings: FofeSettings) -> float:
    """For each target: the dense layers and the sampled softmax, forward and twice backward."""
    codes = 2 * settings.order * len(settings.forgetting_factors) * settings.embedding_size
    projection = [settings.embedding_size] * settings.projection
    widths = [codes, *settings.hidden_sizes, *projection, settings.negatives + 1]
    return 6.0 * sum(a * b for a, b in itertools.pairwise(widths))


def fofe(workload: Workload, precision: str) -> dict[str, Any]:
    """Times a large matrix product between the training windows, so that both meet one load."""
    arguments, cluster = fofe_arguments(workload), one_device(precision)
    job: Any = training.inputs_of("fofe", arguments).make_job(cluster)
    size = 64 if workload.sample else 4096
    left, right = (tf.cast(tf.random.normal((size, size)), job.model.compute_dtype) for _ in "lr")

    def product() -> float:
        tf.matmul(left, right)
        return 2 * size**3 / 1e9

    train, matmul = workload.interleaved([training_work(job, cluster), product])
    flops = useful_flops(arguments.settings(FofeSettings))
    return {
        "train": train,
        "useful": [rate * flops / 1e9 for rate in train],
        "matmul": matmul,
        "stream": str(job.batches.stream.folder),
    }


def knn(workload: Workload) -> dict[str, Any]:
    """Both sides start from the same context embeddings: quickstart's network, untrained."""
    job: Any = training.inputs_of("fofe", fofe_arguments(workload, "quick")).make_job(
        one_device("float32")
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
