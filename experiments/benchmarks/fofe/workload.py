"""The data and sizes that all of FOFE's contenders share. It needs no TensorFlow."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from experiments import training
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.arguments import Arguments
from wsd_tag.arrays import Arrays, load_arrays, save_arrays


def fofe_arguments(workload: Workload, size: str = "paper") -> Arguments:
    """The flagfile of that `size`, on the text that quickstart uses."""
    if workload.sample:
        return training.arguments_of("fofe", ["--flagfile=fofe_sample", "--noprojection"])
    text = training.arguments_of("fofe", ["--flagfile=fofe_quick"]).given["text"]
    argv = [f"--flagfile=fofe_{size}", f"--text={','.join(text)}"]
    return training.arguments_of("fofe", argv)


def fofe_settings(workload: Workload) -> FofeSettings:
    return fofe_arguments(workload).settings(FofeSettings)


def save_batches(batches: Sequence[Arrays], words: int, path: str) -> None:
    """Hands our batches to the peers, which so pay for no input pipeline."""
    stacked = {name: np.stack([batch[name] for batch in batches]) for name in batches[0]}
    save_arrays(stacked | {"words": np.array(words)}, Path(path))


def load_batches(path: str) -> tuple[Iterator[Arrays], int]:
    """The saved batches over and over, and the size of their vocabulary."""
    stacked = load_arrays(Path(path), path)
    words = int(stacked.pop("words"))
    steps = range(len(stacked["tokens"]))
    batches = [{name: array[step] for name, array in stacked.items()} for step in steps]
    return itertools.cycle(batches), words
