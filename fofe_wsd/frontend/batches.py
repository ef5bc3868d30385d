"""The front end's training batches. Each step's text is fixed, and epochs vary only their order."""

from collections.abc import Sequence

import numpy as np

from common.training.batching import Share, epoch_order
from common.training.numpy_steps import keys_of_step, padded, slots_of, zero_padded
from fofe_wsd.frontend.labels import LabelledBatch, LabelledText, Labeller
from wsd_tag.indexing import ceil_div
from wsd_tag.records import Sentence

_FOLDS = 12


class FrontEndBatches:
    """A step's sentences come from one fold of the documents, and see the other folds' counts.

    So the counts leave a sentence's own document out, as they will any text that is tagged.
    """

    def __init__(
        self, labeller: Labeller, sentences: Sequence[Sentence], sentences_per_step: int, seed: int
    ) -> None:
        self._seed = seed
        folds = _folds(sentences)
        fold_counts = [labeller.counts(fold) for fold in folds]
        self.counts = np.sum(fold_counts, axis=0, dtype=np.int32)  # over all the folds

        generator = np.random.default_rng(0)
        self._texts: list[LabelledText] = []
        for fold, own_counts in zip(folds, fold_counts, strict=True):
            other_counts = self.counts - own_counts
            order = generator.permutation(len(fold))
            for numbers in np.array_split(order, ceil_div(len(fold), sentences_per_step)):
                chosen = [fold[number] for number in numbers]
                self._texts.append(labeller.labelled(chosen, other_counts))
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


def _folds(sentences: Sequence[Sentence]) -> list[list[Sentence]]:
    """Deals the documents out in turn."""
    documents = dict.fromkeys(sentence.document for sentence in sentences)
    fold_of = {document: number % _FOLDS for number, document in enumerate(documents)}
    folds: list[list[Sentence]] = [[] for _ in range(min(_FOLDS, len(documents)))]
    for sentence in sentences:
        folds[fold_of[sentence.document]].append(sentence)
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
