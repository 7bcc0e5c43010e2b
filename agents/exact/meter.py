"""Exact NashConv for a learning curve, as often as the run can afford it."""

import time
from functools import lru_cache

from cardgym.envs.core.game import Game

from ..agent import Agent
from ..registry import agents_of
from ..trees import GameTree, NoTree
from .histories import count_histories
from .listed_tree import tree_of

FREE_SECONDS = 2  # that even the shortest run may spend
USUAL_SHARE, LARGEST_SHARE = 0.08, 0.19  # of the run's time so far: at any point, and at its last
_SECONDS_FOR_A_HISTORY, _SECONDS_FOR_A_COST = 8e-5, 3e-5  # to build a tree and walk it once


@lru_cache(16)
def _first_seconds(game: Game) -> float:
    """About how long the first measurement takes."""
    try:
        own = agents_of(game.id).tree
        if tree := own(game) if own else None:
            return _SECONDS_FOR_A_COST * getattr(tree, "estimated_cost", lambda: tree.cost)()
        return _SECONDS_FOR_A_HISTORY * count_histories(game)
    except NoTree:
        return float("inf")


@lru_cache(1)
def _kept_tree(game: Game) -> GameTree:
    return tree_of(game)


class NashConvMeter:
    def __init__(self, game: Game) -> None:
        self.game, self._spent, self._expected = game, 0.0, _first_seconds(game)

    def measure(self, agent: Agent, run_seconds: float, last: bool) -> float | None:
        """`None` if the game has no tree, or if this would take too much of the run's time."""
        allowed = max(FREE_SECONDS, (LARGEST_SHARE if last else USUAL_SHARE) * run_seconds)
        if self._spent + self._expected * (1 if last else 2) > allowed:  # some is left for the last
            return None
        began = time.monotonic()
        try:
            tree = _kept_tree(self.game)
        except NoTree:  # its estimate was too low
            self._expected = float("inf")
            return None
        built = time.monotonic()
        values, best = tree.values_and_best(agent)
        self._expected, self._spent = time.monotonic() - built, self._spent + time.monotonic() - began
        return max(0.0, sum(best) - sum(values))
