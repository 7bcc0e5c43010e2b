"""Guandan's features: of the position, and of each legal action.

`feature_layouts` describes each field. Conditions are joined with `&` in place of `and`, which would be a branch.
"""

from cardgym.agents.features import ByAction, Features
from cardgym.envs.games.guandan import combinations as c
from cardgym.envs.games.guandan.observation import AT, KIND_BYTE, LAYOUT, MOVE_BYTES, RANK_BYTE, SEAT_BYTE
from cardgym.envs.games.guandan.picking import count_at
from cardgym.envs.games.guandan.state import HISTORY
from cardgym.envs.jit.bits import count_bits, get_bits, lowest_bit, put_bytes
from cardgym.envs.jit.compiler import Array, RowKernel, kernel
from cardgym.envs.jit.stack import stack_floats, stack_integers

from ..feature_fields import clip, part, put_flags, put_number, put_thermometer, spans_of
from .critic_features import describe_privileged
from .feature_codes import put_chance, put_held, put_price
from .feature_layouts import ACTION, POSITION, PRIVILEGED
from .hands import (
    EVERY_RANK,
    as_ranks,
    at_least,
    by_strength,
    flag,
    height,
    highest_rank,
    is_bomb,
    play_at,
    rank_at,
    read_hand,
    strength,
    total,
    with_wilds,
)
from .odds import HIGHER_SIZE
from .outlook import (
    MOST_ACTIONS,
    PARTNER,
    Outcome,
    Plan,
    Situation,
    fewest_cards,
    fits_an_opponent,
    look_ahead,
    outcome_of,
    plan_in,
    plan_of,
    put_hand_after,
    situation_of,
)
from .planner import score_of
from .prices import MOVE
from .split import BATCH_SIZE, Split, find_splits, put_hand
from .weights import PRICING, WEIGHTS

OF_POSITION, OF_ACTION = map(spans_of, (POSITION, ACTION))
_BELOW_JACK = (1 << (4 * (c.TEN + 1))) - 1
_EIGHT_ONES = 0x0101_0101_0101_0101  # as bytes


@kernel
def as_bytes(counts: int) -> int:
    """Spread the packed 4-bit counts of the eight lowest ranks to one byte each."""
    counts = (counts & 0xFFFF) | ((counts & 0xFFFF_0000) << 16)
    counts = (counts | (counts << 8)) & 0x00FF_00FF_00FF_00FF
    return (counts | (counts << 4)) & (15 * _EIGHT_ONES)


@kernel
def read_history(obs: Array, level: int) -> tuple[int, int, int]:
    """Summarise the recent moves as three integers, each with 16 bits for each seat.

    The first two have a bit for the height of each single and each pair of the other side on which the seat passed.
    The third has the kind of the seat's last play, with all bombs as `BOMB`.
    """
    singles = pairs = last_kinds = top_kind = top_height = top_seat = 0
    for age in range(HISTORY - 1, -1, -1):
        at = AT.history + MOVE_BYTES * age
        seat, kind = obs[at + SEAT_BYTE] & 3, obs[at + KIND_BYTE] & 15
        passed = kind == c.PASSED
        declined = (passed & (seat ^ top_seat) & 1) << (16 * seat + top_height)
        singles |= declined * (top_kind == c.SINGLE)
        pairs |= declined * (top_kind == c.PAIR)
        if not passed:
            top_kind = kind
            top_height = strength(clip(obs[at + RANK_BYTE] - 1, 0, c.BIG), level)
            top_seat = seat
            last_kinds = (last_kinds & ~(15 << (16 * seat))) | (min(kind, c.BOMB) << (16 * seat))
    return singles, pairs, last_kinds


