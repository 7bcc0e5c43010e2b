"""95% intervals, with the deal as the unit."""

import math

from cardgym.envs.engine.compiler import Array

Interval = tuple[float, float]
Z = 1.959964


def mean_interval(values: Array) -> Interval | None:
    if len(values) < 2:
        return None
    margin = Z * float(values.std(ddof=1)) / math.sqrt(len(values))
    return float(values.mean()) - margin, float(values.mean()) + margin


def rate_interval(values: Array) -> Interval | None:
    return mean_interval(values)
