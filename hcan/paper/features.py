"""The tables from which `hcan.paper.batches` makes a corpus's batches."""

from typing import NamedTuple

import numpy as np

from common.lexicon.relatives import HYPERNYMS, HYPONYMS, nearest_relatives
from common.nn.tensors import Tensor
from hcan.paper.settings import HcanSettings
from hcan.paper.trained_words import TrainedWords
from wsd_tag.indexing import joined_ranges
from wsd_tag.instances import Instances
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import PADDING, UNKNOWN


class TargetTables(NamedTuple):
    """A corpus as `Instances` has it. All but `tokens` have an item for each instance."""

    tokens: Tensor
    first: Tensor
    last: Tensor
    start: Tensor
    end: Tensor
    entry: Tensor  # its index in `EntryTables`


class EntryTables(NamedTuple):
    """An item for each entry of a corpus."""

    first_gloss: Tensor  # its index in `GlossTables`
    sense_count: Tensor
    index: Tensor  # into the model's table of λ
    rarity: Tensor


class GlossTables(NamedTuple):
    """An item for each sense of those entries, after item 0, which is padding."""

    tokens: Tensor  # [glosses, gloss_words]
    relatives: Tensor  # [glosses, R, gloss_words]
    sense: Tensor  # its number in the inventory
    index: Tensor  # into the model's table of W and b


class CorpusTables(NamedTuple):
    targets: TargetTables
    entries: EntryTables
    glosses: GlossTables


class Features:
    def __init__(self, settings: HcanSettings, words: TrainedWords) -> None:
        self.settings = settings
        self.words = words
        self.vocabulary = words.vocabulary
        self.inventory = words.inventory
        synset_count = self.inventory.arrays["sense_synsets"].max() + 1
        self._gloss_tokens = np.zeros((synset_count, settings.gloss_words), np.int32)

    def tables(self, instances: Instances) -> CorpusTables:
        """As NumPy arrays, for just the entries that `instances` have."""
        entries, entry_of_instance = np.unique(instances.word, return_inverse=True)
        targets = TargetTables(
            tokens=instances.tokens,
            first=instances.first.astype(np.int32),
            last=instances.last.astype(np.int32),
            start=instances.start.astype(np.int32),
            end=instances.end.astype(np.int32),
            entry=entry_of_instance.astype(np.int32),
        )
        return CorpusTables(targets, *self.entry_tables(entries))

    def entry_tables(self, entries: np.ndarray) -> tuple[EntryTables, GlossTables]:
        """`entries` are numbers in the inventory."""
        starts = self.inventory.word_starts[entries]
        stops = self.inventory.word_starts[entries + 1]
        sense_counts = (stops - starts).astype(np.int32)
        glosses_before = np.cumsum(sense_counts, dtype=np.int32) - sense_counts
        entry_tables = EntryTables(
            first_gloss=1 + glosses_before,
            sense_count=sense_counts,
            index=self.words.entry_indices[entries],
            rarity=self.words.rarity[entries],
        )
        _, senses = joined_ranges(starts, stops)
        synsets = self.inventory.arrays["sense_synsets"][senses]
        gloss_tables = GlossTables(
            tokens=_after_padding(self._tokenised(synsets)),
            relatives=_after_padding(self._of_relatives(synsets)),
            sense=_after_padding(senses.astype(np.int32)),
            index=_after_padding(self.words.sense_indices[senses]),
        )
        return entry_tables, gloss_tables

    def _of_relatives(self, synsets: np.ndarray) -> np.ndarray:
        """[synsets, R, gloss_words]: the glosses of their hypernyms, and then of their hyponyms."""
        count = self.settings.relatives_each_way
        by_way = np.full((len(synsets), 2, count), -1)
        for place, synset in enumerate(synsets.tolist() if count else []):
            for way, symbols in enumerate((HYPERNYMS, HYPONYMS)):
                found = nearest_relatives(self.inventory, synset, symbols, count)
                by_way[place, way, : len(found)] = found
        relatives = by_way.reshape(len(synsets), 2 * count)
        tokens = np.zeros((*relatives.shape, self.settings.gloss_words), np.int32)
        tokens[relatives >= 0] = self._tokenised(relatives[relatives >= 0])
        return tokens

    def _tokenised(self, synsets: np.ndarray) -> np.ndarray:
        """[synsets, gloss_words] token ids. Each definition is tokenised only once."""
        is_new = self._gloss_tokens[synsets, 0] == PADDING
        for synset in np.unique(synsets[is_new]).tolist():
            tokens = tokenize(self.inventory.synset_definition(synset))
            ids = self.vocabulary.ids(tokens)[: self.settings.gloss_words] or [UNKNOWN]
            self._gloss_tokens[synset, : len(ids)] = ids
        return self._gloss_tokens[synsets]


def _after_padding(table: np.ndarray) -> np.ndarray:
    return np.insert(table, 0, 0, axis=0)
