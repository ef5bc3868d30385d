"""The fast model's training batches.

Axes: R rows of L tokens, T targets, V distinct tokens in a batch, D components of a word's vector.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from common.glosses.batches import HeadBatch, RowSchedule, Supervision
from common.glosses.labels import Lesson
from common.nn.dropout import MASKS
from common.nn.tensors import Tensor
from common.training.batching import Share
from common.training.numpy_steps import keys_of_step, padded
from wsd_tag.fast.inputs import ContextBatch, FastTables, TextInputs
from wsd_tag.fast.settings import FastSettings
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory

_ALONE = 4  # one target in this many has only its sentence for a topic, as short texts do
_STATIC_LENGTH_UNIT = 64  # where shapes must be static, L is a multiple of this


class FastBatch(HeadBatch, ContextBatch):
    """What the head and the context network read, and the latter's dropout."""

    noise: Tensor  # [T], dropout keys


class FastBatches:
    def __init__(
        self,
        settings: FastSettings,
        inventory: Inventory,
        vectors: np.ndarray,
        examples: Lesson,
        texts: Sequence[Lesson],
        seed: int,
    ) -> None:
        """`vectors` [vocabulary, D] are those of the lessons' tokens."""
        self._seed = seed
        self.supervision = Supervision(inventory, examples, texts, settings.rank_bias)
        instances = Instances.joined([lesson.instances for lesson in (examples, *texts)])
        every_instance = np.arange(len(self.supervision))
        self._inputs = TextInputs(
            FastTables(settings, vectors, inventory), instances, every_instance
        )
        row_count = len(self._inputs.rows)
        self.schedule = RowSchedule(seed, row_count, settings.rows_per_step, full_steps=True)

    def batch(self, step: int, share: Share) -> FastBatch:
        own = self.schedule.rows(step, share)
        length_unit = _STATIC_LENGTH_UNIT if share.static else 1
        instances, rows = self._inputs.rows.batch(own.rows, length_unit)
        targets_per_row = rows["first"].shape[1]
        row_of_instance = rows["chosen"] // targets_per_row

        shift = keys_of_step(self._seed, step, shape=[])
        head = self.supervision.batch(instances, own.is_real[row_of_instance], shift, share)
        # An instance with several right senses shares its probability among them.
        head["wanted"] /= head["wanted"].sum(axis=1, keepdims=True)

        instances = padded(instances, share)
        rows["chosen"] = padded(rows["chosen"], share)
        # An instance's key follows from its number, so it is the same on any replica.
        noise = ((instances + shift) % MASKS).astype(np.int32)
        is_alone = noise % _ALONE == 0
        inputs = self._inputs.completed(instances, rows, is_alone.astype(np.int8))
        inputs["vectors"] = padded(inputs["vectors"], share)
        return cast(FastBatch, {**inputs, **head, "noise": noise})
