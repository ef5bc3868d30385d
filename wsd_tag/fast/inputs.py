"""The inputs of the fast model's network.

Axes: T targets, S sentences, V distinct tokens in a batch, D components of a word's vector.
"""

from collections.abc import Mapping
from typing import cast

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.compact import Lookup
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fofe.rows import RowBatch, TargetRows
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory, pos_numbers
from wsd_tag.records import POS_NAMES

_ROW_TARGETS = 12
_HALF_WEIGHT_RANK = 500  # the word of this rank has half weight in a topic


class ContextBatch(RowBatch):
    """Its `tokens` are indices into `vectors`."""

    vectors: np.ndarray  # [V, D]
    ends: np.ndarray  # [T, 2], a target's first and last token, as indices into `vectors`
    topics: np.ndarray  # [T, D]
    pos: np.ndarray  # [T, parts of speech], one-hot


class FastTables:
    """What the inputs of every text are made from."""

    def __init__(
        self, settings: FastSettings, vectors: np.ndarray | Lookup, inventory: Inventory
    ) -> None:
        """`vectors` has the frequent words first."""
        self.settings = settings
        self.vectors = vectors
        entry_pos = pos_numbers(inventory.arrays["words"])
        is_pos = entry_pos[:, None] == np.arange(len(POS_NAMES))
        self.pos = is_pos.astype(np.float32)  # [entries, parts of speech]


class TextInputs:
    """The network's inputs for the instances `chosen`."""

    def __init__(self, tables: FastTables, instances: Instances, chosen: np.ndarray) -> None:
        settings = tables.settings
        self._tables = tables
        self._entries = instances.word[chosen]
        self.rows = TargetRows(instances, chosen, settings.window, _ROW_TARGETS)

        starts, first_targets, self._sentence_of_target = np.unique(
            instances.start[chosen], return_index=True, return_inverse=True
        )
        ends = instances.end[chosen[first_targets]]
        documents = instances.document[chosen[first_targets]]
        sums = _sentence_sums(tables.vectors, instances.tokens, starts, ends)
        wide_sums = _with_neighbours(sums, documents, settings.topic_sentences)
        self._topics = _unit_variance(np.stack([wide_sums, sums]))

    def completed(
        self, members: np.ndarray, batch: Mapping[str, np.ndarray], alone: np.ndarray | int = 0
    ) -> Arrays:
        """Turns what `rows` gives into a `ContextBatch`.

        Where `alone` [T] is true, the target's topic is that of its own sentence only.
        """
        distinct_tokens, tokens = np.unique(batch["tokens"], return_inverse=True)
        rows, slots = np.unravel_index(batch["chosen"], batch["first"].shape)
        first_tokens = tokens[rows, batch["first"][rows, slots]]
        last_tokens = tokens[rows, batch["last"][rows, slots]]
        topic_choice = np.where(alone, 1, 0)  # the wide topics come first
        completed = ContextBatch(
            tokens=tokens.astype(np.int32),
            sentences=batch["sentences"],
            first=batch["first"],
            last=batch["last"],
            chosen=batch["chosen"],
            vectors=self._tables.vectors[distinct_tokens],
            ends=np.stack([first_tokens, last_tokens], axis=1, dtype=np.int32),
            topics=self._topics[topic_choice, self._sentence_of_target[members]],
            pos=self._tables.pos[self._entries[members]],
        )
        return cast(Arrays, completed)


def _sentence_sums(
    vectors: np.ndarray | Lookup, tokens: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """[S, D]: the sum of each sentence's word vectors, in which frequent words count less."""
    ranks = tokens  # the vocabulary is in order of frequency
    weights = np.divide(ranks, ranks + _HALF_WEIGHT_RANK, dtype=np.float32)
    sums = np.empty((len(starts), vectors.shape[1]), np.float32)
    for total, start, end in zip(sums, starts.tolist(), ends.tolist(), strict=True):
        sentence_vectors = vectors[tokens[start:end]]
        np.einsum("t,td->d", weights[start:end], sentence_vectors, out=total)
    return sums


def _with_neighbours(sums: np.ndarray, documents: np.ndarray, reach: int) -> np.ndarray:
    """[S, D]: adds to each sentence those up to `reach` away, if they are in its document."""
    wide = sums.copy()
    for step in range(1, min(reach + 1, len(sums))):
        same_document = (documents[step:] == documents[:-step])[:, None]
        wide[step:] += np.where(same_document, sums[:-step], 0)
        wide[:-step] += np.where(same_document, sums[step:], 0)
    return wide


def _unit_variance(vectors: np.ndarray) -> np.ndarray:
    root_mean_square = np.sqrt(np.mean(vectors**2, axis=-1, keepdims=True))
    return vectors / (root_mean_square + 1e-6)
