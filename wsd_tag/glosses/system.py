"""What the models with a gloss head share: from scores to calibrated probabilities and answers."""

import abc
from collections.abc import Sequence

import numpy as np

from wsd_tag.glosses.candidates import Candidates
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence
from wsd_tag.vocabulary import Vocabulary

MASKED = -1e4


class GlossSystem(abc.ABC):
    def __init__(self, inventory: Inventory, vocabulary: Vocabulary) -> None:
        self.inventory, self.vocabulary = inventory, vocabulary
        self.candidates = Candidates(inventory)
        # The weights of the scores, of the logarithm of a sense's rank, and of the document.
        self.calibration = np.array([1, 0, 0], np.float32)

    @abc.abstractmethod
    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        """[chosen, width] for the instances `chosen`, with `MASKED` beyond each word's senses."""

    def scores(self, sentences: Sequence[Sentence]) -> tuple[Instances, np.ndarray]:
        instances = encode(sentences, self.vocabulary, self.inventory)
        scores = instances.first_senses(0, MASKED)
        chosen = np.flatnonzero(instances.sense_count > 1)
        if len(chosen):
            scores[chosen] = self.ambiguous_scores(sentences, instances, chosen, scores.shape[1])
        return instances, scores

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
        logits = scale * scores - prior * np.log1p(np.arange(scores.shape[1], dtype=np.float32))
        alone = _softmax(logits)
        if not len(alone):
            return alone
        keys = instances.document * len(self.inventory.word_starts) + instances.word
        order = np.argsort(keys, kind="stable")
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        means = np.add.reduceat(alone[order], starts) / counts[:, None].astype(np.float32)
        group = np.repeat(np.arange(len(counts)), counts)[np.argsort(order)]
        others = means[group] - alone / counts[group, None].astype(np.float32)
        return _softmax(logits + discourse * others)


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
