"""The inputs of DouZero's networks (Zha et al., 2021, tables 4 and 5), computed from batches of our observations."""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from cardgym.envs.games.doudizhu import combinations as c
from cardgym.envs.games.doudizhu.observation import LAYOUT
from cardgym.envs.games.doudizhu.state import HISTORY, KICKER_BYTES, KIND_BYTE, LENGTH_BYTE, RANK_BYTE
from cardgym.envs.jit.compiler import Array

LANDLORD, AFTER_LANDLORD, BEFORE_LANDLORD = range(3)
CARD_FLAGS = 54
MOVES_A_ROUND = 3
_RANKS = np.arange(15)
_MOVE_BYTES = 8


class WholeMoves(NamedTuple):
    """For each legal whole move: its row of the batch, its next action, and its number of cards of each rank."""

    rows: Array
    actions: Array
    cards: Array


def _counts(obs: Array, field: str) -> Array:
    """Return the number of cards of each rank in a field, with the shape `(rows, sets of cards, 15)`."""
    return np.asarray(obs[:, LAYOUT[field]].reshape(len(obs), -1, 4, 15).sum(axis=2))


def _counts_of_moves(moves: Array) -> Array:
    """Return the number of cards of each rank in moves. The last axis of `moves` has a move's eight numbers."""
    kind = moves[..., KIND_BYTE, None].clip(0, c.PASSED)
    lowest = moves[..., RANK_BYTE, None] - 1
    length = moves[..., LENGTH_BYTE, None]
    in_body = (lowest <= _RANKS) & (lowest + length > _RANKS)
    kickers = (moves[..., KICKER_BYTES:, None] == _RANKS + 1).sum(axis=-2)
    return np.asarray(in_body * c.COPIES[kind] + kickers * c.KICKER_COPIES[kind])


def _hand_as_the_move_began(obs: Array) -> Array:
    return np.asarray(_counts(obs, "hand")[:, 0] + _counts_of_moves(obs[:, LAYOUT["half_move"]]))


def card_flags(counts: Array) -> Array:
    """Encode cards as DouZero does: a thermometer of 4 for each rank up to the 2, then a flag for each joker."""
    suited = counts[..., : c.SMALL, None] > np.arange(4)
    return np.concatenate([suited.reshape(*counts.shape[:-1], 52), counts[..., c.SMALL :] > 0], axis=-1)


def _one_hot(values: Array, size: int) -> Array:
    return np.asarray(values[:, None] == np.arange(size))


def network_inputs(obs: Array, role: int) -> tuple[Array, Array]:
    """Return the inputs for turns of one role: the last five rounds, oldest first, and the other state features."""
    history = card_flags(_counts_of_moves(obs[:, LAYOUT["history"]].reshape(-1, HISTORY, _MOVE_BYTES)))
    hands = card_flags(_hand_as_the_move_began(obs)), card_flags(_counts(obs, "unseen")[:, 0])
    to_beat = card_flags(_counts_of_moves(obs[:, LAYOUT["top_move"]]))
    played = card_flags(_counts(obs, "played"))
    cards_left = obs[:, LAYOUT["cards_left"]]
    # Seats count from the observer. A peasant's inputs list the landlord first; the landlord's, the previous seat.
    others = (1, 2) if role == BEFORE_LANDLORD else (2, 1)
    played_by = [played[:, other] for other in others]
    if role == LANDLORD:
        moves = [to_beat, *played_by]
        most_cards = (17, 17)
    else:
        last_moves = [history[:, 2 - other] for other in others]
        moves = [*played_by, to_beat, *last_moves]
        most_cards = (20, 17)
    sizes = [_one_hot(cards_left[:, other] - 1, most) for other, most in zip(others, most_cards, strict=True)]
    bombs = _one_hot(obs[:, LAYOUT["bombs"]][:, 0], 15)
    rounds = history[:, ::-1].reshape(len(obs), -1, MOVES_A_ROUND * CARD_FLAGS)
    return rounds, np.concatenate([*hands, *moves, *sizes, bombs], axis=1)


@cache
def _moves_with(body: int) -> tuple[Array, Array]:
    """Return every possible move with this body, as two arrays: the 8-number encodings, and the card counts by rank."""
    kind, length, rank = c.BODIES[body]
    moves = []
    allowed = np.zeros(1, bool)
    for kickers in combinations_with_replacement(range(15), int(c.KICKERS[kind]) * length):
        c.check_kickers(1, np.array([body, *(c.FIRST_KICKER + kicker for kicker in kickers)], np.int64), allowed)
        if allowed[0]:
            move = [kind, rank + 1, length, *(kicker + 1 for kicker in kickers)]
            moves.append(move + [0] * (_MOVE_BYTES - len(move)))
    return np.array(moves), _counts_of_moves(np.array(moves))


def whole_moves(obs: Array, mask: Array) -> WholeMoves:
    """Return each row's legal whole moves. In the middle of a move, return those that complete it."""
    hands = _hand_as_the_move_began(obs)
    half_moves = obs[:, LAYOUT["half_move"]]
    begun = half_moves[:, KIND_BYTE] != c.NO_MOVE
    bodies = mask[:, : c.FIRST_KICKER] != 0
    same_kind = (half_moves[begun, KIND_BYTE, None] == c.KIND) & (half_moves[begun, LENGTH_BYTE, None] == c.LENGTH)
    bodies[begun] = same_kind & (half_moves[begun, RANK_BYTE, None] - 1 == c.RANK)
    found = [WholeMoves(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 15), int))]
    for body in np.flatnonzero(bodies.any(axis=0)).tolist():
        rows = np.flatnonzero(bodies[:, body])
        moves, counts = _moves_with(body)
        named = half_moves[rows, None]
        fits = (counts <= hands[rows, None]).all(axis=2) & ((named == 0) | (named == moves)).all(axis=2)
        at, move = np.nonzero(fits)
        rows = rows[at]
        next_byte = np.count_nonzero(half_moves[rows], axis=1).clip(KICKER_BYTES, _MOVE_BYTES - 1)
        actions = np.where(begun[rows], c.FIRST_KICKER + moves[move, next_byte] - 1, body)
        legal = mask[rows, actions] != 0
        found.append(WholeMoves(rows[legal], actions[legal], counts[move[legal]]))
    return WholeMoves(*(np.concatenate(column) for column in zip(*found, strict=True)))
