"""Agents at tables: what the Gymnasium views and evaluation share."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from ..batch import TableBatch
from ..engine.compiler import Array
from ..engine.game import OVER, Game
from ..errors import check_choice, check_float, check_int

if TYPE_CHECKING:
    from cardgym.agents import Agent

LEARNER = -1  # in a seating: the caller plays this seat


def observation_space(game: Game) -> spaces.Box:
    return spaces.Box(np.zeros_like(game.layout.high), game.layout.high, dtype=np.float32)


def play_turns(batch: TableBatch, agents: Sequence["Agent"], seating: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Let `agents[seating[table, seat]]` play until every table is over or waits for a `LEARNER`.

    Yields each step's tables (as flags), actions and payoffs.
    """
    tables, actions = np.arange(batch.size), np.zeros(batch.size, np.int64)
    while True:
        player = np.where(batch.to_act == OVER, LEARNER, seating[tables, batch.to_act])
        where = player != LEARNER
        if not where.any():
            return
        for number, agent in enumerate(agents):
            if len(rows := np.flatnonzero(player == number)):
                actions[rows] = agent.choose(batch.obs[rows], batch.mask[rows])
        yield where, actions, batch.step(actions, where=where, redeal=False)[0]


class Opponents:
    """The arguments that place one learner among opponents, checked."""

    def __init__(
        self, game: Game, opponents: Any, seat: int | None, illegal_action: str, illegal_reward: float | None
    ) -> None:
        from cardgym.agents.loader import load_opponents  # the one import against the grain: names need the agents

        self.seat = None if seat is None else check_int("seat", seat, 0, game.players - 1)
        self.illegal_action = check_choice("illegal_action", illegal_action, ["substitute", "raise", "terminate"])
        self.illegal_reward = (
            game.lowest_payoff if illegal_reward is None else check_float("illegal_reward", illegal_reward)
        )
        self.opponents = load_opponents(opponents, game)  # in turn order after the learner
        self.distinct = list(dict.fromkeys(self.opponents))
        self._warned = False

    def seed(self, random: np.random.Generator) -> None:
        for agent in self.distinct:
            agent.seed(int(random.integers(2**63)))

    def substitute(self, mask: Array, random: np.random.Generator) -> Array:
        """A random legal action for each row."""
        if not self._warned:
            self._warned = True
            warnings.warn(
                "an illegal action was replaced by a random legal one (said once). Choose from info['action_mask'], "
                "or pass illegal_action='raise'.",
                stacklevel=3,
            )
        return np.asarray(np.argmax(mask * (1 + random.random(mask.shape)), axis=-1))
