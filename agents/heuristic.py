"""The built-in heuristics: fixed rules on the observation's fields, most of them compiled."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from cardgym.envs.engine.bits import nth_legal
from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.compiler import Array, RowKernel, kernel

from .agent import Agent


class Heuristic(Agent):
    """Makes no random choice. Whatever the numbers in an observation, it plays an action that the mask allows."""

    reads_raw_observations = True

    @property
    def uses_chance(self) -> bool:
        return False

    def seed(self, seed: int | None) -> None:
        seed_key(seed)  # a wrong seed is refused here as it is by every agent


class CompiledHeuristic(Heuristic):
    """Its `rule` is a kernel `(i, obs, mask, actions, *constants)`, which serves a batch and a single table alike."""

    rule: ClassVar[RowKernel]
    dtype: ClassVar[type] = np.float32  # the rule is compiled for only one kind of observation

    def constants(self) -> tuple[Array | int, ...]:
        return ()

    def choose(self, obs: Array, mask: Array) -> Array:
        actions = np.zeros(len(mask), np.int64)
        with np.errstate(invalid="ignore"):
            obs = np.require(obs, self.dtype, ["C", "W"])
        self.rule(len(mask), obs, np.require(mask, np.int8, ["C", "W"]), actions, *self.constants())
        return actions

    def bind(self, obs: Array, mask: Array) -> Callable[[], int]:
        seen, actions = obs.astype(self.dtype, copy=False), np.zeros(1, np.int64)
        run = self.rule.bind(seen, mask, actions, *self.constants())
        chosen = actions.data  # reading a memoryview takes a fraction of the time

        def choose() -> int:
            if seen is not obs:
                seen[:] = obs
            run()
            return chosen[0]

        return choose


@kernel
def if_legal(mask: Array, action: int) -> int:
    """The action, or the first legal one if the mask is not one that goes with the observation."""
    return action if mask[action] else nth_legal(mask, 0)


@kernel
def count_set(obs: Array, start: int, size: int) -> int:
    """How many numbers of a field are not 0."""
    count = 0
    for at in range(start, start + size):
        count += obs[at] != 0
    return count


@kernel
def place_of_one(obs: Array, start: int, size: int) -> int:
    """What a one-hot field stands for: always a place within the field."""
    best = 0
    for place in range(1, size):
        if obs[start + place] > obs[start + best]:
            best = place
    return best
