"""A mean across seeds and its 95% interval: Student's t, with the run as the unit."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

MAX_SEEDS = 100


@cache
def student(freedom: int) -> float:
    """The 97.5% point of Student's t. Seeds are too few for the usual approximations, so its density is integrated.

    With `t = sqrt(freedom) * tan(angle)`, the angle's density goes as `cos(angle) ** (freedom - 1)`.
    """
    edges = np.linspace(0, math.pi / 2, 20_001)
    below = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * below[-1], below, edges[1:]))


def mean_across(
    values: Sequence[float], low: float = -math.inf, high: float = math.inf
) -> tuple[float, tuple[float, float] | None]:
    """The mean of a value for each seed, and its interval, within these bounds. One seed has none."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, None
    margin = student(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, (max(low, mean - margin), min(high, mean + margin))
