"""The results in a folder, scored against the evaluation sets."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from common.formats.keys import read_keys
from common.resources import load, store
from common.scoring import subsets
from experiments.contest.familiarity import familiarity_of
from experiments.tabulation.results import read_results

SEEDS_NOTE = "With several seeds, ours is their mean. "


class Scoreboard:
    """Without the evaluation sets it has no results, so tables show only quoted figures."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.gold, self.results = {}, {}
        if store.has_evaluation():
            self.gold = dict(read_keys(store.evaluation_file("ALL", "gold.key.txt")))
            self.results = read_results(folder, self.gold)
        # For each set and part of speech, which of ALL's instances it has.
        self.masks = {
            name: np.array([id in subset for id in self.gold], bool)
            for name, subset in subsets(self.gold).items()
        }

    def credit(self, name: str, subset: str) -> np.ndarray:
        """For each instance of the subset, in per cent, as the mean over the result's seeds."""
        return self.results[name].credit[:, self.masks[subset]].mean(axis=0)

    def f1(self, name: str, subset: str) -> float:
        return float(self.credit(name, subset).mean())

    def record(self, name: str | None) -> dict[str, Any]:
        """How the result was made; empty if the folder lacks it."""
        return self.results[name].record if name in self.results else {}

    @functools.cached_property
    def familiarity(self) -> np.ndarray:
        """A `Familiarity` for each instance of ALL."""
        return familiarity_of(self.gold, load.inventory("wordnet").value)
