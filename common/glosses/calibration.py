"""Fits the weights that turn a gloss head's scores into probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from common.corpora.task import Task
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Ranking


def calibrate(system: GlossSystem, task: Task) -> dict[str, float]:
    """Fits the system's `calibration` by likelihood, and returns the development figures.

    The document's weight is fitted on every development set, and the others on the first. That
    is SE7 where there is one, as WordNet's sense order was counted on SemCor.
    """
    scored = [*map(system.scores, task.dev.values())]
    golds = [own.gold(system.inventory)[:, : scores.shape[1]] for own, scores in scored]

    def losses(part: int, calibration: np.ndarray) -> np.ndarray:
        right = system.probabilities(*scored[part], calibration) * golds[part]
        return -np.log(right.sum(axis=1, dtype=np.float64)[golds[part].any(axis=1)] + 1e-9)

    def total(x: np.ndarray) -> float:
        pairs = enumerate(x[1:].reshape(-1, 2))
        return sum(losses(part, np.append(pair, x[0])).sum() for part, pair in pairs)

    start, bounds = [0, *[0.8, 0.4] * len(scored)], [(0, 5), *[(0.05, 5), (0, 3)] * len(scored)]
    best = minimize(total, start, method="L-BFGS-B", bounds=bounds, options={"eps": 1e-3}).x
    system.calibration = best[[1, 2, 0]].astype(np.float32)

    answers: dict[str, Sequence[str]] = {}
    for instances, scores in scored:
        ranking = Ranking(instances, system.probabilities(instances, scores, system.calibration))
        answers |= ranking.answers(system.inventory)
    each = np.concatenate([losses(part, system.calibration) for part in range(len(scored))])
    return task.dev_scores(answers) | {"loss": float(each.sum() / max(len(each), 1))}
