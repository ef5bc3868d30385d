"""Weighs a word's senses by how it is typed: China is seldom porcelain, nor china a country."""

import numpy as np

from wsd_tag.frontend.analysis import FrontEnd
from wsd_tag.frontend.casing import MUTE, sense_cases, telling_cases
from wsd_tag.frontend.text import CASES, Tokens
from wsd_tag.inventory import Inventory
from wsd_tag.tagging.readers import Ranked


class CaseWeights:
    def __init__(self, front_end: FrontEnd, inventory: Inventory) -> None:
        self._inventory = inventory
        # [a sense's case, the typed one]: the probability of the second, given the first.
        self._likelihoods = front_end.arrays.get("case_likelihoods")
        self._has_several_cases = front_end.featurize.cases.sum(axis=1) > 1
        # An entry's senses are filled in when it is first met.
        self._weights = np.zeros((inventory.word_starts[-1], len(CASES)), np.float32)

    def apply(self, tokens: Tokens, ranked: Ranked) -> None:
        """Changes its probabilities."""
        found, instances, table = ranked
        cases = telling_cases(tokens)[found.first]
        words = np.flatnonzero(self._has_several_cases[found.entry] & (cases != MUTE))
        if not len(words):
            return
        first_sense = instances.first_sense[words]
        for entry in set(instances.word[words[self._weights[first_sense, 0] == 0]].tolist()):
            self._fill(entry)
        # Beyond a word's senses the probabilities are 0, so any weight will do.
        ranks = np.minimum(np.arange(table.shape[1]), instances.sense_count[words, None] - 1)
        weighted = table[words] * self._weights[first_sense[:, None] + ranks, cases[words, None]]
        table[words] = weighted / weighted.sum(axis=1, keepdims=True)

    def _fill(self, entry: int) -> None:
        weights = np.max(
            sense_cases(self._inventory, entry)[:, :, None] * self._likelihoods, axis=1
        )
        first, stop = self._inventory.word_starts[entry : entry + 2]
        # The first sense goes last, as it tells other threads that all are there.
        self._weights[first + 1 : stop] = weights[1:]
        self._weights[first] = weights[0]
