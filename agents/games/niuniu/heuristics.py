"""Niuniu's heuristic."""

import numpy as np

from cardgym.agents.agent import Agent
from cardgym.envs.engine.compiler import Array, RowKernel
from cardgym.envs.games.niuniu.rules import RANK_COUNT, TRIPLES, bull


@RowKernel
def bulls_by_action(i: int, hands: Array, bulls: Array) -> None:
    for triple in range(len(TRIPLES)):
        bulls[i, triple] = bull(hands[i], triple)


class Best(Agent):
    """Always finds a bull if there is one."""

    def choose(self, obs: Array, mask: Array) -> Array:
        cards = 4 * obs[:, self.game.layout["hand"]].reshape(-1, 5, RANK_COUNT).argmax(axis=2)
        bulls = np.empty(mask.shape, np.int64)
        bulls_by_action(len(obs), cards, bulls)
        return np.asarray(((bulls + 1) * mask).argmax(axis=1))
