"""Bootstrap intervals and paired tests.

`values` has an item, or a line of numbers, for each unit that is resampled. A `statistic` maps
their means, [..., numbers], to a figure [...]. By default the figure is the mean itself.
"""

from collections.abc import Callable

import numpy as np

RESAMPLES = 10_000

type Statistic = Callable[[np.ndarray], np.ndarray]


def _mean(means: np.ndarray) -> np.ndarray:
    return means[..., 0]


def _resampled_means(values: np.ndarray) -> np.ndarray:
    """[RESAMPLES, numbers]. Few lines are distinct, so a resample is one draw of their counts."""
    lines, counts = np.unique(values.reshape(len(values), -1), axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), RESAMPLES)
    return draws @ lines / len(values)


def interval(values: np.ndarray, statistic: Statistic = _mean) -> tuple[float, float]:
    """The 95% percentile interval."""
    low, high = np.percentile(statistic(_resampled_means(values)), [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(ours: np.ndarray, theirs: np.ndarray, statistic: Statistic = _mean) -> float:
    """Two-sided: how often a resampled difference is as far from the observed one as 0 is."""
    if statistic is _mean:  # then only the differences matter, and fewer of those are distinct
        both, difference = (ours - theirs)[:, None], _mean
    else:
        both = np.column_stack([ours, theirs])

        def difference(means: np.ndarray) -> np.ndarray:
            our_means, their_means = np.split(means, 2, axis=-1)
            return statistic(our_means) - statistic(their_means)

    observed = difference(both.mean(axis=0))
    strays = np.abs(difference(_resampled_means(both)) - observed)
    return float(np.sum(strays >= abs(observed) - 1e-12) + 1) / (RESAMPLES + 1)