@kernel
def describe_cards(obs: Array, now: Situation, out: Array) -> None:
    field = OF_POSITION
    level = now.prices.level
    unseen = read_hand(obs, AT.unseen, level)
    for number in range(5):
        put_held(out, part(field.hand, number, 5), by_strength(now.hand.counts, level), number + 1)
    for number in range(2):
        put_held(out, part(field.hand_in_rows, number, 2), now.hand.counts, number + 1)
    put_flags(out, field.level, 1 << level)
    put_thermometer(out, part(field.wilds, 0, 2), now.hand.wilds)
    put_thermometer(out, part(field.wilds, 1, 2), unseen.wilds)
    for number in range(4):
        put_held(out, part(field.unseen, number, 4), by_strength(unseen.counts, level), max(1, 2 * number))
    for seat in range(4):
        cards = now.cards_left[seat]
        put_thermometer(out, part(field.sizes, seat, 4), cards if cards < 10 else 8 + cards // 5)


@kernel
def describe_turn(obs: Array, now: Situation, plan: Plan, out: Array) -> None:
    field = OF_POSITION
    put_flags(out, field.top_kind, (1 << now.top.kind) >> 1)
    put_thermometer(out, field.top_height, height(now.top, now.prices.level) if now.top.size else 0)
    put_thermometer(out, field.top_size, now.top.size - 4)
    put_chance(out, field.top_holds, now.top_holds)
    put_flags(out, field.top_seat, get_bits(obs, AT.top_seat + 1))
    put_flags(out, field.passed, get_bits(obs, AT.passed + 1))
    out_first = 0
    for other in range(3):
        out_first |= (obs[AT.places + 1 + other] == 1) << other
    put_flags(out, field.out_first, out_first)
    phase = get_bits(obs, AT.phase) & 3
    to_partner = (phase != 0) & (obs[AT.gives_to + PARTNER] != 0)
    put_flags(out, field.stage, phase | (to_partner << 2) | ((play_at(obs, AT.half_move).size > 0) << 3))
    put_thermometer(out, field.moves, plan.moves - 1)
    put_thermometer(out, field.bombs, plan.bombs)
    put_thermometer(out, field.losers, int(plan.losers + 0.5))
    put_price(out, field.price, plan)
    put_thermometer(out, field.singles, count_bits(plan.sets.singles))
    put_thermometer(out, field.pairs, count_bits(plan.sets.pairs))
    put_thermometer(out, field.triples, count_bits(plan.sets.triples))
    put_thermometer(out, field.rows, plan.split.rows)
    put_thermometer(out, field.flushes, plan.split.flushes)


@kernel
def describe_others(obs: Array, now: Situation, out: Array) -> None:
    field = OF_POSITION
    level = now.prices.level
    singles, pairs, last_kinds = read_history(obs, level)
    for other in range(3):
        put_flags(out, part(field.declined, other, 3), now.declined >> (16 * other + 17))
    for number in range(6):
        heights = (pairs if number & 1 else singles) >> (16 * (1 + (number >> 1)))
        put_thermometer(out, part(field.let_go, number, 6), (17 - lowest_bit(heights | (1 << 15))) // 3)
    for other in range(3):
        put_flags(out, part(field.last_kind, other, 3), (1 << ((last_kinds >> (16 * other + 16)) & 15)) >> 1)
    for other in range(3):
        known = by_strength(read_hand(obs, AT.known + c.CARDS * (other + 1), level).counts, level)
        put_flags(out, part(field.known_high, other, 3), as_ranks(at_least(known, 1)) >> c.ACE)
    for other in range(3):
        played = by_strength(with_wilds(read_hand(obs, AT.played + c.CARDS * (other + 1), level), level), level)
        many = at_least(played, 4)
        up_to_four = (played & 15 * (EVERY_RANK ^ many)) | (4 * many)
        put_bytes(out, field.played[0] + 15 * other, as_bytes(up_to_four))
        put_bytes(out, field.played[0] + 15 * other + 8, as_bytes(up_to_four >> 32))
    for place in range(field.padding[1]):
        out[field.padding[0] + place] = 0


@kernel
def change(before: int, after: int, among: int) -> int:
    """Return how many more ranks are flagged in `after` than in `before`, counting only the ranks in `among`."""
    return count_bits(after & among) - count_bits(before & among)


@kernel
def describe_play(now: Situation, then: Outcome, out: Array) -> None:
    field = OF_ACTION
    play, plan = then.play, then.plan
    high = height(play, now.prices.level) * (play.kind != c.PASSED)
    put_thermometer(out, field.single_height, high * (play.kind == c.SINGLE))
    put_thermometer(out, field.pair_height, high * (play.kind == c.PAIR))
    put_thermometer(out, field.other_height, high * ((play.kind != c.SINGLE) & (play.kind != c.PAIR)))
    put_flags(out, field.kind, 1 << (play.kind - (play.kind >= c.FOUR_JOKERS)))
    put_thermometer(out, field.bomb_size, (play.size - 4) * is_bomb(play.kind))
    put_thermometer(out, field.saved, (then.before.split.price - plan.split.price) * 4 // MOVE + 6)
    put_thermometer(out, field.moves, plan.moves - 1)
    put_thermometer(out, field.losers, int(plan.losers + 0.5) - plan.bombs + 2)
    put_thermometer(out, field.bombs, plan.bombs)
    put_chance(out, field.holds, then.holds)
    put_chance(out, field.regains, then.regains)
    declined = fits = 0
    for other in range(3):
        declined |= ((now.declined >> (16 * other + 16 + play.kind)) & 1) << other
        fits |= ((play.size > 0) & (play.size == now.cards_left[other + 1])) << other
    put_flags(out, field.declined, declined)
    put_flags(out, field.fits, fits)


@kernel
def describe_changes(now: Situation, then: Outcome, out: Array) -> None:
    field = OF_ACTION
    level = now.prices.level
    before, after = then.before, then.plan
    put_number(out, field.moves_change, after.moves - before.moves)
    put_number(out, field.bombs_change, after.bombs - before.bombs)
    put_number(out, field.flushes_change, after.split.flushes - before.split.flushes)
    put_number(out, field.rows_change, after.split.rows - before.split.rows)
    for size in range(3):
        put_number(out, part(field.sets_change, size, 3), change(before.sets[size], after.sets[size], -1))
    low = _BELOW_JACK & ~flag(level)
    for size in range(2):
        put_number(out, part(field.low_change, size, 2), change(before.sets[size], after.sets[size], low))
    put_number(out, field.wilds_spent, now.hand.wilds - then.hand.wilds)
    spent = by_strength(now.hand.counts - then.hand.counts, level)
    for place in range(4):
        put_number(out, part(field.high_spent, place, 4), count_at(spent, 11 + place))


@kernel
def describe_tactics(now: Situation, then: Outcome, out: Array) -> None:
    field = OF_ACTION
    play, plan, sets = then.play, then.plan, then.plan.sets
    level = now.prices.level
    own_height = height(play, level)
    left = with_wilds(then.hand, level)
    is_set = (play.kind >= c.SINGLE) & (play.kind <= c.FULL_HOUSE)
    same_size = sets.singles if play.kind == c.SINGLE else sets.pairs if play.kind == c.PAIR else sets.triples
    strongest = rank_at(highest_rank(at_least(by_strength(left, level), 1) | 1), level)
    plays = play.kind != c.PASSED
    holds = then.holds > 0.7
    few_losers = plan.losers - plan.bombs < 1.5
    put_number(out, field.leaves_one, plays & (count_at(then.hand.counts, play.rank) > 0))
    put_number(out, field.lowest_of_its_kind, is_set & (by_strength(same_size, level) & (flag(own_height) - 1) == 0))
    put_number(out, field.keeps_top_single, (left != 0) & (count_at(now.prices.risks[0], strongest) == 0))
    put_number(out, field.goes_out, plan.moves == 0)
    put_number(out, field.holds_with_one_move, holds & (plan.moves == 1))
    put_number(out, field.holds_with_one_loser, holds & few_losers)
    put_number(out, field.bomb_with_one_loser, is_bomb(play.kind) & few_losers)
    put_number(out, field.lets_rival_out, plays & (not holds) & fits_an_opponent(now, play))
    put_number(out, field.longer_than_a_rival, play.size > fewest_cards(now))
    put_number(out, field.longer_than_both, play.size > now.odds.longest)
    put_number(out, field.two_cards_left, total(left) <= 2)
    put_number(out, field.five_cards_left, total(left) == 5)
    put_number(out, field.low_for_partner, plays & (play.size == now.cards_left[PARTNER]) & (own_height < 7))
    put_number(out, field.just_above, (play.kind == now.top.kind) & (own_height <= height(now.top, level) + 2))


@kernel
def score_in_eighths(score: float) -> int:
    return int(8 * min(max(score, -15.0), 15.0))


@kernel
def describe_position(obs: Array, now: Situation, plan: Plan, out: Array) -> None:
    describe_cards(obs, now, out)
    describe_turn(obs, now, plan, out)
    describe_others(obs, now, out)


@kernel
def describe_action(obs: Array, now: Situation, then: Outcome, out: Array) -> float:
    """Write an action's features, but for those of `put_scores`. Return the planner's score for it."""
    describe_play(now, then, out)
    describe_changes(now, then, out)
    describe_tactics(now, then, out)
    score = score_of(obs, now, then, WEIGHTS)
    out[OF_ACTION.score[0]] = score_in_eighths(score)  # kept here until the best score is known
    return score


@kernel
def put_scores(start: int, stop: int, planned: int, best: float, action_features: Array) -> None:
    """Write the features that compare each of a turn's actions with `planned`, which has the best score."""
    score_at, score_size = OF_ACTION.score
    for legal in range(start, stop):
        out = action_features[legal]
        steps = clip(score_size - (score_in_eighths(best) - out[score_at]) // 2, 0, score_size)
        put_bytes(out, score_at, _EIGHT_ONES >> (4 * (8 - steps)) >> (4 * (8 - steps)))
        put_number(out, OF_ACTION.planned, legal == planned)


@kernel
def describe_hand(i: int, obs: Array, actions: Array, starts: Array, features: Array, action_features: Array) -> None:
    batch = stack_integers(BATCH_SIZE)
    now = situation_of(obs[i], PRICING, stack_floats(HIGHER_SIZE))
    start, stop = starts[i], starts[i + 1]
    planned = start
    best = -1e9
    for first in range(start, max(stop, start + 1), MOST_ACTIONS):
        count = min(stop - first, MOST_ACTIONS)
        before = look_ahead(obs[i], now, actions[first:], count, batch)
        if first == start:
            describe_position(obs[i], now, before, features[i])
        for number in range(count):
            then = outcome_of(obs[i], now, before, actions[first + number], batch, number)
            score = describe_action(obs[i], now, then, action_features[first + number])
            if score > best:
                planned = first + number
                best = score
    put_scores(start, stop, planned, best, action_features)


@kernel
def describe_one_position(i: int, obs: Array, features: Array, notes: Array) -> None:
    batch = stack_integers(BATCH_SIZE)
    now = situation_of(obs[i], PRICING, stack_floats(HIGHER_SIZE))
    put_hand(batch, 0, now.hand)
    find_splits(batch, 1, now.prices)
    plan = plan_in(batch, 0, now.prices)
    describe_position(obs[i], now, plan, features[i])
    notes[i, 0], notes[i, 1], notes[i, 2], notes[i, 3] = plan.split


@RowKernel
def describe_one_action(
    k: int, obs: Array, actions: Array, rows: Array, notes: Array, action_features: Array, scores: Array
) -> None:
    i = rows[k]
    batch = stack_integers(BATCH_SIZE)
    now = situation_of(obs[i], PRICING, stack_floats(HIGHER_SIZE))
    before = plan_of(Split(notes[i, 0], notes[i, 1], notes[i, 2], notes[i, 3]), now.prices)
    put_hand_after(obs[i], now, actions[k], batch, 0)
    find_splits(batch, 1, now.prices)
    then = outcome_of(obs[i], now, before, actions[k], batch, 0)
    scores[k] = describe_action(obs[i], now, then, action_features[k])


@RowKernel
def compare_actions(i: int, starts: Array, scores: Array, action_features: Array) -> None:
    planned = starts[i]
    best = -1e9
    for legal in range(starts[i], starts[i + 1]):
        if scores[legal] > best:
            planned = legal
            best = scores[legal]
    put_scores(starts[i], starts[i + 1], planned, best, action_features)


BY_ACTION = ByAction(
    RowKernel(describe_hand), RowKernel(describe_one_position), len(Split._fields), describe_one_action, compare_actions
)
FEATURES = Features(
    "guandan-1",
    POSITION,
    ACTION,
    BY_ACTION.same_as,
    privileged_layout=PRIVILEGED,
    describe_privileged=describe_privileged,
    obs_size=LAYOUT.size,
    overwrites=True,
    by_action=BY_ACTION,
)
