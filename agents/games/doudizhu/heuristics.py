"""Dou Dizhu's heuristics. Each scores the legal actions, and plays the best."""

from typing import ClassVar

import numpy as np

from cardgym.agents.kinds.heuristic import CompiledHeuristic
from cardgym.envs.games.doudizhu import combinations as c
from cardgym.envs.games.doudizhu.observation import AT
from cardgym.envs.jit.bits import count_legal, lowest_bit, mask_word, nth_legal
from cardgym.envs.jit.compiler import Array, RowKernel, kernel
from cardgym.envs.runner.players import CompiledPolicy

from .plan import (
    HIGH_RANKS,
    count_bombs,
    count_losers,
    count_of,
    exactly,
    has,
    move_size,
    outcome,
    partner_of,
    read_body,
    read_cards,
    rival_sizes,
    split,
    ways_to_beat,
    within_reach,
)

_NEVER, _WINS = -100_000, 100_000
_TEN, _KING = 7, 10


@kernel
def is_bomb(action: int) -> bool:
    return c.FIRST_BOMB <= action <= c.ROCKET_ACTION


@kernel
def extreme_score(action: int, direction: int) -> int:
    """Return an action's score for `smallest` and `largest`.

    Plays are ordered by their lowest rank, in `direction`, and then by size. Bombs come after them, and a pass is last.
    """
    if action == c.PASS:
        return _NEVER
    if action >= c.FIRST_KICKER:
        return direction * action if action >= c.FIRST_BID else -action
    return direction * 32 * c.RANK[action] + move_size(action) - 2048 * is_bomb(action)


@kernel
def wanted_bid(hand: int) -> int:
    """Return a bid from 0 to 3. High cards and bombs raise it, and each move that the hand needs lowers it."""
    controls = 2 * count_of(hand, 1 << c.TWO) + 3 * has(hand, c.SMALL) + 4 * has(hand, c.BIG)
    worth = controls + count_of(hand, 1 << c.ACE) + 4 * count_bombs(hand) - 2 * split(hand)[0]
    # Against planners, a landlord at these thresholds wins about 50%, 58% and 65% of its hands.
    return (worth >= -6) + (worth >= -3) + (worth >= -1)


@kernel
def planner_score(obs: Array, hand: int, moves_now: int, action: int) -> int:
    """Return the planner's score for an action. A pass scores 0."""
    if action >= c.FIRST_BID:
        return 1 if action - c.FIRST_BID + 1 == wanted_bid(hand) else _NEVER
    if action == c.PASS:
        return 0
    after, moves, rest = outcome(obs, hand, action)
    if not after:
        return _WINS
    bombs_broken = count_bombs(hand) - count_bombs(after) - is_bomb(action)
    if action >= c.FIRST_KICKER:
        rank = action - c.FIRST_KICKER
        return -100 * moves - 400 * bombs_broken - 150 * has(HIGH_RANKS, rank) - 5 * rank
    fewest, most = rival_sizes(obs)
    unseen = within_reach(read_cards(obs, AT.unseen, 15), most)
    holds = is_bomb(action) or ways_to_beat(action, unseen, most) == 0
    if holds and (moves == 1 or count_losers(rest, unseen) + (rest != after) <= 1):
        return _WINS // 2 - 100 * moves - 400 * bombs_broken - 200 * is_bomb(action) - c.RANK[action]
    rank = c.RANK[action]
    size = move_size(action)
    partner = partner_of(obs)
    score = 100 * (moves_now - moves) - 300 * bombs_broken
    lets_rival_out = size == fewest and size <= 2 and not holds
    if read_body(obs, AT.top_move) == c.PASS:
        if partner == 1 and obs[AT.cards_left + 1] == 1 and size == 1:
            return _WINS // 4 - rank
        if lets_rival_out:
            return score - 400 + 10 * rank
        return score - 10 * rank + 3 * size - 600 * is_bomb(action) - 40 * (rank >= c.ACE and size > 2)
    top_rank = c.RANK[read_body(obs, AT.top_move)]
    if partner and obs[AT.top_seat + partner]:
        if partner == 2 and lets_rival_out and top_rank < c.TWO and not is_bomb(action):
            return 1 + rank  # the landlord plays next, and must not go out on a low card
        return score - 50 - rank if size <= 2 and rank <= _KING and top_rank < _TEN else _NEVER
    if is_bomb(action):
        return 20 - rank if fewest <= 4 or moves <= 2 else _NEVER
    if lets_rival_out:
        return 300 + 10 * rank
    too_early = not has(exactly(hand, 1), rank) and moves > 4 and fewest > 8 and rank >= c.TWO and size > 1
    return score + (250 if fewest <= 4 else 70) - 4 * rank - 150 * too_early


@RowKernel
def choose_best(i: int, obs: Array, mask: Array, actions: Array, direction: int) -> None:
    """Choose the action that `planner` (direction 0), `smallest` (-1) or `largest` (+1) scores highest."""
    if count_legal(mask[i]) == 1:
        actions[i] = nth_legal(mask[i], 0)
        return
    hand = read_cards(obs[i], AT.hand, 15)
    moves_now = 0 if direction else split(hand)[0]
    best = 2 * _NEVER
    for at in range(0, c.ACTIONS, 64):
        word = mask_word(mask[i], at)
        while word:
            action = at + lowest_bit(word)
            score = extreme_score(action, direction) if direction else planner_score(obs[i], hand, moves_now, action)
            if score > best:
                best = score
                actions[i] = action
            word &= word - 1


class Planner(CompiledHeuristic):
    """Splits its hand into the fewest moves, and bids by that plan. It seldom beats its partner, and saves bombs."""

    direction: ClassVar[int] = 0

    def compiled_policy(self) -> CompiledPolicy:
        return CompiledPolicy(choose_best, (self.direction,), np.int8)


class Smallest(Planner):
    """Makes the lowest bid, and the play whose lowest rank is lowest."""

    direction = -1


class Largest(Planner):
    """Makes the highest bid, and the play whose lowest rank is highest."""

    direction = 1
