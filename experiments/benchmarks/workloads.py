"""The data and model sizes that every contender shares. Nothing here imports a framework."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from common.corpora.task import Task, TaskSettings, load_task
from common.lexicon.vectors import WordVectors
from common.resources import load
from common.text.stream import TokenStream
from experiments import training
from fofe_wsd.paper.batches import TextBatches, frequent_words
from fofe_wsd.paper.settings import FofeSettings
from hcan.paper.batches import TrainingBatches
from hcan.paper.features import Features
from hcan.paper.settings import HcanSettings
from wsd_tag.arguments import Arguments
from wsd_tag.arrays import Arrays
from wsd_tag.instances import Instances
from wsd_tag.vocabulary import Vocabulary

WINDOWS = 5
PAPER_BATCH = 32


class Workload(NamedTuple):
    """With `sample`, the embedded data and tiny models stand in, to test the benchmark itself."""

    sample: bool = False
    stream: str = ""  # the folder of the tokenised text
    pywsd: str = ""  # a Python that has it
    runs: str = ""  # the folder of run folders

    def hcan_arguments(self) -> Arguments:
        """The paper's layer sizes, and every instance once an epoch."""
        name = "hcan_sample" if self.sample else "hcan_quick"
        sizes = [] if self.sample else ["--lstm_size=256"]
        return training.arguments_of("hcan", [f"--flagfile={name}", "--lemma_cap=0", *sizes])

    def hcan(self) -> tuple[HcanSettings, Task, WordVectors]:
        arguments = self.hcan_arguments()
        settings = arguments.settings(HcanSettings)
        vectors = load.vectors(settings.vectors, settings.embedding_size).value
        return settings, load_task(arguments.settings(TaskSettings)), vectors

    def fofe_arguments(self, size: str = "paper") -> Arguments:
        """The flagfile of that `size`, on the text that quickstart uses."""
        if self.sample:
            return training.arguments_of("fofe", ["--flagfile=fofe_sample", "--noprojection"])
        text = training.arguments_of("fofe", ["--flagfile=fofe_quick"]).given["text"]
        argv = [f"--flagfile=fofe_{size}", f"--text={','.join(text)}"]
        return training.arguments_of("fofe", argv)

    def fofe(self) -> TextBatches:
        settings, stream = (
            self.fofe_arguments().settings(FofeSettings),
            TokenStream(Path(self.stream)),
        )
        vocabulary = Vocabulary(frequent_words(stream, settings.vocabulary_size))
        return TextBatches(stream, vocabulary, len(vocabulary), settings, seed=0)

    def interleaved(
        self, works: Sequence[Callable[[], float]], seconds: float = 2.0
    ) -> list[list[float]]:
        """For each of `works`, items a second in `WINDOWS` windows, taken in turns after a warm-up.

        A work does some items and returns how many. A window lasts at least `seconds`.
        """

        def window(work: Callable[[], float]) -> float:
            done, start = 0.0, time.perf_counter()
            while not done or time.perf_counter() - start < seconds * (not self.sample):
                done += work()
            return done / (time.perf_counter() - start)

        for work in works:
            work()  # traces and compiles
            if seconds:
                window(work)
        rounds = [[window(work) for work in works] for _ in range(1 if self.sample else WINDOWS)]
        return [list(rates) for rates in zip(*rounds, strict=True)]

    def rates(self, work: Callable[[], float], seconds: float = 2.0) -> list[float]:
        return self.interleaved([work], seconds)[0]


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
