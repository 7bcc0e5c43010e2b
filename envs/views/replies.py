"""A caller's action and a compiled agent's replies at one table, in one compiled call."""

from functools import cache

import numpy as np

from ..engine.compiler import Array, RowKernel
from ..engine.drivers import SKIP, WITHIN_HAND, drivers
from ..engine.state import OVER, Kernels
from ..table import Table
from .players import Rule

_MOST_ACTIONS = 64  # in one call; a longer run of replies takes another
_CALLER, _COUNT, _PLAYED = range(3)  # places in the array that goes back and forth


@cache
def _replying(kernels: Kernels, rule: RowKernel, converts: bool) -> RowKernel:
    step, choose = drivers(kernels).step.row, rule.row

    def reply(
        i: int, states: Array, octets: Array, rules: Array, obs: Array, mask: Array, to_act: Array, key: int,
        action: Array, paid: Array, done: Array, turns: Array, seen: Array, *constants: Array | int,
    ) -> None:  # fmt: skip
        count = 0
        while True:
            if action[i] != SKIP:
                step(i, states, octets, rules, obs, mask, to_act, key, action, paid, done, WITHIN_HAND, False)
                turns[_PLAYED + count] = action[i]
                count += 1
            if to_act[i] == OVER or to_act[i] == turns[_CALLER] or _PLAYED + count == len(turns):
                break
            if converts:
                for place in range(obs.shape[1]):
                    seen[i, place] = obs[i, place]
            choose(i, seen, mask, action, *constants)
        turns[_COUNT] = count

    return RowKernel(reply, f"{kernels.apply.__module__}.{rule.name}")


class Replies:
    """Plays every seat of a table but the caller's by one rule."""

    def __init__(self, table: Table, rule: Rule) -> None:
        probe, turns = table._probe, np.zeros(_PLAYED + _MOST_ACTIONS, np.int64)
        seen: Array = probe.obs.astype(rule.dtype, copy=False)
        kernel = _replying(table.game.kernels, rule.kernel, seen is not probe.obs)
        self._run = kernel.bind(*probe._table, probe._input, probe.paid, probe.done, turns, seen, *rule.constants)
        # Memoryviews take a fraction of the time that arrays take for a single number.
        self._table, self._turns, self._action, self._to_act = table, turns.data, probe.input, probe.turn

    def play(self, caller: int, action: int = SKIP) -> None:
        """Play the caller's legal action, if any, and then the others' until it is to act or the episode is over."""
        table, turns = self._table, self._turns
        turns[_CALLER] = caller
        while action != SKIP or (table._seat != caller and table._seat != OVER):
            self._action[0], action = action, SKIP
            self._run()
            table._actions += turns[_PLAYED : _PLAYED + turns[_COUNT]].tolist()
            table._seat = self._to_act[0]
            if table._seat == OVER:
                table._end_hand()
