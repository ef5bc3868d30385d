"""The paper's codes, by its own recursion."""

import numpy as np


def plain_codes(left, right, alphas, order, window, width):
    """Section 2's recursion, run toward the target from each side."""
    window = window or len(left) + len(right) + 1
    codes = []
    for alpha in alphas:
        for side in (left[-window:], right[:window][::-1]):
            z = [np.zeros(width)] * order
            for e in side:
                z.append(alpha * z[-1] + e)
            codes += z[::-1][:order]
    return np.concatenate(codes)
