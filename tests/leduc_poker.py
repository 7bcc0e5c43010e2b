"""Leduc poker, written from docs/tutorial-game.md as a user would. Importing this registers `LeducPoker-v0`."""

import numpy as np

from cardgym.envs import register
from cardgym.envs.kit import OVER, RANKS, Field, Game, Kernels, Layout, kernel, rank_of, state_dtype

FOLD, CALL, RAISE = 0, 1, 2
JACK = RANKS.index("J")
BOARD = 2  # its place in the deck
STATE = state_dtype(
    stage=np.int8, raises=np.int8, turns=(np.int8, 2), moves=(np.int8, (2, 4)), paid=(np.int8, 2), folded=(np.int8, 2)
)
LAYOUT = Layout(
    Field("card", 3, "own rank, one-hot"),
    Field("board", 3, "the board's rank once it is turned up, one-hot"),
    Field("moves", (2, 4, 3), "each round's moves so far, one-hot: fold, call, raise"),
    Field("seat", 2, "own seat number"),
)


@kernel
def deal(state, rules):
    state.paid[0] = state.paid[1] = 1


@kernel
def legal(state, rules, mask):
    mask[FOLD] = state.paid[0] != state.paid[1]
    mask[CALL] = 1
    mask[RAISE] = state.raises < 2


@kernel
def apply(state, rules, action):
    seat, other = state.to_act, 1 - state.to_act
    state.moves[state.stage, state.turns[state.stage]] = action
    state.turns[state.stage] += 1
    state.to_act = other
    if action == FOLD:
        state.folded[seat] = 1
        state.to_act = OVER
    elif action == RAISE:
        state.paid[seat] = state.paid[other] + (2 if state.stage == 0 else 4)
        state.raises += 1
    else:
        state.paid[seat] = state.paid[other]
        if state.turns[state.stage] > 1:
            state.to_act = 0 if state.stage == 0 else OVER
            state.stage, state.raises = 1, 0


@kernel
def strength(state, seat):
    if state.folded[seat]:
        return -1
    rank = rank_of(state.deck[seat])
    return 100 if rank == rank_of(state.deck[BOARD]) else rank


@kernel
def payoffs(state, rules, out):
    for seat in range(2):
        if strength(state, seat) < strength(state, 1 - seat):
            out[seat] -= state.paid[seat]
            out[1 - seat] += state.paid[seat]


@kernel
def observe(state, rules, seat, obs):
    obs[rules.at_card + rank_of(state.deck[seat]) - JACK] = 1
    if state.stage == 1:
        obs[rules.at_board + rank_of(state.deck[BOARD]) - JACK] = 1
    for betting in range(2):
        for turn in range(state.turns[betting]):
            obs[rules.at_moves + 12 * betting + 3 * turn + state.moves[betting, turn]] = 1
    obs[rules.at_seat + seat] = 1


class LeducPoker(Game):
    """Two seats, six cards and two rounds of betting.

    Each seat pays an ante of 1 and gets one card. A round allows two raises, of 2 in the first and 4 in the second.
    Between the rounds a card is turned up. A pair with it wins, and otherwise the higher card does.
    """

    id = "LeducPoker-v0"
    players = 2
    deck = "JS JH QS QH KS KH"
    hand_size = 1
    board = 1
    state_dtype = STATE
    layout = LAYOUT
    action_names = ("fold", "call", "raise")
    kernels = Kernels(deal=deal, legal=legal, apply=apply, payoffs=payoffs, observe=observe)
    bluffing = True

    def seen(self, state, seat):
        return self.dealt(state.deck, seat) + (self.dealt_board(state.deck) if state.stage == 1 else [])


register(LeducPoker)
