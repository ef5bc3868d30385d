"""The balanced model's training batches."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from common.glosses.batches import HeadBatch, RowSchedule, Supervision, rarities
from common.glosses.labels import Lesson
from common.nn.dropout import MASKS
from common.nn.tensors import Tensor
from common.training.batching import Share
from common.training.numpy_steps import keys_of_step, padded
from hcan.accurate.rows import PieceBatch, PieceSpan, Segment, pack
from hcan.balanced.kind import BalancedSettings
from wsd_tag.balanced.pieces import Cutter
from wsd_tag.glosses.portable import Text
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory


class BalancedBatch(HeadBatch, PieceBatch):
    """Its `first` and `last` are the first pieces of a target's first and last token."""

    noise: Tensor  # [targets], dropout keys


class BalancedBatches:
    def __init__(
        self,
        settings: BalancedSettings,
        inventory: Inventory,
        cutter: Cutter,
        spellings: Sequence[str],
        lessons: Sequence[Lesson],
        seed: int,
    ) -> None:
        """`lessons` are those of `student_lessons`, and their ids are places in `spellings`."""
        self._seed = seed
        self._row_length = settings.row_length
        examples, corpus, *taught = lessons
        gold_weights = settings.gold_weight * rarities(examples, corpus, settings.rare_weight)
        taught_count = sum(len(lesson.instances.word) for lesson in taught)
        weights = np.append(gold_weights, np.ones(taught_count))
        texts = [corpus, *taught]
        self.supervision = Supervision(inventory, examples, texts, settings.rank_bias, weights)

        instances = Instances.joined([lesson.instances for lesson in lessons])
        segments = list(_segments(instances, cutter, spellings))
        self._rows = pack(segments, cutter.end, settings.row_length)
        self.schedule = RowSchedule(seed, len(self._rows), settings.rows_per_step, full_steps=True)

    def batch(self, step: int, share: Share) -> BalancedBatch:
        own = self.schedule.rows(step, share)
        instances, rows = self._rows.batch(own.rows)
        is_real = own.is_real[rows["first"] // self._row_length]
        shift = keys_of_step(self._seed, step, shape=[])
        head = self.supervision.batch(instances, is_real, shift, share)
        # An instance with several right senses shares its probability among them.
        head["wanted"] /= head["wanted"].sum(axis=1, keepdims=True)
        # An instance's key follows from its number, so it is the same on any replica.
        noise = ((padded(instances, share) + shift) % MASKS).astype(np.int32)
        rows["first"], rows["last"] = padded(rows["first"], share), padded(rows["last"], share)
        return {**head, **rows, "noise": noise}


def _segments(instances: Instances, cutter: Cutter, spellings: Sequence[str]) -> Iterator[Segment]:
    """Those that have a target, cut just as `BalancedSystem` would cut them."""
    ids, token_bounds, segment_bounds = cutter.cut(Text.of(instances, spellings))
    by_place = np.argsort(instances.first, kind="stable")
    firsts = token_bounds[instances.first[by_place]]
    lasts = token_bounds[instances.last[by_place]]
    target_ranges = itertools.pairwise(firsts.searchsorted(segment_bounds).tolist())
    piece_ranges = itertools.pairwise(segment_bounds.tolist())
    for (start, stop), (low, high) in zip(piece_ranges, target_ranges, strict=True):
        origin = start - 1  # as the segment has its start piece first
        own_firsts = firsts[low:high] - origin
        own_lasts = np.minimum(lasts[low:high], stop - 1) - origin
        columns = own_firsts.tolist(), own_lasts.tolist(), by_place[low:high].tolist()
        if high > low:
            spans = list(map(PieceSpan, *columns, strict=True))
            yield Segment([cutter.start, *ids[start:stop].tolist()], spans)
