"""Timing that is fair to everything in one comparison."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
Work = Callable[[], int]  # does a little, and says how many units that was
ROUNDS = 5


def rates(works: Mapping[Name, Work], seconds: float) -> dict[Name, float]:
    """Units a second for each work: the median of rounds taken in turn, so that a busy spell hits all alike."""
    found: dict[Name, list[float]] = {name: [] for name in works}
    for work in works.values():
        work()  # compiles, and fills the caches
    for _ in range(ROUNDS):
        for name, work in works.items():
            began, units = time.perf_counter(), 0
            while (spent := time.perf_counter() - began) < seconds / ROUNDS:
                units += work()
            found[name].append(units / spent)
    return {name: statistics.median(values) for name, values in found.items()}
