"""Arithmetic on sizes and indices, each trick named once."""

from collections.abc import Iterator

import numpy as np


def ceil_div(dividend: int, divisor: int) -> int:
    """Divides, and rounds up.

    >>> ceil_div(7, 3), ceil_div(6, 3)
    (3, 2)
    """
    return (dividend + divisor - 1) // divisor


def next_power_of_two(count: int) -> int:
    """The least one that is at least `count`.

    >>> [next_power_of_two(count) for count in (0, 1, 4, 5)]
    [1, 1, 4, 8]
    """
    return 1 << max(count - 1, 0).bit_length()


def group_starts(keys: np.ndarray) -> np.ndarray:
    """For each item, the index at which its run of equal keys starts.

    >>> group_starts(np.array([5, 5, 2, 7, 7, 7])).tolist()
    [0, 0, 2, 3, 3, 3]
    """
    is_start = np.ones(len(keys), bool)
    is_start[1:] = keys[1:] != keys[:-1]
    return np.maximum.accumulate(np.where(is_start, np.arange(len(keys)), 0))


def groups_of(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key in ascending order, with the indices at which it stands.

    >>> [(key, indices.tolist()) for key, indices in groups_of(np.array([7, 2, 7]))]
    [(2, [1]), (7, [0, 2])]
    """
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def joined_ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lays ranges end to end. Returns, for each value, the number of its range, and the value.

    >>> [part.tolist() for part in joined_ranges(np.array([3, 9, 5]), np.array([5, 9, 6]))]
    [[0, 0, 2], [3, 4, 5]]
    """
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    shifts = stops - lengths.cumsum()  # from a place in the joined array to its value
    return owners, np.arange(len(owners)) + shifts[owners]
