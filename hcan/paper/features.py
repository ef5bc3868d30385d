"""Turns a step's instances into the arrays that `Hcan` reads."""

import math

import numpy as np

from common.nn.packing import plan_packing
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import PADDING, UNKNOWN, Vocabulary

_RARE_INSTANCES = 20  # each so many training instances divide a word's rarity by e


class Features:
    """`trained_words` lists, in order, the inventory's words that have their own output weights.

    `instance_counts` gives each one's training instances. Only --rare_word_bias needs it.
    """

    def __init__(
        self,
        settings: HcanSettings,
        vocabulary: Vocabulary,
        inventory: Inventory,
        trained_words: np.ndarray,
        instance_counts: np.ndarray | None = None,
    ) -> None:
        self.settings, self.vocabulary, self.inventory = settings, vocabulary, inventory
        self.trained_words, self.instance_counts = trained_words, instance_counts
        counts = np.diff(inventory.word_starts)
        self.word_rows = np.zeros(len(counts), np.int32)
        self.word_rows[trained_words] = np.arange(1, len(trained_words) + 1)
        self._rarity = np.ones(len(counts), np.float32)
        if instance_counts is not None:
            self._rarity[trained_words] = np.exp(-instance_counts / _RARE_INSTANCES)
        trained = np.repeat(self.word_rows > 0, counts)
        # Both sense tables end with a row of zeros, which is what sense -1, the padding, reads.
        self.sense_rows = np.append(np.cumsum(trained) * trained, 0).astype(np.int32)
        self._glosses = np.zeros((len(trained) + 1, settings.gloss_words), np.int32)

    @property
    def table_sizes(self) -> tuple[int, int, int]:
        """Rows in the tables of word vectors, of senses and of words."""
        return len(self.vocabulary), int(self.sense_rows.max()) + 1, len(self.trained_words) + 1

    def glosses(self, senses: np.ndarray) -> np.ndarray:
        """[...] -> [..., gloss_words] token ids. Each definition is tokenised once."""
        new = (self._glosses[senses, 0] == PADDING) & (senses >= 0)
        for sense in np.unique(senses[new]).tolist():
            ids = self.vocabulary.ids(tokenize(self.inventory.definition(sense))) or [UNKNOWN]
            ids = ids[: self.settings.gloss_words]
            self._glosses[sense, : len(ids)] = ids
        return self._glosses[senses]

    def padded(self, instances: Instances, members: np.ndarray, width: int) -> Arrays:
        """Arrays with a leading axis of groups, for `members` [G, K] and N = `width`."""
        reach = self.settings.context_words
        first, last = instances.first[members, None], instances.last[members, None]
        positions = np.maximum(instances.start[members, None], first - reach)
        positions = positions + np.arange(2 * reach + 1)
        end = np.minimum(instances.end[members, None], last + reach + 1)
        in_context = (positions < end) & (members[..., None] >= 0)
        distances = np.minimum(positions - first, 0) + np.maximum(positions - last, 0)

        leader, ranks = members[:, 0], np.arange(width)
        is_sense = (ranks < instances.sense_count[leader, None]) & (leader[:, None] >= 0)
        senses = np.where(is_sense, instances.first_sense[leader, None] + ranks, -1)
        return {
            "context_tokens": instances.tokens.take(positions, mode="clip") * in_context,
            "distances": (distances * in_context).astype(np.int32),
            "senses": senses,
            "gloss_tokens": self.glosses(senses),
            "sense_rows": self.sense_rows[senses],
            "word_rows": self.word_rows[instances.word[leader]] * (leader >= 0),
            "rarity": self._rarity[instances.word[leader]],
        }


def packed(padded: Arrays, sides: tuple[str, ...], steps: int, static: bool = False) -> Arrays:
    """Replaces the tokens, and any noise, of `sides` (context, gloss) by one packed sequence."""
    batch = {name: array for name, array in padded.items() if name != "senses"}
    for side in ("context", "gloss"):
        if f"{side}_tokens" in batch:
            batch[f"in_{side}"] = batch[f"{side}_tokens"] != PADDING

    def stacked(kind: str) -> np.ndarray:
        arrays = [batch.pop(f"{side}_{kind}") for side in sides]
        rows = [array.reshape(-1, array.shape[-1]) for array in arrays]
        return np.concatenate([np.pad(r, ((0, 0), (0, steps - r.shape[1]))) for r in rows])

    tokens = stacked("tokens")
    packing = plan_packing(tokens != PADDING, static)
    batch["tokens"] = packing.pack(tokens)
    if f"{sides[0]}_noise" in batch:
        batch["noise"] = packing.pack(stacked("noise"))
    if not static:
        batch["sizes"] = packing.sizes
    slots = packing.slots
    for side in sides:
        *shape, length = batch[f"in_{side}"].shape
        own, slots = np.split(slots, [math.prod(shape)])
        batch[f"{side}_slots"] = own[:, :length].reshape(*shape, length)
    return batch
