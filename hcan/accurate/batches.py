"""The accurate model's training batches, from the frozen layers' output, which is kept in memory.

Axes: R rows of L pieces, T targets, d features of a state.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from common.glosses.batches import HeadBatch, RowSchedule, Supervision, rarities
from common.glosses.labels import Lesson
from common.nn.tensors import Tensor
from common.training.batching import Share
from common.training.numpy_steps import keys_of_step, padded
from hcan.accurate.system import AccurateSystem
from wsd_tag.records import Sentence

_PIECE_STREAM, _HEAD_STREAM = range(2)  # of a step's random keys


class AccurateBatch(HeadBatch):
    """The head's part, and what the tuned layers read."""

    states: Tensor  # [R × L, d], of the top frozen layer
    segments: Tensor  # [R, L], equal within one segment
    noise: Tensor  # [R × L], dropout keys
    first: Tensor  # [T], each target's first piece among the R × L
    last: Tensor  # [T]
    tapped: Tensor  # [T, d], its mean state at the tapped layer


class _EncodedRow(NamedTuple):
    states: np.ndarray  # [L, d]
    segments: np.ndarray  # [L]
    # The others have an item for each of the row's targets.
    first: np.ndarray  # within the row
    last: np.ndarray
    tapped: np.ndarray
    instances: np.ndarray  # numbers in the `Supervision`


class AccurateBatches:
    def __init__(
        self,
        system: AccurateSystem,
        corpora: Sequence[Sequence[Sentence]],
        examples: Sequence[Sentence],
        seed: int,
    ) -> None:
        """Runs the system's frozen layers over the `corpora` and the inventory's `examples`."""
        settings = system.settings
        self._seed = seed
        self._step_shape = (settings.rows_per_step, settings.row_length)

        example_lesson = Lesson.from_gold(examples, system.vocabulary, system.inventory)
        sentences = [sentence for corpus in corpora for sentence in corpus]
        corpus_lesson = Lesson.from_gold(sentences, system.vocabulary, system.inventory)
        weights = rarities(example_lesson, corpus_lesson, settings.rare_weight)
        weights /= weights.mean()
        self.supervision = Supervision(
            system.inventory, example_lesson, [corpus_lesson], settings.rank_bias, weights
        )

        # No row mixes corpora, so a corpus's cached states serve any list that it is in.
        self._rows: list[_EncodedRow] = []
        first_instance = len(example_lesson.instances.targets)
        for corpus in corpora:
            rows = list(_encoded_rows(system, corpus, "corpus", first_instance))
            first_instance += sum(len(row.instances) for row in rows)
            self._rows += rows
        if examples:
            self._rows += _encoded_rows(system, examples, "examples", first_instance=0)
        self.schedule = RowSchedule(seed, len(self._rows), settings.rows_per_step, full_steps=False)

    def batch(self, step: int, share: Share) -> AccurateBatch:
        own = self.schedule.rows(step, share)
        rows = [self._rows[number] for number in own.rows]
        target_counts = [len(row.instances) for row in rows]
        row_of_target = np.repeat(np.arange(len(rows), dtype=np.int32), target_counts)

        instances = np.concatenate([row.instances for row in rows])
        shift = keys_of_step(self._seed, step, [], _HEAD_STREAM)
        head = self.supervision.batch(instances, own.is_real[row_of_target], shift, share)

        _, row_length = self._step_shape
        row_starts = row_of_target * row_length
        first = row_starts + np.concatenate([row.first for row in rows])
        last = row_starts + np.concatenate([row.last for row in rows])
        tapped = np.concatenate([row.tapped for row in rows])
        step_noise = keys_of_step(self._seed, step, self._step_shape, _PIECE_STREAM)
        return {
            **head,
            "states": np.concatenate([row.states for row in rows]),
            "segments": np.stack([row.segments for row in rows]),
            "noise": step_noise[own.places].ravel(),
            "first": padded(first, share),
            "last": padded(last, share),
            "tapped": padded(tapped, share),
        }


def _encoded_rows(
    system: AccurateSystem, sentences: Sequence[Sentence], label: str, first_instance: int
) -> Iterator[_EncodedRow]:
    for numbers, batch in system.frozen.batches(system.rows(sentences), label):
        row_count, row_length = batch["pieces"].shape
        states = batch["states"].reshape(row_count, row_length, -1)
        row_of_target = batch["first"] // row_length
        for row in range(row_count):
            in_row = row_of_target == row
            yield _EncodedRow(
                states=states[row],
                segments=batch["segments"][row],
                first=batch["first"][in_row] % row_length,
                last=batch["last"][in_row] % row_length,
                tapped=batch["tapped"][in_row],
                instances=first_instance + numbers[in_row],
            )
