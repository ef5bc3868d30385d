"""What the batches of every model with a gloss head share: a step's rows, and the head's part.

Axes: T instances, N candidate senses, U distinct synsets in a batch.
"""

import collections
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from common.glosses.labels import Lesson
from common.nn.tensors import Tensor
from common.training.batching import Share, epoch_order, static_size
from common.training.numpy_steps import padded, slots_of, zero_padded
from wsd_tag.glosses.candidates import CandidateBatch, Candidates
from wsd_tag.indexing import ceil_div
from wsd_tag.inventory import Inventory


class ReplicaRows(NamedTuple):
    """One replica's rows of a step. Each array has an item for each of them."""

    rows: np.ndarray  # numbers among all the training rows
    places: np.ndarray  # among the step's rows
    is_real: np.ndarray  # false for a row that only fills the batch, and repeats one of the step's


class RowSchedule:
    """Which rows of text each step trains on. Every epoch shows all of them, in a new order.

    With `full_steps`, an epoch's last step is filled up with its first rows, which count again.
    """

    def __init__(self, seed: int, row_count: int, rows_per_step: int, full_steps: bool) -> None:
        self.steps_per_epoch = ceil_div(row_count, rows_per_step)
        self._rows_per_step = rows_per_step
        self._full_steps = full_steps
        order_of_epoch = functools.partial(epoch_order, seed, count=row_count)
        self._order = functools.lru_cache(maxsize=1)(order_of_epoch)

    def rows(self, step: int, share: Share) -> ReplicaRows:
        step_rows = self._step_rows(step)
        slots = slots_of(share, self._rows_per_step)
        places = slots % len(step_rows)
        return ReplicaRows(step_rows[places], places, is_real=slots < len(step_rows))

    def _step_rows(self, step: int) -> np.ndarray:
        epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
        order = self._order(epoch)
        start = step_in_epoch * self._rows_per_step
        stop = start + self._rows_per_step
        if self._full_steps:
            return order.take(np.arange(start, stop), mode="wrap")
        return order[start:stop]


class HeadBatch(CandidateBatch):
    """What `GlossHead` and its loss read in training."""

    wanted: Tensor  # [T, N], 1 for each right sense, or a teacher's probabilities
    weights: Tensor  # [T], 0 for padding
    prior: Tensor  # [T], the multiple of the logarithm of a sense's rank that its score loses
    shift: Tensor  # [], a dropout key


def rarities(examples: Lesson, corpus: Lesson, power: float) -> np.ndarray:
    """For each instance of the two, its sense's smoothed count in the corpus to minus `power`."""
    counts = collections.Counter(target.senses[0] for target in corpus.instances.targets)
    targets = examples.instances.targets + corpus.instances.targets
    return np.array([counts[target.senses[0]] + 1.0 for target in targets]) ** -power


class Supervision:
    """What the head should answer for each training instance.

    Instances are numbered end to end: those of the inventory's `examples`, and then those of each
    of `texts`. `weights` has one for each, and they are equal if it is left out.
    """

    def __init__(
        self,
        inventory: Inventory,
        examples: Lesson,
        texts: Sequence[Lesson],
        rank_bias: float,
        weights: np.ndarray | None = None,
    ) -> None:
        lessons = [examples, *texts]
        self._candidates = Candidates(inventory)
        self._first_sense = np.concatenate([lesson.instances.first_sense for lesson in lessons])
        self._sense_count = np.concatenate([lesson.instances.sense_count for lesson in lessons])
        self._wanted = np.concatenate([lesson.probabilities for lesson in lessons])
        self._wanted_starts = np.cumsum(self._sense_count) - self._sense_count

        if weights is None:
            weights = np.ones(len(self))
        self._weights = weights.astype(np.float32)
        self._prior = np.full(len(self), rank_bias, np.float32)
        # Examples are not a sample of usage, so they owe nothing to the senses' order.
        self._prior[: len(examples.instances.word)] = 0

    def __len__(self) -> int:
        return len(self._sense_count)

    def batch(
        self, instances: np.ndarray, is_real: np.ndarray, shift: np.ndarray, share: Share
    ) -> HeadBatch:
        """`instances` and `is_real` are [T]. T and U are then `padded` for the share."""
        weights = zero_padded(np.where(is_real, self._weights[instances], 0), share)
        instances = padded(instances, share)

        sense_count = self._sense_count[instances]
        width = int(sense_count.max())
        if share.static:
            width = static_size(width)
        candidates = self._candidates.batch(self._first_sense[instances], sense_count, width)

        # Beyond a word's senses this reads other instances' values, which are then masked.
        wanted_places = self._wanted_starts[instances, None] + np.arange(width)
        wanted = self._wanted.take(wanted_places, mode="clip")
        return {
            "synsets": padded(candidates["synsets"], share),
            "candidates": candidates["candidates"],
            "is_sense": candidates["is_sense"],
            "wanted": np.where(candidates["is_sense"], wanted, 0),
            "weights": weights,
            "prior": self._prior[instances],
            "shift": shift,
        }
