"""What a run knows beside its weights: its vocabulary, and which entries it was trained on."""

from typing import NamedTuple, Self

import numpy as np

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, known_words
from common.runs.start import same_entries, same_senses
from common.training.folder import INVENTORY, VOCABULARY, RunFolder
from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.errors import WsdError
from wsd_tag.instances import Instances, encode
from wsd_tag.inventory import Inventory
from wsd_tag.vocabulary import Vocabulary

_RARE_INSTANCES = 20  # each so many training instances divide an entry's rarity by e
_COMPARED_WORDS = 1000  # whose vectors tell what an earlier run subtracted from all of them


class EarlierRows(NamedTuple):
    """For each table row of the model, the one that an earlier run has for it, or -1."""

    entries: np.ndarray
    senses: np.ndarray


class TrainedWords:
    """`entries` lists, in order, the inventory's entries that have their own output weights.

    `counts` gives each one's training instances; format 1 doesn't have them. `vectors` has one for
    each word of the vocabulary.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        vectors: np.ndarray,
        inventory: Inventory,
        entries: np.ndarray,
        counts: np.ndarray | None,
    ) -> None:
        self.vocabulary = vocabulary
        self.vectors = vectors
        self.inventory = inventory
        self.entries = entries
        self.counts = counts

        # Index 0 of the model's tables stands for every entry and sense without its own weights.
        self.entry_indices = np.zeros(inventory.entry_count, np.int32)
        self.entry_indices[entries] = np.arange(1, len(entries) + 1)
        is_trained = np.repeat(self.entry_indices > 0, np.diff(inventory.word_starts))
        self.sense_indices = np.where(is_trained, np.cumsum(is_trained), 0).astype(np.int32)

        self.rarity = np.ones(inventory.entry_count, np.float32)
        if counts is not None:
            self.rarity[entries] = np.exp(-counts / _RARE_INSTANCES)

    @classmethod
    def of_task(
        cls,
        task: Task,
        vectors: WordVectors,
        frequent: int,
        centered: bool,
        earlier: TrainedWords | None = None,
    ) -> tuple[Self, Instances]:
        """Also encodes the training corpus. All that an `earlier` run knew is kept."""
        words = known_words(vectors, frequent, task.train, task.inventory)
        vocabulary = Vocabulary([*earlier.vocabulary.words, *words] if earlier else words)
        instances = encode(task.train, vocabulary, task.inventory)
        ambiguous_entries = instances.word[instances.sense_count > 1]
        if not len(ambiguous_entries):
            raise WsdError("--train: no word in the corpus has more than one sense")
        counts = np.bincount(ambiguous_entries, minlength=task.inventory.entry_count)

        table = vectors.table(vocabulary.words)
        if earlier:
            counts += earlier._counts_in(task.inventory)
            table = _shifted(table, earlier._subtracted_from(table))
            table[: len(earlier.vectors)] = earlier.vectors
        elif centered:
            frequencies = np.bincount(instances.tokens, minlength=len(table))
            table = _shifted(table, frequencies.astype(np.float32) @ table / frequencies.sum())
        entries = np.flatnonzero(counts)
        return cls(vocabulary, table, task.inventory, entries, counts[entries]), instances

    @classmethod
    def load(cls, folder: RunFolder) -> Self:
        arrays = folder.read_arrays(VOCABULARY, "vectors", "trained_words")
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        inventory = Inventory(folder.read_arrays(INVENTORY))
        counts = arrays.get("instance_counts")
        return cls(vocabulary, arrays["vectors"], inventory, arrays["trained_words"], counts)

    def fixed_files(self) -> dict[str, Arrays]:
        """What `load` reads."""
        arrays = {"words": pack_lines(self.vocabulary.words), "vectors": self.vectors}
        if self.counts is not None:
            arrays["instance_counts"] = self.counts
        arrays["trained_words"] = self.entries
        return {VOCABULARY: arrays, INVENTORY: self.inventory.arrays}

    @property
    def table_sizes(self) -> tuple[int, int, int]:
        """The lengths of the model's tables: of word vectors, of senses and of entries."""
        return len(self.vocabulary), int(self.sense_indices.max()) + 1, len(self.entries) + 1

    def rows_in(self, earlier: TrainedWords) -> EarlierRows:
        old_entries = same_entries(self.inventory, earlier.inventory)[self.entries]
        old_senses = same_senses(self.inventory, earlier.inventory)[self.sense_indices > 0]
        return EarlierRows(
            _table_rows(old_entries, earlier.entry_indices),
            _table_rows(old_senses, earlier.sense_indices),
        )

    def _counts_in(self, inventory: Inventory) -> np.ndarray:
        """The training instances of each entry of another inventory."""
        counts = np.zeros(self.inventory.entry_count, np.int64)
        counts[self.entries] = 1 if self.counts is None else self.counts
        own_entries = same_entries(inventory, self.inventory)
        return np.where(own_entries >= 0, counts[own_entries], 0)

    def _subtracted_from(self, table: np.ndarray) -> np.ndarray:
        """`table` starts with this vocabulary's vectors as they were published."""
        words = np.flatnonzero(table[: len(self.vectors)].any(axis=1))[:_COMPARED_WORDS]
        return np.mean(table[words].astype(np.float32) - self.vectors[words], axis=0)


def _shifted(table: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Subtracts `mean`. A word without a vector keeps its zeros."""
    has_vector = table.any(axis=1, keepdims=True)
    return np.where(has_vector, table - mean, 0).astype(table.dtype)


def _table_rows(numbers: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Index 0, and then the `indices` of `numbers`, with -1 for those that have no weights."""
    has_weights = (numbers >= 0) & (indices[numbers] > 0)
    return np.insert(np.where(has_weights, indices[numbers], -1), 0, 0)
