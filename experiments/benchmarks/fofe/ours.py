"""Our input pipeline, pseudo language model and classifiers."""

import itertools
from typing import Any, cast

import numpy as np
import tensorflow as tf
from sklearn.neighbors import KNeighborsClassifier

from common.training.batching import Share
from common.training.devices import Cluster
from experiments import training
from experiments.benchmarks.fofe.workload import fofe_arguments, save_batches
from experiments.benchmarks.our_training import input_work, one_device, training_work
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.classifiers import SenseClassifiers
from fofe_wsd.paper.job import FofeJob
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from wsd_tag.indexing import groups_of
from wsd_tag.instances import encode

_PEER_STEPS = 64  # more than a peer takes while it is timed
_FLOPS_PER_WEIGHT = 6  # a product and a sum, once forward and twice backward


def useful_flops(settings: FofeSettings) -> float:
    """For each target: those of the dense layers and the sampled softmax."""
    codes = 2 * settings.order * len(settings.forgetting_factors)
    widths = [codes * settings.embedding_size, *settings.hidden_sizes]
    if settings.projection:
        widths.append(settings.embedding_size)
    widths.append(settings.negatives + 1)
    weights = sum(inputs * outputs for inputs, outputs in itertools.pairwise(widths))
    return _FLOPS_PER_WEIGHT * weights


def fofe_job(workload: Workload, cluster: Cluster, size: str = "paper") -> FofeJob:
    inputs = training.inputs_of("fofe", fofe_arguments(workload, size))
    return cast(FofeJob, inputs.make_job(cluster))


def pipeline(workload: Workload, batches_path: str) -> dict[str, list[float]]:
    """Times the input pipeline alone, and saves its first batches for the peers."""
    job = fofe_job(workload, one_device("float32"))
    batches = job.dataset(tf.data.Dataset.range(_PEER_STEPS), Share())
    save_batches(list(batches.as_numpy_iterator()), job.batches.words, batches_path)
    return {"input": workload.rates(input_work(job))}


def fofe(workload: Workload, precision: str) -> dict[str, list[float]]:
    """Times a large matrix product between the training windows, so that both meet one load."""
    cluster = one_device(precision)
    job = fofe_job(workload, cluster)
    size = 64 if workload.sample else 4096
    left = tf.cast(tf.random.normal((size, size)), job.model.compute_dtype)
    right = tf.cast(tf.random.normal((size, size)), job.model.compute_dtype)

    def product() -> float:
        tf.matmul(left, right)
        return 2 * size**3 / 1e9

    train, matmul = workload.interleaved([training_work(job, cluster), product])
    useful = [rate * useful_flops(job.settings) / 1e9 for rate in train]
    return {"train": train, "useful": useful, "matmul": matmul}


def knn(workload: Workload) -> dict[str, Any]:
    """Both sides start from the same context embeddings: quickstart's network, untrained."""
    job = fofe_job(workload, one_device("float32"), "quick")
    inventory, embedder = job.task.inventory, job.embedder
    settings = ClassifierSettings()

    train = encode(job.task.train, embedder.vocabulary, inventory)
    chosen = np.flatnonzero(train.sense_count > 1)
    examples = embedder.embed(train, chosen)
    entries = train.word[chosen]
    ranks = train.gold(inventory)[chosen].argmax(axis=1)

    test = encode(job.task.test, embedder.vocabulary, inventory)
    asked = np.flatnonzero(test.sense_count > 1)
    queries = embedder.embed(test, asked)
    query_entries = test.word[asked]
    answers = {}

    def with_ours() -> float:
        classifiers = SenseClassifiers.fit(examples, entries, ranks, settings)
        answers["ours"] = classifiers.predict(queries, query_entries)
        return len(test.targets)

    def with_sklearn() -> float:
        models = {}
        for entry, own in groups_of(entries):
            model = KNeighborsClassifier(min(settings.k, len(own)), metric="cosine")
            models[entry] = model.fit(examples[own], ranks[own])
        answers["sklearn"] = np.zeros(len(asked), np.int64)
        for entry, own in groups_of(query_entries):
            if entry in models:
                answers["sklearn"][own] = models[entry].predict(queries[own])
        return len(test.targets)

    ours, theirs = workload.interleaved([with_ours, with_sklearn], seconds=0)
    differing = int(np.count_nonzero(answers["ours"] != answers["sklearn"]))
    return {"ours": ours, "sklearn": theirs, "differing_answers": differing}
