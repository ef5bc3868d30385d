"""What the models with a gloss head share: from scores to calibrated probabilities and answers."""

import abc
from collections.abc import Sequence

import numpy as np

from common.corpora.records import Answers, Sentence
from common.corpora.task import Task
from common.glosses.candidates import Candidates
from common.lexicon.inventory import Inventory
from common.lexicon.vocabulary import Instances, Ranking, Vocabulary, encode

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

    def calibrate(self, task: Task) -> dict[str, float]:
        """Fits `calibration` by likelihood, and returns the development figures.

        The document's weight is fitted on every development set, and the others on the first. That
        is SE7 where there is one, as WordNet's sense order was counted on SemCor.
        """
        from scipy.optimize import minimize

        scored = [*map(self.scores, task.dev.values())]
        golds = [own.gold(self.inventory)[:, : scores.shape[1]] for own, scores in scored]

        def losses(part: int, calibration: np.ndarray) -> np.ndarray:
            right = self.probabilities(*scored[part], calibration) * golds[part]
            return -np.log(right.sum(axis=1, dtype=np.float64)[golds[part].any(axis=1)] + 1e-9)

        def total(x: np.ndarray) -> float:
            pairs = enumerate(x[1:].reshape(-1, 2))
            return sum(losses(part, np.append(pair, x[0])).sum() for part, pair in pairs)

        start, bounds = [0, *[0.8, 0.4] * len(scored)], [(0, 5), *[(0.05, 5), (0, 3)] * len(scored)]
        best = minimize(total, start, method="L-BFGS-B", bounds=bounds, options={"eps": 1e-3}).x
        self.calibration = best[[1, 2, 0]].astype(np.float32)

        answers: dict[str, Sequence[str]] = {}
        for instances, scores in scored:
            ranking = Ranking(instances, self.probabilities(instances, scores, self.calibration))
            answers |= ranking.answers(self.inventory)
        each = np.concatenate([losses(part, self.calibration) for part in range(len(scored))])
        return task.dev_scores(answers) | {"loss": float(each.sum() / max(len(each), 1))}


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
