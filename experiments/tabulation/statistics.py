"""Bootstrap intervals and paired tests over test instances."""

import numpy as np

RESAMPLES = 10_000


def _resampled_means(values: np.ndarray) -> np.ndarray:
    """There are few distinct values, so a resample is one multinomial draw of their counts."""
    levels, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), RESAMPLES)
    return draws @ levels / len(values)


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval of the mean."""
    low, high = np.percentile(_resampled_means(values), [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Two-sided: how often a resampled difference is as far from the observed one as 0 is."""
    differences = ours - theirs
    strays = np.abs(_resampled_means(differences) - differences.mean())
    return float(np.sum(strays >= abs(differences.mean()) - 1e-12) + 1) / (RESAMPLES + 1)
