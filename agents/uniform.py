"""The random player of every game."""

import numpy as np

from cardgym.envs.engine.bits import count_legal, nth_legal
from cardgym.envs.engine.chance import below, draw, seed_key
from cardgym.envs.engine.compiler import Array, RowKernel
from cardgym.envs.errors import InputError

from .agent import NO_LEGAL_ACTION, Agent


@RowKernel
def choose_uniformly(i: int, mask: Array, key: int, call: int, actions: Array) -> None:
    actions[i] = nth_legal(mask[i], below(draw(key, call), i, count_legal(mask[i])))


class Random(Agent):
    """Uniform over the legal actions."""

    def seed(self, seed: int | None) -> None:
        self._key, self._calls = seed_key(seed, "random"), 0

    def choose(self, obs: Array, mask: Array) -> Array:
        actions = np.empty(len(mask), np.int64)
        self._calls += 1
        choose_uniformly.loop(0, len(mask), mask, self._key, self._calls, actions)
        if len(actions) > 1 and actions.min() < 0:
            raise InputError(NO_LEGAL_ACTION)
        return actions

    def distribution(self, obs: Array, mask: Array) -> Array:
        mask = super()._checked_mask(mask)
        return np.asarray(mask / np.count_nonzero(mask, axis=1, keepdims=True))

    def _checked_mask(self, mask: Array) -> Array:
        """Another pass over a batch of masks would cost as much as the choice, which finds an empty one anyway."""
        return super()._checked_mask(mask) if len(mask) == 1 else mask
