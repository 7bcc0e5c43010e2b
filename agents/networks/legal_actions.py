"""A batch's legal actions as one list, and choosing among them by their scores."""

import math

import numpy as np

from cardgym.envs.jit.bits import lowest_bit, mask_word
from cardgym.envs.jit.compiler import Array, RowKernel


def listed_actions(mask: Array) -> tuple[Array, Array]:
    """`starts` and `actions`: row `i` allows `actions[starts[i] : starts[i + 1]]`."""
    starts, actions = np.zeros(len(mask) + 1, np.int64), np.empty(np.count_nonzero(mask), np.int64)
    _list_in_order(len(mask), mask, starts, actions)
    return starts, actions


@RowKernel
def _list_in_order(i: int, mask: Array, starts: Array, actions: Array) -> None:
    """Each row begins where the one before it ended, so this takes one thread."""
    legal = starts[i]
    for at in range(0, mask.shape[1], 64):
        word = mask_word(mask[i], at)
        while word:
            actions[legal] = at + lowest_bit(word)
            word &= word - 1
            legal += 1
    starts[i + 1] = legal


@RowKernel
def best_places(i: int, starts: Array, scores: Array, places: Array) -> None:
    best = starts[i]
    for legal in range(starts[i] + 1, starts[i + 1]):
        best = legal if scores[legal] > scores[best] else best
    places[i] = best


@RowKernel
def sampled_places(i: int, starts: Array, scores: Array, draws: Array, places: Array, logs: Array) -> None:
    """A place in the list, from the softmax of the scores, and the log of its chance. The scores are overwritten."""
    largest, total = scores[starts[i]], np.float32(0)
    for legal in range(starts[i], starts[i + 1]):
        largest = max(largest, scores[legal])
    for legal in range(starts[i], starts[i + 1]):
        scores[legal] = math.exp(scores[legal] - largest)
        total += scores[legal]
    chosen, left = starts[i], draws[i] * total
    for legal in range(starts[i], starts[i + 1]):
        chosen = legal if left >= 0 and scores[legal] > 0 else chosen
        left -= scores[legal]
    places[i], logs[i] = chosen, math.log(scores[chosen] / total)


@RowKernel
def chances_of(i: int, starts: Array, actions: Array, scores: Array, chosen: Array, out: Array) -> None:
    """The softmax of the scores, at the row's chosen action."""
    own, total = scores[starts[i]], 0.0
    for legal in range(starts[i], starts[i + 1]):
        own = scores[legal] if actions[legal] == chosen[i] else own
    for legal in range(starts[i], starts[i + 1]):
        total += math.exp(min(scores[legal] - own, np.float32(80)))
    out[i] = 1 / total
