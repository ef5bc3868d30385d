"""The order of a word's senses, where WordNet's own would give away the test set's labels.

WordNet's order was counted on SemCor. So on a part of SemCor, its first sense has seen the answers.
"""

import collections
import re
from collections.abc import Sequence

import numpy as np

from common.resources import load, store
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, targets_of

_NOT_A_LETTER = re.compile(r"[\W_]+")


def is_semcor_text(sentences: Sequence[Sentence]) -> bool:
    """Whether most of the sentences stand in the prepared SemCor, however they are tokenised."""
    if not store.is_prepared("semcor"):
        return False
    semcor = set(map(_letters, load.corpus("semcor").value))
    shared = sum(_letters(sentence) in semcor for sentence in sentences)
    return 2 * shared > len(sentences)


def _letters(sentence: Sentence) -> str:
    return _NOT_A_LETTER.sub("", "".join(sentence.words)).lower()


def ordered_by_training(inventory: Inventory, train: Sequence[Sentence]) -> Inventory:
    """The same senses, with each word's commonest in `train` first.

    Ties go by the synset's place in WordNet's files, which owes nothing to any corpus.
    """
    label_counts = collections.Counter(key for t in targets_of(train) for key in t.senses)
    counts = np.array([label_counts[key] for key in inventory.keys])
    senses_per_word = np.diff(inventory.word_starts)
    words = np.repeat(np.arange(len(senses_per_word)), senses_per_word)
    synsets = inventory.arrays["sense_synsets"]
    return inventory.reordered(np.lexsort((synsets, -counts, words)))  # the last key sorts first
