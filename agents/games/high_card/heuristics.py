"""HighCard's heuristics."""

from math import comb

import numpy as np

from cardgym.agents.agent import Agent
from cardgym.envs.engine.compiler import Array
from cardgym.envs.games.high_card import HighCard
from cardgym.envs.games.high_card.rules import ALL_IN, CALL, FIRST_BET, FOLD, MAX_PLAYERS

# By live rivals and the number of lower cards: the chance that all the rivals hold one of those.
_BEST = np.array([[comb(lower, rivals) / comb(51, rivals) for lower in range(52)] for rivals in range(MAX_PLAYERS)])


class Caller(Agent):
    """Calls, or goes all-in where it cannot."""

    def choose(self, obs: Array, mask: Array) -> Array:
        return np.where(mask[:, CALL], CALL, np.where(mask[:, ALL_IN], ALL_IN, FOLD))


class Tight(Agent):
    """Plays by its exact chance of holding the best live card.

    It never folds its best quarter of the cards. With others it stays in if it is the favourite and nobody has bet
    or gone all-in. From a chance of 0.75 it makes the hand's first bet, the smallest; from 0.9 it always bets, the
    largest.
    """

    game: HighCard

    def choose(self, obs: Array, mask: Array) -> Array:
        layout = self.game.layout
        lower = np.count_nonzero(obs[:, layout["card"]], axis=1) - 1
        chance = _BEST[np.count_nonzero(obs[:, layout["live"]][:, 1:], axis=1), lower]
        stakes_at_start = sum(size <= self.game.ante for size in self.game.bet_sizes)
        quiet = (obs[:, layout["stake_level"]].sum(axis=1) == stakes_at_start) & (obs[:, layout["cap"]][:, 0] == 0)
        preference = np.zeros(mask.shape)
        preference[:, FOLD] = 1
        stays = (lower >= 39) | (quiet & (chance >= 0.5))
        preference[:, ALL_IN], preference[:, CALL] = 2 * stays, 3 * stays
        rising = np.arange(len(self.game.bet_sizes))
        preference[quiet & (chance >= 0.75), FIRST_BET : self.game.first_compare] = 100 - rising
        preference[chance >= 0.9, FIRST_BET : self.game.first_compare] = 100 + rising
        return np.asarray((preference * mask).argmax(axis=1))
