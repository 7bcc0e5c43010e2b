"""Playouts in which the searching seat's rivals draw their actions from a network's probabilities.

If they always played its likeliest action, a search would steer for that one network's blind spots, which no real
opponent shares.
"""

import math

import numpy as np

from cardgym.envs.core.chance import draw
from cardgym.envs.jit.compiler import Array, RowKernel

_LEAST_WEIGHT = 0.02  # beside the likeliest action's: a plain blunder is never imagined


@RowKernel
def choose_loosely(
    i: int, turns: Array, starts: Array, actions: Array, scores: Array, loose: Array, keys: Array, step: int,
    out: Array,
) -> None:  # fmt: skip
    """World `i` is at the turn `turns[i]` of a list of scored actions. Its key and the step decide the draw."""
    first, stop = starts[turns[i]], starts[turns[i] + 1]
    chosen = first
    for legal in range(first + 1, stop):
        chosen = legal if scores[legal] > scores[chosen] else chosen
    best, total = scores[chosen], 0.0
    for legal in range(first, stop if loose[i] else first):
        log_weight = scores[legal] - best
        if log_weight > math.log(_LEAST_WEIGHT):
            weight = math.exp(log_weight)
            total += weight
            if draw(draw(keys[i], step), legal - first) / 2.0**63 * total < weight:
                chosen = legal
    out[i] = actions[chosen]


def joined_lists(parts: list[tuple[Array, Array, Array]]) -> tuple[Array, Array, Array]:
    """Several lists of `starts`, `actions` and `scores` as one."""
    if len(parts) == 1:
        return parts[0]
    starts, actions, scores = zip(*parts, strict=True)
    counts = np.concatenate([[0], *map(np.diff, starts)])
    return counts.cumsum(), np.concatenate(actions), np.concatenate(scores)
