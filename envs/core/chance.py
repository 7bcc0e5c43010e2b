"""Counter-based randomness: every draw follows from a key and a count, so no order of play or of threads matters.

Records store a key, so what a key deals must never change.
"""

import hashlib
import secrets
from typing import Any

import numpy as np

from ..cards import NO_CARD
from ..errors import check_int
from ..jit.compiler import Array, kernel

_GOLDEN, _FIRST, _SECOND = (np.uint64(n) for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def seed_key(seed: int | None, *purpose: object) -> int:
    """The key of a seed, or a fresh one for `None`. Each `purpose` gets draws that have nothing in common."""
    if seed is None:
        return secrets.randbits(63)
    text = "/".join([hex(check_int("seed", seed, 0)), *map(str, purpose)])
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little") >> 1


def random_actions(mask: Array, random: np.random.Generator) -> Array:
    """A uniform choice among the legal actions of each mask."""
    return np.asarray((mask * (1 + random.random(mask.shape))).argmax(axis=-1))


@kernel
def draw(key: int, count: int) -> Any:
    """63 random bits: the mixing function of SplitMix64. The result also serves as a key."""
    bits = np.uint64(key) + np.uint64(count + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))


@kernel
def mix(code: int, number: int) -> int:
    """A hash of an earlier hash, or of 0, and one more whole number of any width."""
    return int(draw(draw(code, number & 0xFFFF_FFFF), number >> 32))


@kernel
def below(key: int, count: int, limit: int) -> int:
    """A draw from 0 to `limit - 1`, for a limit under 65,536. Its bias is under `limit / 2**47`."""
    return ((draw(key, count) >> 16) * limit) >> 47


@kernel
def shuffle(state: Any, rules: Any) -> None:
    """Put a uniform choice of the game's cards on top of the deck, in a uniform order (Fisher-Yates)."""
    key = draw(state.key, state.hand_number)
    deck, cards, dealt = state.deck, rules.deck_size, rules.cards_dealt
    for place in range(len(deck)):
        deck[place] = rules.deck[place]
    for place in range(dealt):
        other = place + below(key, place, cards - place)
        deck[place], deck[other] = deck[other], deck[place]
    for place in range(dealt, len(deck)):
        deck[place] = NO_CARD


@kernel
def lot(state: Any, limit: int) -> int:
    """This hand's one draw by lot, from 0 to `limit - 1`. Asking again gives the same."""
    if state.key < 0:  # no seed's key: whoever lists the game's chance has named the outcome, and is told the limit
        state.episodes = limit
        return min(-1 - state.key, limit - 1)
    return below(draw(state.key, state.hand_number), len(state.deck), limit)  # the lower counts shuffle the deck
