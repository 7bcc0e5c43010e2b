"""NiuniuBanker's heuristics."""

from functools import cache
from itertools import chain, combinations

import numpy as np

from cardgym.agents.agent import Agent
from cardgym.envs.engine.compiler import Array, RowKernel
from cardgym.envs.games.niuniu_banker import NiuniuBanker
from cardgym.envs.games.niuniu_banker.rules import FACTORS, KINDS, MOVES, kind_of


class Cautious(Agent):
    """Passes, and bets 1."""

    def choose(self, obs: Array, mask: Array) -> Array:
        return np.asarray(mask.argmax(axis=1))


@RowKernel
def _count_hands(i: int, fours: Array, special_hands: bool, counts: Array) -> None:
    """Count, by kind and highest card, the hands whose lowest four cards are `fours[i]`. One thread only."""
    for fifth in range(fours[i, 3] + 1, 52):
        counts[kind_of(fours[i], fifth, special_hands), fifth] += 1


@cache
def _gains(special_hands: bool) -> Array:
    """By highest card and kind: what a hand wins on average, for a stake of 1, from a hand out of a full deck."""
    fours = np.fromiter(chain.from_iterable(combinations(range(51), 4)), np.int8).reshape(-1, 4)
    counts = np.zeros((KINDS, 52), np.int64)
    _count_hands(len(fours), fours, special_hands, counts)
    chances = counts.ravel() / counts.sum()  # from the weakest hand to the strongest
    factors = np.repeat(FACTORS, 52)
    wins = factors * (chances.cumsum() - chances)
    losses = (chances * factors).sum() - (chances * factors).cumsum()
    return np.asarray((wins - losses).reshape(KINDS, 52).T)


class Odds(Agent):
    """Bids and bets by its edge: what its four cards win for a stake of 1, over every fifth card and rival hand.

    With an edge it bids 3, and bets 5; without, it passes and bets 1. A banker that bid has shown good cards, so
    against one it wants a larger edge.
    """

    game: NiuniuBanker
    EDGE_TO_BID = 0.1
    EDGE_AGAINST_A_BID = 0.55

    def choose(self, obs: Array, mask: Array) -> Array:
        layout = self.game.layout
        highest = 4 * obs[:, layout["hand"]][:, -13:].argmax(axis=1) + obs[:, layout["suits"]][:, -4:].argmax(axis=1)
        # The fifth card may be higher still. That decides only between equal bulls, and is left out.
        edge = (obs[:, layout["outlook"]] * _gains(self.game.special_hands)[highest]).sum(axis=1)
        bold = edge > np.where(obs[:, layout["banker_bid"]][:, 0], 0, self.EDGE_AGAINST_A_BID)
        bid = np.where(edge > self.EDGE_TO_BID, MOVES.index("bid 3"), MOVES.index("pass"))
        return np.where(mask[:, 0], bid, np.where(bold, MOVES.index("bet 5"), MOVES.index("bet 1")))
