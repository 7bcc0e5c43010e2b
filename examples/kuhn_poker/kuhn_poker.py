"""Kuhn poker, as a plugin: importing this module registers `KuhnPoker-v0`."""

import numpy as np

from cardgym.agents import register_agents
from cardgym.envs import register
from cardgym.envs.kit import (
    OVER,
    RANKS,
    Array,
    Field,
    Game,
    Kernels,
    Layout,
    Rules,
    State,
    kernel,
    rank_of,
    state_dtype,
)

PASS, BET = 0, 1
JACK = RANKS.index("J")
STATE = state_dtype(turns=np.int8, moves=(np.int8, 3), bets=(np.int8, 2))
LAYOUT = Layout(
    Field("card", 3, "own card, one-hot: jack, queen, king"),
    Field("moves", (3, 2), "each move so far, one-hot: pass, bet"),
    Field("seat", 2, "own seat number"),
)


@kernel
def legal(state: State, rules: Rules, mask: Array) -> None:
    mask[PASS] = mask[BET] = 1


@kernel
def apply(state: State, rules: Rules, action: int) -> None:
    """The hand ends when a bet is answered, or when both seats have passed."""
    seat, other = state.to_act, 1 - state.to_act
    state.moves[state.turns] = action
    state.turns += 1
    if action == BET:
        state.bets[seat] = 1
    both_passed = state.turns == 2 and action == PASS
    state.to_act = OVER if state.bets[other] or both_passed else other


@kernel
def payoffs(state: State, rules: Rules, out: Array) -> None:
    """A bet that is not matched wins; otherwise the higher card does. The loser pays its ante and its bet."""
    if state.bets[0] != state.bets[1]:
        winner = 0 if state.bets[0] else 1
    else:
        winner = 0 if rank_of(state.deck[0]) > rank_of(state.deck[1]) else 1
    loser = 1 - winner
    out[winner] += 1 + state.bets[loser]
    out[loser] -= 1 + state.bets[loser]


@kernel
def observe(state: State, rules: Rules, seat: int, obs: Array) -> None:
    obs[rules.at_card + rank_of(state.deck[seat]) - JACK] = 1
    for turn in range(state.turns):
        obs[rules.at_moves + 2 * turn + state.moves[turn]] = 1
    obs[rules.at_seat + seat] = 1


class KuhnPoker(Game):
    """The smallest poker: three cards, two seats and one bet.

    Each seat pays an ante of 1 and gets one of the jack, queen and king. In turn they pass or bet 1. After a bet, the
    other seat bets too or passes and loses. If both pass or both bet, the higher card wins the pot.
    """

    id = "KuhnPoker-v0"
    players = 2
    deck = "JS QS KS"
    hand_size = 1
    state_dtype = STATE
    layout = LAYOUT
    action_names = ("pass", "bet")
    kernels = Kernels(legal=legal, apply=apply, payoffs=payoffs, observe=observe)
    bluffing = True

    def seen(self, state: State, seat: int) -> list[int]:
        return self.dealt(state.deck, seat)


def honest(obs: Array, mask: Array) -> int:
    """Bets with the king, and with nothing else."""
    return BET if obs[LAYOUT["card"]][-1] else PASS


register(KuhnPoker)
register_agents("KuhnPoker-v0", heuristics={"honest": honest}, defaults={"equilibrium": {"steps": 5_000_000}})
