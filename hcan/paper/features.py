"""The tables from which `hcan.paper.batches` makes a corpus's batches."""

from typing import NamedTuple, Self

import numpy as np

from common.nn.tensors import Tensor
from common.training.folder import INVENTORY, VOCABULARY, RunFolder
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.indexing import joined_ranges
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import PADDING, UNKNOWN, Vocabulary

_RARE_INSTANCES = 20  # each so many training instances divide an entry's rarity by e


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
    sense: Tensor  # its number in the inventory
    index: Tensor  # into the model's table of W and b


class CorpusTables(NamedTuple):
    targets: TargetTables
    entries: EntryTables
    glosses: GlossTables


class Features:
    """What a run knows beside its weights: its vocabulary, and which entries it was trained on.

    `trained_entries` lists, in order, the inventory's entries that have their own output weights.
    `instance_counts` gives each one's training instances. Only --rare_word_bias needs it.
    """

    def __init__(
        self,
        settings: HcanSettings,
        vocabulary: Vocabulary,
        inventory: Inventory,
        trained_entries: np.ndarray,
        instance_counts: np.ndarray | None = None,
    ) -> None:
        self.settings = settings
        self.vocabulary = vocabulary
        self.inventory = inventory
        self.trained_entries = trained_entries
        self.instance_counts = instance_counts

        # Index 0 of the model's tables stands for every entry and sense without its own weights.
        sense_counts = np.diff(inventory.word_starts)
        self.entry_indices = np.zeros(len(sense_counts), np.int32)
        self.entry_indices[trained_entries] = np.arange(1, len(trained_entries) + 1)
        is_trained = np.repeat(self.entry_indices > 0, sense_counts)
        self.sense_indices = np.where(is_trained, np.cumsum(is_trained), 0).astype(np.int32)

        self._rarity = np.ones(len(sense_counts), np.float32)
        if instance_counts is not None:
            self._rarity[trained_entries] = np.exp(-instance_counts / _RARE_INSTANCES)
        self._gloss_tokens = np.zeros((len(is_trained), settings.gloss_words), np.int32)

    @classmethod
    def load(cls, folder: RunFolder, settings: HcanSettings) -> tuple[Self, np.ndarray]:
        """A run's features and its word vectors."""
        arrays = folder.read_arrays(VOCABULARY, "vectors", "trained_words")
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        inventory = Inventory(folder.read_arrays(INVENTORY))
        counts = arrays.get("instance_counts")
        features = cls(settings, vocabulary, inventory, arrays["trained_words"], counts)
        return features, arrays["vectors"]

    def fixed_files(self, vectors: np.ndarray) -> dict[str, Arrays]:
        """What `load` reads."""
        arrays = {"words": pack_lines(self.vocabulary.words), "vectors": vectors}
        if self.instance_counts is not None:
            arrays["instance_counts"] = self.instance_counts
        arrays["trained_words"] = self.trained_entries
        return {VOCABULARY: arrays, INVENTORY: self.inventory.arrays}

    @property
    def table_sizes(self) -> tuple[int, int, int]:
        """The lengths of the model's tables: of word vectors, of senses and of entries."""
        senses = int(self.sense_indices.max()) + 1
        return len(self.vocabulary), senses, len(self.trained_entries) + 1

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
            index=self.entry_indices[entries],
            rarity=self._rarity[entries],
        )
        _, senses = joined_ranges(starts, stops)
        gloss_tables = GlossTables(
            tokens=_after_padding(self._tokenised(senses)),
            sense=_after_padding(senses.astype(np.int32)),
            index=_after_padding(self.sense_indices[senses]),
        )
        return entry_tables, gloss_tables

    def _tokenised(self, senses: np.ndarray) -> np.ndarray:
        """[senses, gloss_words] token ids. Each definition is tokenised only once."""
        is_new = self._gloss_tokens[senses, 0] == PADDING
        for sense in senses[is_new].tolist():
            ids = self.vocabulary.ids(tokenize(self.inventory.definition(sense))) or [UNKNOWN]
            ids = ids[: self.settings.gloss_words]
            self._gloss_tokens[sense, : len(ids)] = ids
        return self._gloss_tokens[senses]


def _after_padding(table: np.ndarray) -> np.ndarray:
    return np.insert(table, 0, 0, axis=0)
