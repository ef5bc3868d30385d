"""Each instance's candidate senses, as rows of a table of synsets."""

from collections.abc import Iterable

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence


class Candidates:
    """The table has a row for each synset that a word with several senses has."""

    def __init__(self, inventory: Inventory) -> None:
        counts, synsets = np.diff(inventory.word_starts), inventory.arrays["sense_synsets"]
        self.synsets = np.unique(synsets[np.repeat(counts > 1, counts)])  # by row
        self.sense_rows = self.synsets.searchsorted(synsets).astype(np.int32)

    def rows(self, first_sense: np.ndarray, sense_count: np.ndarray, width: int) -> Arrays:
        """For instances of ambiguous words, "rows" and "is_sense" [instances, width]."""
        is_sense = np.arange(width) < sense_count[:, None]
        rows = self.sense_rows[first_sense[:, None] + np.arange(width) * is_sense]
        return {"rows": rows, "is_sense": is_sense}

    def batch(
        self, first_sense: np.ndarray, sense_count: np.ndarray, width: int, static: bool = False
    ) -> Arrays:
        """What `GlossHead` reads: the distinct "synsets", and "candidates" as places among them."""
        own = self.rows(first_sense, sense_count, width)
        synsets, places = np.unique(own["rows"], return_inverse=True)
        if static:
            synsets = np.resize(synsets, static_size(len(synsets)))
        return {
            "synsets": synsets,
            "candidates": places.astype(np.int32),
            "is_sense": own["is_sense"],
        }


def ambiguous_only(sentences: Iterable[Sentence], inventory: Inventory) -> list[Sentence]:
    """Leaves out the targets whose words have one sense or none."""
    return [
        s._replace(targets=tuple(t for t in s.targets if len(inventory.senses(t.lemma, t.pos)) > 1))
        for s in sentences
    ]


def static_size(count: int) -> int:
    """A power of two, so that XLA compiles few shapes."""
    return max(64, 1 << (count - 1).bit_length())
