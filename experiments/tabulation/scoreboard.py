"""The results in a folder, scored against the evaluation sets."""

import enum
import functools
from pathlib import Path
from typing import Any

import numpy as np

from common.formats.keys import read_keys
from common.resources import load, store
from common.scoring import subsets
from experiments.tabulation.results import read_results
from wsd_tag.records import key_pos

SEEDS_NOTE = "With several seeds, ours is their mean. "


class Familiarity(enum.IntEnum):
    """How well SemCor knows an instance's gold sense."""

    MOST_FREQUENT = enum.auto()  # of its word's senses
    RARER = enum.auto()
    NEW_SENSE = enum.auto()  # SemCor has the word, but never in this sense
    NEW_WORD = enum.auto()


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
        counts = load.semcor_sense_counts()
        inventory = load.inventory("wordnet").value
        levels = []
        for gold_senses in self.gold.values():
            lemma = gold_senses[0].rpartition("%")[0]
            candidates = inventory.candidates(lemma, key_pos(gold_senses[0]))
            seen = [key for key in candidates if key in counts]
            if not seen:
                levels.append(Familiarity.NEW_WORD)
            elif max(seen, key=counts.__getitem__) in gold_senses:
                levels.append(Familiarity.MOST_FREQUENT)
            elif set(seen) & set(gold_senses):
                levels.append(Familiarity.RARER)
            else:
                levels.append(Familiarity.NEW_SENSE)
        return np.array(levels)
