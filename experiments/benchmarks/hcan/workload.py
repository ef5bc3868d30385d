"""The data and sizes that all of HCAN's contenders share.

The peers get their batches ready made, so only our own rates include making them.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from common.corpora.task import Task, TaskSettings, load_task
from common.lexicon.vectors import WordVectors
from common.resources import load
from common.training.batching import Share
from experiments import training
from experiments.benchmarks.workloads import Workload
from hcan.paper.features import Features
from hcan.paper.grouping import Step
from hcan.paper.pipeline import LabelledCorpus, TrainingBatches
from hcan.paper.settings import HcanSettings
from wsd_tag.arguments import Arguments
from wsd_tag.arrays import Arrays
from wsd_tag.instances import Instances
from wsd_tag.vocabulary import PADDING

PAPER_BATCH = 32
_READY_BATCHES = 300  # more than a peer takes while it is timed


def hcan_arguments(workload: Workload) -> Arguments:
    """The paper's layer sizes, and every instance once an epoch."""
    name = "hcan_sample" if workload.sample else "hcan_quick"
    sizes = [] if workload.sample else ["--lstm_size=256"]
    return training.arguments_of("hcan", [f"--flagfile={name}", "--lemma_cap=0", *sizes])


def hcan_inputs(workload: Workload) -> tuple[HcanSettings, Task, WordVectors]:
    arguments = hcan_arguments(workload)
    settings = arguments.settings(HcanSettings)
    vectors = load.vectors(settings.vectors, settings.embedding_size).value
    return settings, load_task(arguments.settings(TaskSettings)), vectors


def batches_of(features: Features, instances: Instances, steps: Sequence[Step]) -> list[Arrays]:
    return _made(LabelledCorpus(features, instances, seed=0), steps)


def _made(corpus: LabelledCorpus, steps: Sequence[Step]) -> list[Arrays]:
    return [_arrays(corpus.batch(0, step, Share())) for step in steps]


def _arrays(batch: object) -> Arrays:
    return tf.nest.map_structure(np.array, batch)


def plain_step(instances: Instances, members: np.ndarray) -> Step:
    """Each of the instances `members` is a group of its own."""
    most_senses = int(instances.sense_count[members].max())
    return Step(members[:, None].astype(np.int32), most_senses, len(members))


def trimmed(batch: Arrays) -> Arrays:
    """Cuts the contexts and the glosses to the batch's longest."""
    n = (batch["context_tokens"] != PADDING).sum(axis=-1).max()
    m = (batch["gloss_tokens"] != PADDING).sum(axis=-1).max()
    lengths = {"context_tokens": n, "distances": n, "gloss_tokens": m}
    return batch | {name: batch[name][..., :length] for name, length in lengths.items()}


def paper_batches(batches: TrainingBatches, count: int = _READY_BATCHES) -> list[Arrays]:
    """Random batches of 32 instances."""
    rng = np.random.default_rng(0)
    choices = [
        rng.choice(batches.corpus.trainable, PAPER_BATCH, replace=False) for _ in range(count)
    ]
    steps = [plain_step(batches.instances, members) for members in choices]
    return [trimmed(batch) for batch in _made(batches.corpus, steps)]


def our_batches(batches: TrainingBatches) -> list[Arrays]:
    """The first steps of our own training."""
    dataset = batches.dataset(tf.data.Dataset.range(_READY_BATCHES), Share())
    return [_arrays(batch) for batch in dataset]
