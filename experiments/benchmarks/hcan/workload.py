"""The data and sizes that all of HCAN's contenders share."""

from collections.abc import Iterator

import numpy as np

from common.corpora.task import Task, TaskSettings, load_task
from common.lexicon.vectors import WordVectors
from common.resources import load
from experiments import training
from experiments.benchmarks.workloads import Workload
from hcan.paper.batches import TrainingBatches
from hcan.paper.features import Features
from hcan.paper.settings import HcanSettings
from wsd_tag.arguments import Arguments
from wsd_tag.arrays import Arrays
from wsd_tag.instances import Instances

PAPER_BATCH = 32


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


def plain_batch(features: Features, instances: Instances, members: np.ndarray) -> Arrays:
    """The instances `members`, each its own group, padded to the batch's longest on each axis."""
    batch = features.padded(instances, members[:, None], int(instances.sense_count[members].max()))
    n, m = (int((batch[f"{side}_tokens"] > 0).sum(-1).max()) for side in ("context", "gloss"))
    lengths = {"context_tokens": n, "distances": n, "gloss_tokens": m}
    return batch | {name: batch[name][..., :length] for name, length in lengths.items()}


def paper_batches(batches: TrainingBatches) -> Iterator[Arrays]:
    """Random batches of 32 instances, without end."""
    rng = np.random.default_rng(0)
    while True:
        members = rng.choice(batches.ambiguous, PAPER_BATCH, replace=False)
        batch = plain_batch(batches.features, batches.instances, members)
        yield batch | {"gold": batches.gold[members, None, : batch["senses"].shape[1]]}
