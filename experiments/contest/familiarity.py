"""How well SemCor knows an instance's gold sense."""

import enum

import numpy as np

from common.formats.labels import word_of
from common.resources import load
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers


class Familiarity(enum.IntEnum):
    MOST_FREQUENT = enum.auto()  # of its word's senses
    RARER = enum.auto()
    NEW_SENSE = enum.auto()  # SemCor has the word, but never in this sense
    NEW_WORD = enum.auto()


def familiarity_of(gold: Answers, wordnet: Inventory) -> np.ndarray:
    """A `Familiarity` for each instance. A tie in frequency goes to WordNet's earlier sense."""
    counts = load.semcor_sense_counts()
    levels = []
    for gold_senses in gold.values():
        seen = [key for key in wordnet.candidates(*word_of(gold_senses[0])) if key in counts]
        if not seen:
            levels.append(Familiarity.NEW_WORD)
        elif max(seen, key=counts.__getitem__) in gold_senses:
            levels.append(Familiarity.MOST_FREQUENT)
        elif set(seen) & set(gold_senses):
            levels.append(Familiarity.RARER)
        else:
            levels.append(Familiarity.NEW_SENSE)
    return np.array(levels)
