"""Fits the weights that turn a gloss head's scores into probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from common.corpora.task import Task
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Ranking
from wsd_tag.records import Sentence

# The search runs over the document's weight, and then each set's weights of the scores and of the
# logarithm of a sense's rank.
_DOCUMENT_START = [0.0]
_DOCUMENT_BOUNDS = [(0.0, 5.0)]
_SET_START = [0.8, 0.4]
_SET_BOUNDS = [(0.05, 5.0), (0.0, 3.0)]
_DIFFERENCE_STEP = 1e-3  # for the gradient; probabilities in float32 would not show a tiny one


class _ScoredSet:
    """A development set, which the system scores only once."""

    def __init__(self, system: GlossSystem, sentences: Sequence[Sentence]) -> None:
        self._system = system
        self._instances, self._scores = system.scores(sentences)
        width = self._scores.shape[1]
        self._gold = self._instances.gold(system.inventory)[:, :width]

    def ranking(self, calibration: np.ndarray) -> Ranking:
        probabilities = self._system.probabilities(self._instances, self._scores, calibration)
        return Ranking(self._instances, probabilities)

    def losses(self, calibration: np.ndarray) -> np.ndarray:
        """For each labelled instance, minus the logarithm of its right senses' probability."""
        probabilities = self.ranking(calibration).probabilities
        right = np.sum(probabilities * self._gold, axis=1, dtype=np.float64)
        is_labelled = self._gold.any(axis=1)
        return -np.log(right[is_labelled] + 1e-9)


def calibrate(system: GlossSystem, task: Task) -> dict[str, float]:
    """Fits the system's `calibration` by likelihood, and returns the development figures.

    The document's weight is fitted on every development set, and the others on the first. That
    is SE7 where there is one, as WordNet's sense order was counted on SemCor.
    """
    sets = [_ScoredSet(system, sentences) for sentences in task.dev.values()]
    system.calibration = _fitted(sets)[0].astype(np.float32)

    answers: dict[str, Sequence[str]] = {}
    for scored in sets:
        answers |= scored.ranking(system.calibration).answers(system.inventory)
    losses = np.concatenate([scored.losses(system.calibration) for scored in sets])
    mean_loss = losses.sum() / max(len(losses), 1)
    return task.dev_scores(answers) | {"loss": float(mean_loss)}


def _fitted(sets: Sequence[_ScoredSet]) -> list[np.ndarray]:
    """The best calibration for each set, given that they share the document's weight."""

    def total_loss(point: np.ndarray) -> float:
        pairs = zip(sets, _calibrations(point), strict=True)
        return sum(scored.losses(calibration).sum() for scored, calibration in pairs)

    best = minimize(
        total_loss,
        _DOCUMENT_START + _SET_START * len(sets),
        method="L-BFGS-B",
        bounds=_DOCUMENT_BOUNDS + _SET_BOUNDS * len(sets),
        options={"eps": _DIFFERENCE_STEP},
    )
    return _calibrations(best.x)


def _calibrations(point: np.ndarray) -> list[np.ndarray]:
    """Each set's `GlossSystem.calibration`, at a point of the search."""
    document_weight = point[0]
    set_weights = point[1:].reshape(-1, 2)
    return [np.array([scale, prior, document_weight]) for scale, prior in set_weights]
