"""Worlds that favour some hidden cards, drawn by Metropolis sampling, in a game with the kernel `exchange`.

A world's chance is proportional to `exp(tilt @ hidden)`, where `hidden` is what the kernel `reveal` gives the seat.
"""

import math
from collections import Counter
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from ..batch import TableBatch
from ..cards import NAMES
from ..core.chance import below, draw, seed_key
from ..core.drivers import drivers
from ..core.state import Kernels, Rules, State
from ..jit.bits import clear
from ..jit.compiler import Array, RowKernel, kernel
from .info_state import HIDDEN, InfoState
from .position import Position
from .worlds import actions_from, exchanged_worlds, with_chosen_cards

_CHAINS = 8
_SWAPS_FOR_A_CARD = 2  # that are proposed between one world and the next
_BURN_IN = 4  # worlds that each chain throws away, since it starts from a uniform deal
_UNITS = 256  # a tilt is rounded to whole numbers, which add faster


def tilted_history(position: Position, n: int, seed: int, tilt: Array, dtype: DTypeLike) -> tuple[TableBatch, Array]:
    """Like `Position.history`. `tilt` has been through `rounded_tilt`."""
    info_state, game, key = position._info_state, position.game, seed_key(seed, "tilted")
    random = np.random.default_rng(key)
    dealt = np.tile(np.frombuffer(with_chosen_cards(info_state, info_state.start), np.int8), (n, 1))
    states = dealt.view(game.state_dtype)[:, 0]
    states["key"], states["episodes"] = random.integers(2**63, size=n), 1
    states["deck"] = _tilted_decks(info_state, n, tilt, random)
    drivers(game.kernels).exchange(n, states, game.packed_rules, np.empty(n, bool))
    return TableBatch._of_states(game, dealt, key, dtype), actions_from(info_state, dealt)


def rounded_tilt(tilt: Array) -> Array:
    """The nearest tilt that the chains follow exactly."""
    return np.asarray(np.round(tilt * _UNITS).clip(-(2**15) + 1, 2**15 - 1) / _UNITS, np.float32)


def _tilted_decks(info_state: InfoState, n: int, tilt: Array, random: np.random.Generator) -> Array:
    """Each card of the pool has a *slot*: first the deck's hidden places, and then the cards that nobody is dealt."""
    game, places, pool = info_state.game, np.flatnonzero(info_state.deck == HIDDEN), Counter(info_state.pool)
    states = exchanged_worlds(info_state, info_state.now, _CHAINS, random).view(game.state_dtype)[:, 0]
    dealt = states["deck"][:, places].tolist()
    cards = np.array([[*some, *(pool - Counter(some)).elements()] for some in dealt], np.int8)
    piles, allowed = np.full(cards.shape[1], -1), np.ones((cards.shape[1], len(NAMES)), bool)
    piles[: len(places)] = game.players + places  # a swap within a pile would change nothing
    for seat in range(game.players):
        own = np.flatnonzero(np.isin(places, game.places(seat)))
        allowed[own[:, None], np.fromiter(info_state.ruled_out.get(seat, ()), int)] = False
        if game.sorted_hands:
            piles[own] = seat
    decks = np.empty((_CHAINS, math.ceil(n / _CHAINS), len(info_state.deck)), np.int8)
    tilting = (tilt * _UNITS).astype(np.int16), np.empty((_CHAINS, game.hidden_size), np.int8)
    slots = cards, places, piles, allowed
    _chains(game.kernels)(_CHAINS, states, game.packed_rules, *slots, *tilting, int(random.integers(2**63)), decks)
    return decks.swapaxes(0, 1).reshape(-1, decks.shape[2])[:n]


@kernel
def _swap(deck: Array, cards: Array, places: Array, one: int, other: int) -> None:
    cards[one], cards[other] = cards[other], cards[one]
    for slot in (one, other):
        if slot < len(places):
            deck[places[slot]] = cards[slot]


@cache
def _chains(kernels: Kernels) -> RowKernel:
    exchange, possible, reveal = cast(Any, kernels.exchange), kernels.possible, kernels.reveal

    @kernel
    def score(state: State, rules: Rules, tilt: Array, hidden: Array) -> float:
        """The log of the chance of the state's deck, up to a constant."""
        exchange(state, rules)
        if not possible(state, rules):
            return -math.inf
        clear(hidden)
        reveal(state, rules, state.to_act, hidden)
        total = np.int32(0)
        for at in range(len(hidden)):
            total = np.int32(total + tilt[at] * hidden[at])
        return float(total / _UNITS)

    def run_chain(
        i: int, states: Array, rules: Array, cards: Array, places: Array, piles: Array, allowed: Array, tilt: Array,
        hidden: Array, key: int, decks: Array,
    ) -> None:  # fmt: skip
        state, own, slots, own_key, count = states[i], cards[i], len(piles), draw(key, i), 0
        now = score(state, rules[0], tilt, hidden[i])
        for world in range(-_BURN_IN, decks.shape[1]):
            for _ in range(_SWAPS_FOR_A_CARD * len(places)):
                count += 3
                one, other = below(own_key, count, len(places)), below(own_key, count + 1, slots)
                if piles[one] != piles[other] and allowed[one, own[other]] and allowed[other, own[one]]:
                    _swap(state.deck, own, places, one, other)
                    proposed = score(state, rules[0], tilt, hidden[i])
                    if proposed >= now or draw(own_key, count + 2) / 2.0**63 < math.exp(proposed - now):
                        now = proposed
                    else:
                        _swap(state.deck, own, places, one, other)
            for place in range(decks.shape[2]):
                decks[i, max(world, 0), place] = state.deck[place]

    return RowKernel(run_chain, kernels.apply.__module__)
