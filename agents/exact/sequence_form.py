"""Exact values on the tree of any small game.

It is held in sequence form. A *sequence* is a legal action in an information set, with all the seat's earlier actions.
A *realization plan* has, for each sequence, the chance that its seat plays all of it. A sequence's *counterfactual
value* is what it earns, weighted by the chance of the deal and of the others' play.
"""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cardgym.envs.core.game import Game
from cardgym.envs.jit.compiler import Array

from ..agent import Agent
from .information_sets import InformationSet, InformationSets

_ASKED_AT_ONCE = 4096


class Level(NamedTuple):
    """The information sets in which a seat has taken the same number of actions."""

    sets: list[InformationSet]
    sequences: Array  # those of its first set, then of the second, and so on
    starts: Array  # where each set begins in `sequences`
    owner: Array  # for each sequence, its set
    before: Array  # for each set, the sequence that leads to it

    @classmethod
    def of(cls, sets: list[InformationSet]) -> "Level":
        widths = [np.count_nonzero(each.mask) for each in sets]
        starts, owner = np.cumsum([0, *widths[:-1]]), np.repeat(np.arange(len(sets)), widths)
        sequences = (np.array([each.first for each in sets]) - starts)[owner] + np.arange(len(owner))
        return cls(sets, sequences, starts, owner, np.array([each.before for each in sets]))


class SequenceForm:
    """A game's tree, with `levels` for each seat from its first turn on."""

    def __init__(self, game: Game) -> None:
        found = InformationSets(game)
        self.game, self.sets, self.sequences = game, found.sets, found.sequences
        self._last, self._payoffs = np.array(list(found.endings)).T, np.array(list(found.endings.values())).T
        self.endings = len(found.endings)
        self.levels: list[list[Level]] = [[] for _ in range(game.players)]
        in_order = sorted(found.sets, key=lambda each: (each.seat, each.depth))
        for (seat, _), sets in groupby(in_order, lambda each: (each.seat, each.depth)):
            self.levels[seat].append(Level.of(list(sets)))

    def follow(self, strategy: Array, seat: int, realization: Array) -> None:
        """Set a seat's part of the realization plan to that of a strategy."""
        for level in self.levels[seat]:
            realization[level.sequences] = realization[level.before][level.owner] * strategy[level.sequences]

    def realization_of(self, agent: Agent, progress: Callable[[float], None] | None = None) -> Array:
        """The agent's realization plan in every seat. It is not asked about turns that its own play never leads to."""
        strategy, realization, done = np.zeros(self.sequences), np.ones(self.sequences), 0
        for seat, levels in enumerate(self.levels):
            for level in levels:
                reached = [each for each in level.sets if realization[each.before] > 0]
                for start in range(0, len(reached), _ASKED_AT_ONCE):
                    some = reached[start : start + _ASKED_AT_ONCE]
                    obs, mask = np.array([each.obs for each in some]), np.array([each.mask for each in some])
                    chances = agent.distribution_in_tree(obs, mask, (each.example for each in some))
                    strategy[Level.of(some).sequences] = chances[mask != 0]
                self.follow(strategy, seat, realization)
                if progress:
                    progress((done := done + len(level.sets)) / len(self.sets))
        return realization

    def cf_values(self, realization: Array, seat: int) -> Array:
        """What each of a seat's sequences earns in the episodes that end before its next turn."""
        others = np.delete(self._last, seat, axis=0)
        return np.bincount(self._last[seat], realization[others].prod(axis=0) * self._payoffs[seat], self.sequences)

    def values_and_best(self, realization: Array) -> tuple[list[float], list[float]]:
        """Each seat's expected payoff under a realization plan, and that of its best response."""
        values, best = [], []
        for seat, levels in enumerate(self.levels):
            cf_values = self.cf_values(realization, seat)
            values.append(float(realization @ cf_values))
            for level in reversed(levels):
                np.add.at(cf_values, level.before, np.maximum.reduceat(cf_values[level.sequences], level.starts))
            best.append(float(cf_values[seat]))
        return values, best
