"""For counting over every hand of five cards."""

from functools import cache
from itertools import chain, combinations

import numpy as np


@cache
def fours():
    return np.fromiter(chain.from_iterable(combinations(range(54), 4)), np.int8).reshape(-1, 4)


def by_bull(none, odd, even, five, niuniu):
    return [none, odd, even, odd, even, five, even, odd, even, odd, niuniu]


BULLS = {
    52: by_bull(872_128, 171_304, 168_096, 177_424, 191_808),
    54: by_bull(1_041_648, 209_912, 205_648, 217_332, 241_290),
}
