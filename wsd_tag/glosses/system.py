"""What the models with a gloss head share: from scores to calibrated probabilities and answers."""

import abc
import functools
from collections.abc import Callable, Sequence

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.glosses.candidates import Candidates
from wsd_tag.glosses.head import MASKED, with_rank_prior
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence
from wsd_tag.vocabulary import Vocabulary


class GlossSystem(abc.ABC):
    def __init__(self, inventory: Inventory, vocabulary: Vocabulary) -> None:
        self.inventory = inventory
        self.vocabulary = vocabulary
        self.candidates = Candidates(inventory)
        # The weights of the scores, of the logarithm of a sense's rank, and of the document.
        self.calibration = np.array([1, 0, 0], np.float32)

    @abc.abstractmethod
    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        """[chosen, width] for the instances `chosen`, with `MASKED` beyond each entry's senses."""

    def scores(self, sentences: Sequence[Sentence]) -> tuple[Instances, np.ndarray]:
        """The instances, and their scores as [instances, the most senses that one has]."""
        instances = encode(sentences, self.vocabulary, self.inventory)
        ambiguous_scores = functools.partial(self.ambiguous_scores, sentences)
        return instances, self.scores_by(ambiguous_scores, instances)

    @staticmethod
    def scores_by(
        ambiguous_scores: Callable[[Instances, np.ndarray, int], np.ndarray], instances: Instances
    ) -> np.ndarray:
        """A word with one sense needs no network."""
        scores = instances.first_senses(first=0, others=MASKED)
        chosen = np.flatnonzero(instances.sense_count > 1)
        if len(chosen):
            scores[chosen] = ambiguous_scores(instances, chosen, scores.shape[1])
        return scores

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        instances, scores = self.scores(sentences)
        return Ranking(instances, self.probabilities(instances, scores, self.calibration))

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)

    def probabilities(
        self, instances: Instances, scores: np.ndarray, calibration: np.ndarray
    ) -> np.ndarray:
        """A word tends to keep its sense within a document, so its other instances get a say."""
        scale, prior, discourse = calibration.astype(np.float32)
        logits = with_rank_prior(numpy_ops, scale * scores, prior)
        alone = _softmax(logits)
        if not len(alone):
            return alone
        # One number for each pair of a document and an entry.
        groups = instances.document * len(self.inventory.word_starts) + instances.word
        return _softmax(logits + discourse * _share_of_others(alone, groups))


def _share_of_others(probabilities: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each instance, the mean of its group's `probabilities`, less its own part of that."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.argsort(group, kind="stable")
    starts = sizes.cumsum() - sizes
    sums = np.add.reduceat(probabilities[by_group], starts)
    size = sizes[group, None].astype(np.float32)
    return sums[group] / size - probabilities / size


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
