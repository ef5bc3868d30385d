"""The front end's training batches. Each step's text is fixed, and epochs vary only their order."""

from collections.abc import Sequence

import numpy as np

from common.training.batching import Share, epoch_order
from common.training.numpy_steps import keys_of_step, padded, slots_of, zero_padded
from fofe_wsd.frontend.labels import LabelledBatch, LabelledText, Labeller, Verdicts
from fofe_wsd.frontend.lessons import Lesson
from wsd_tag.indexing import ceil_div

_FOLDS = 12


class FrontEndBatches:
    """A step's sentences come from one fold of the documents, and see the other folds' counts.

    So the counts leave a sentence's own document out, as they will any text that is tagged.
    """

    def __init__(
        self, labeller: Labeller, lessons: Sequence[Lesson], sentences_per_step: int, seed: int
    ) -> None:
        self._seed = seed
        generator = np.random.default_rng(0)
        folds: list[list[Verdicts]] = []
        for fold in _folds(lessons):
            order = generator.permutation(len(fold))
            steps = np.array_split(order, ceil_div(len(fold), sentences_per_step))
            folds.append([labeller.verdicts([fold[number] for number in own]) for own in steps])
        self.verdicts = [verdicts for fold in folds for verdicts in fold]
        self.counts = labeller.counts(self.verdicts)

        self._texts: list[LabelledText] = []
        for steps_of_fold in folds:
            other_counts = self.counts - labeller.counts(steps_of_fold)
            self._texts += [labeller.labelled(verdicts, other_counts) for verdicts in steps_of_fold]
        self.steps_per_epoch = len(self._texts)

    def batch(self, step: int, share: Share) -> LabelledBatch:
        epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
        order = epoch_order(self._seed, epoch, self.steps_per_epoch)
        text = self._texts[order[step_in_epoch]]
        whole = text.batch.copy()
        whole["noise"] = keys_of_step(self._seed, step, whole["tokens"].shape)

        sentence_count = len(text.sentence_starts) - 1
        slots = slots_of(share, sentence_count)
        own = slots[slots < sentence_count]
        if len(own):
            batch = _part(whole, text.sentence_starts[own[0]], text.sentence_starts[own[-1] + 1])
        else:  # no sentence is left for this replica, so it repeats the first without labels
            batch = _part(whole, 0, text.sentence_starts[1])
            batch["gold"] = np.zeros_like(batch["gold"])
        return _padded(batch, share)


def _folds(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    """Deals the documents out in turn."""
    documents = dict.fromkeys(lesson.document for lesson in lessons)
    fold_of = {document: number % _FOLDS for number, document in enumerate(documents)}
    folds: list[list[Lesson]] = [[] for _ in range(min(_FOLDS, len(documents)))]
    for lesson in lessons:
        folds[fold_of[lesson.document]].append(lesson)
    return folds


def _part(batch: LabelledBatch, start: int, stop: int) -> LabelledBatch:
    """The tokens from `start` up to `stop`, which are whole sentences, and their readings."""
    tokens = slice(start, stop)
    first_reading, reading_stop = batch["first"].searchsorted([start, stop])
    readings = slice(first_reading, reading_stop)
    return {
        "tokens": batch["tokens"][tokens],
        "shapes": batch["shapes"][tokens],
        "clues": batch["clues"][tokens],
        "around": _lowered(batch["around"][tokens], start),
        "options": _lowered(batch["options"][tokens], first_reading),
        "first": batch["first"][readings] - int(start),
        "last": batch["last"][readings] - int(start),
        "facts": batch["facts"][readings],
        "familiar": batch["familiar"][readings],
        "gold": batch["gold"][tokens],
        "noise": batch["noise"][tokens],
    }


def _lowered(numbers: np.ndarray, amount: int) -> np.ndarray:
    """For numbers that count from 1. A 0 stands for none, and stays."""
    return np.where(numbers > 0, numbers - int(amount), 0)


def _padded(batch: LabelledBatch, share: Share) -> LabelledBatch:
    """Tokens and readings are repeated without labels, and a token's options are filled with 0."""
    options = zero_padded(batch["options"].T, share).T
    added_options = options.shape[1] - batch["options"].shape[1]
    gold = np.pad(batch["gold"], [(0, 0), (0, added_options)])
    return {
        "tokens": padded(batch["tokens"], share),
        "shapes": padded(batch["shapes"], share),
        "clues": padded(batch["clues"], share),
        "around": padded(batch["around"], share),
        "options": padded(options, share),
        "first": padded(batch["first"], share),
        "last": padded(batch["last"], share),
        "facts": padded(batch["facts"], share),
        "familiar": padded(batch["familiar"], share),
        "gold": zero_padded(gold, share),
        "noise": padded(batch["noise"], share),
    }
