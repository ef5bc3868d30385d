"""Each target's candidate senses, as indices into a table of synsets.

Axes: T targets, N candidate senses, U distinct synsets in a batch.
"""

from collections.abc import Iterable
from typing import TypedDict, cast

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target


class CandidateBatch(TypedDict):
    synsets: np.ndarray  # [U], indices into the table
    candidates: np.ndarray  # [T, N], indices into `synsets`
    is_sense: np.ndarray  # [T, N], false beyond an entry's senses


class Candidates:
    """The table has each synset of an entry that has several senses."""

    def __init__(self, inventory: Inventory) -> None:
        sense_counts = np.diff(inventory.word_starts)
        sense_synsets = inventory.arrays["sense_synsets"]
        self.has_rivals = np.repeat(sense_counts > 1, sense_counts)  # by sense
        self.synsets = np.unique(sense_synsets[self.has_rivals])  # their numbers in the inventory
        # For each sense that has rivals, its synset's index in the table.
        self.sense_rows = self.synsets.searchsorted(sense_synsets).astype(np.int32)

    def batch(self, first_sense: np.ndarray, sense_count: np.ndarray, width: int) -> Arrays:
        """The `CandidateBatch` of targets that have several senses. `width` is N."""
        ranks = np.arange(width)
        is_sense = ranks < sense_count[:, None]
        senses = first_sense[:, None] + np.where(is_sense, ranks, 0)  # the first sense also pads
        synsets, candidates = np.unique(self.sense_rows[senses], return_inverse=True)
        batch = CandidateBatch(
            synsets=synsets, candidates=candidates.astype(np.int32), is_sense=is_sense
        )
        return cast(Arrays, batch)


def ambiguous_only(sentences: Iterable[Sentence], inventory: Inventory) -> list[Sentence]:
    """Leaves out the targets whose entries have one sense or none."""

    def is_ambiguous(target: Target) -> bool:
        return len(inventory.senses(target.lemma, target.pos)) > 1

    return [
        sentence._replace(targets=tuple(filter(is_ambiguous, sentence.targets)))
        for sentence in sentences
    ]
