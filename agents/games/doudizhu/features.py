"""Dou Dizhu's features: of the position, of each legal action, and of the hidden hands for the critic.

`feature_layouts` describes each field.
"""

from cardgym.agents.features import ByAction, Features
from cardgym.envs.games.doudizhu import combinations as c
from cardgym.envs.games.doudizhu.combinations import row
from cardgym.envs.games.doudizhu.observation import AT, LAYOUT
from cardgym.envs.games.doudizhu.state import HISTORY, KIND_BYTE, RANK_BYTE
from cardgym.envs.jit.bits import count_bits, get_bits, highest_bit
from cardgym.envs.jit.compiler import Array, RowKernel, kernel, whole
from cardgym.envs.kit import held, without

from ..feature_fields import Span, clip, part, put_flags, put_number, put_thermometer, spans_of
from .feature_layouts import ACTION, HAND_SUMMARY, POSITION, PRIVILEGED
from .plan import (
    HIGH_RANKS,
    LOW_RANKS,
    count_bombs,
    count_losers,
    count_of,
    exactly,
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

OF_POSITION, OF_ACTION, OF_HAND, OF_PRIVILEGED = map(spans_of, (POSITION, ACTION, HAND_SUMMARY, PRIVILEGED))
_SUMMARY_SIZE = HAND_SUMMARY.size
_IN_THE_AUCTION = 3  # the critic's role during the auction; 0 to 2 are the roles in the play


@kernel
def put_cards(out: Array, field: Span, cards: int) -> None:
    put_flags(out, (field[0], 15), cards)
    for copies in range(2, 5):
        put_flags(out, (field[0] + 15 + 13 * (copies - 2), 13), held(cards, copies))


@kernel
def put_counts(out: Array, field: Span, obs: Array, source: int) -> None:
    for rank in range(15):
        at = source + rank
        out[field[0] + rank] = clip(obs[at] + obs[at + 15] + obs[at + 30] + obs[at + 45], 0, 4)


@kernel
def let_go(obs: Array, offset: int, kind: int) -> int:
    """Return the lowest rank of an opponent's solo or pair (`kind`) that a seat recently passed on, or 15 if none."""
    lowest = 15
    partner = partner_of(obs)
    for age in range(2 - offset, HISTORY - 2, 3):
        at = AT.history + 8 * age
        if obs[at + KIND_BYTE] == c.PASSED:
            back = 2 if obs[at + 8 + KIND_BYTE] == c.PASSED else 1
            player = (offset + 3 - back) % 3
            rivals = player == 0 if partner == 0 else (offset != partner or player != 0)
            if rivals and obs[at + 8 * back + KIND_BYTE] == kind:
                lowest = min(lowest, obs[at + 8 * back + RANK_BYTE] - 1)
    return lowest


@kernel
def describe_position(obs: Array, hand: int, unseen: int, moves: int, rest: int, losers: int, out: Array) -> None:
    field = OF_POSITION
    partner = partner_of(obs)
    role = get_bits(obs, AT.role) & 7
    put_cards(out, field.hand, hand)
    put_cards(out, field.unseen, unseen)
    bottom = read_cards(obs, AT.bottom, 15) if partner else 0
    landlord_played = read_cards(obs, AT.played + 60 * ((3 - partner) % 3), 15)
    for copies in range(1, 4):
        bottom = without(bottom, held(landlord_played, copies), 1)
    put_flags(out, field.bottom, bottom)
    for offset in range(3):
        cards = obs[AT.cards_left + offset]
        put_thermometer(out, part(field.sizes, offset, 3), cards - 1 if cards < 7 else 4 + cards // 3)
    put_flags(out, field.role, role)
    put_flags(out, field.top_kind, get_bits(obs, AT.top_kind))
    put_flags(out, field.top_rank, get_bits(obs, AT.top_rank))
    put_flags(out, field.top_seat, get_bits(obs, AT.top_seat) >> 1)
    put_flags(out, field.bids, get_bits(obs, AT.bids))
    put_flags(out, field.seat, 0 if role else get_bits(obs, AT.seat))
    put_thermometer(out, field.kickers_left, obs[AT.kickers_left])
    put_thermometer(out, field.bombs_played, obs[AT.bombs])
    for offset in range(3):
        put_thermometer(out, part(field.plays, offset, 3), obs[AT.plays + offset])
    put_thermometer(out, field.moves, moves - 1)
    put_thermometer(out, field.losers, losers)
    put_thermometer(out, field.solos, count_bits(exactly(rest, 1)))
    put_thermometer(out, field.unseen_bombs, count_bombs(unseen))
    for other in range(2):
        for kind in range(c.SOLO, c.PAIR + 1):
            level = (16 - let_go(obs, other + 1, kind)) // 3
            put_thermometer(out, part(field.let_go, 2 * other + kind - c.SOLO, 4), level)
    for other in range(2):
        put_counts(out, part(field.played, other, 2), obs, AT.played + 60 * (other + 1))
    put_number(out, field.padding, 0)


@kernel
def kind_flags(action: int) -> int:
    """Return the value of the action feature `kind`, as bits."""
    if action >= c.FIRST_KICKER:
        return 1 << (11 + max(action - c.FIRST_BID + 1, 0))
    kind = c.KIND[action]
    if c.KICKERS[kind]:
        shape = 9 if c.COPIES[kind] == 4 else 6 if c.LENGTH[action] > 1 else 2
        return (1 << shape) | (1 << (6 + c.KICKER_COPIES[kind]))
    return 1 << (10 if kind == c.PASSED else kind - 1 - (kind >= c.ROCKET))


@kernel
def change_in_sets(before: int, after: int, copies: int, ranks: int) -> int:
    """Return the change in how many of these ranks have exactly `copies` cards."""
    return count_bits(exactly(after, copies) & ranks) - count_bits(exactly(before, copies) & ranks)


@kernel
def describe_action(
    obs: Array,
    hand: int,
    threats: int,
    now: tuple[int, int, int],
    others: tuple[int, int, int],
    action: int,
    out: Array,
) -> None:
    """Write one action's features.

    `now` has the hand's moves, loose cards and losers. `others` has the sizes of the opponents' smallest and largest
    hand, and of the partner's.
    """
    moves_now, rest_now, losers_now = now
    fewest, most, partners = others
    after, moves, rest = (hand, moves_now, rest_now) if action == c.PASS else outcome(obs, hand, action)
    losers = count_losers(rest, threats)
    is_body = c.PASS < action < c.FIRST_KICKER
    body = action if is_body else c.PASS
    kind = c.KIND[body]
    size = move_size(body)
    rank = action - c.FIRST_KICKER if c.FIRST_KICKER <= action < c.FIRST_BID else whole(c.RANK[body])
    ranks = row(rank, c.LENGTH[body] if action < c.FIRST_KICKER else action < c.FIRST_BID)
    ways = ways_to_beat(body, threats, most) if is_body else 0
    holds = is_body & (ways == 0)
    loose = exactly(rest_now, max(whole(c.COPIES[kind]), 1))
    own_higher = (c.row_starts(held(rest, c.COPIES[kind]), c.LENGTH[body]) & (-2 << rank)) if is_body else 0
    regains = own_higher != 0 and ways_to_beat(body - rank + highest_bit(own_higher), threats, most) == 0
    field = OF_ACTION

    put_thermometer(out, field.solo_rank, rank * (kind == c.SOLO))
    put_thermometer(out, field.pair_rank, rank * (kind == c.PAIR))
    put_thermometer(out, field.other_rank, rank * (kind > c.PAIR))
    put_flags(out, field.kind, kind_flags(action))
    put_thermometer(out, field.moves, moves)
    put_thermometer(out, field.losers, losers)
    put_thermometer(out, field.ways_to_beat, (ways > 0) + (ways > 1) + (ways > 3))
    put_number(out, field.size, size // 4)
    put_number(out, field.moves_change, moves - moves_now)
    put_number(out, field.saves_a_move, moves < moves_now)
    put_number(out, field.losers_change, losers - losers_now)
    for copies in range(1, 4):
        put_number(out, part(field.sets_change, copies - 1, 3), change_in_sets(rest_now, rest, copies, c.ALL_RANKS))
    put_number(out, field.low_solos_change, change_in_sets(rest_now, rest, 1, LOW_RANKS))
    put_number(out, field.leaves_one, (held(after, 1) & ranks) != 0)
    put_number(out, field.low_pairs_change, change_in_sets(rest_now, rest, 2, LOW_RANKS))
    put_number(out, field.leaves_two, (held(after, 2) & ranks) != 0)
    put_number(out, field.bombs_change, count_bombs(after) - count_bombs(hand))
    put_number(out, field.high_cards_spent, count_of(hand ^ after, HIGH_RANKS))
    put_number(out, field.aces_spent, count_of(hand ^ after, 1 << c.ACE))
    put_number(out, field.keeps_high_card, (after & HIGH_RANKS) != 0)
    put_number(out, field.keeps_top_card, highest_bit(held(after, 1)) >= highest_bit(held(threats, 1)))
    put_number(out, field.spends_lowest, (hand & -hand & ~after) != 0)
    put_number(out, field.chains_change, (rest != after) - (rest_now != hand))
    put_number(out, field.holds, holds)
    put_number(out, field.holds_with_one_loser, holds & (losers <= 1))
    put_number(out, field.holds_with_one_move, holds & (moves <= 1))
    put_number(out, field.has_higher, own_higher != 0)
    put_number(out, field.regains, regains)
    put_number(out, field.regains_with_one_loser, regains & (losers <= 1))
    put_number(out, field.lets_rival_out, is_body & (size == fewest) & (not holds))
    put_number(out, field.longer_than_rivals, is_body & (size > most))
    put_number(out, field.lets_partner_out, is_body & (size == partners))
    put_number(out, field.lowest_of_its_kind, is_body & ((loose & row(0, rank)) == 0))
    put_number(out, field.breaks_nothing, is_body & ((loose & ranks) == ranks))
    put_number(out, field.one_card_left, count_bits(after) == 1)
    put_number(out, field.two_cards_left, count_bits(after) == 2)


@kernel
def read_turn(obs: Array) -> tuple[int, int, int, tuple[int, int, int]]:
    """Return the hand, the unseen cards, those of them that are threats, and `others` for `describe_action`."""
    hand, unseen = read_cards(obs, AT.hand, 15), read_cards(obs, AT.unseen, 15)
    fewest, most = rival_sizes(obs)
    partner = partner_of(obs)
    others = (fewest, most, whole(obs[AT.cards_left + partner]) if partner else -1)
    return hand, unseen, within_reach(unseen, most), others


@kernel
def describe_turn(obs: Array, hand: int, unseen: int, threats: int, out: Array) -> tuple[int, int, int]:
    """Write the position's features, and return `now` for `describe_action`."""
    moves, rest = split(hand)
    losers = count_losers(rest, threats)
    describe_position(obs, hand, unseen, moves, rest, losers, out)
    return moves, rest, losers


@RowKernel
def describe(i: int, obs: Array, actions: Array, starts: Array, inputs: Array, per_action: Array) -> None:
    hand, unseen, threats, others = read_turn(obs[i])
    now = describe_turn(obs[i], hand, unseen, threats, inputs[i])
    for legal in range(starts[i], starts[i + 1]):
        describe_action(obs[i], hand, threats, now, others, actions[legal], per_action[legal])


@RowKernel
def describe_one_position(i: int, obs: Array, inputs: Array, notes: Array) -> None:
    hand, unseen, threats, _ = read_turn(obs[i])
    notes[i, 0], notes[i, 1], notes[i, 2] = describe_turn(obs[i], hand, unseen, threats, inputs[i])


@RowKernel
def describe_one_action(
    k: int, obs: Array, actions: Array, rows: Array, notes: Array, per_action: Array, scores: Array
) -> None:
    i = rows[k]
    hand, _, threats, others = read_turn(obs[i])
    describe_action(obs[i], hand, threats, (notes[i, 0], notes[i, 1], notes[i, 2]), others, actions[k], per_action[k])


@RowKernel
def describe_privileged(i: int, obs: Array, hidden: Array, privileged_obs: Array, roles: Array) -> None:
    partner = partner_of(obs[i])
    top = read_body(obs[i], AT.top_move)
    hands = (read_cards(obs[i], AT.hand, 15), read_cards(hidden[i], 0, 16), read_cards(hidden[i], 64, 16))
    landlord = (3 - partner) % 3
    put_cards(privileged_obs[i], OF_PRIVILEGED.next_hand, hands[1])
    put_cards(privileged_obs[i], OF_PRIVILEGED.last_hand, hands[2])
    for offset in range(3):
        hand = hands[offset]
        out = privileged_obs[i, OF_PRIVILEGED.summaries[0] + _SUMMARY_SIZE * offset :]
        rivals = (hands[(offset + 1) % 3] | hands[(offset + 2) % 3]) if offset == landlord else hands[landlord]
        moves, rest = split(hand)
        put_thermometer(out, OF_HAND.moves, moves - 1)
        put_thermometer(out, OF_HAND.losers, count_losers(rest, rivals))
        put_thermometer(out, OF_HAND.bombs, count_bombs(hand))
        put_number(out, OF_HAND.beats_top, top != c.PASS and ways_to_beat(top, hand, count_bits(hand)) > 0)
        put_number(out, OF_HAND.high_cards, count_of(hand, HIGH_RANKS))
    roles[i] = landlord if get_bits(obs[i], AT.role) & 7 else _IN_THE_AUCTION


FEATURES = Features(
    "doudizhu-1",
    POSITION,
    ACTION,
    describe,
    privileged_layout=PRIVILEGED,
    describe_privileged=describe_privileged,
    roles=4,
    obs_size=LAYOUT.size,
    overwrites=True,
    by_action=ByAction(describe, describe_one_position, 3, describe_one_action),
)
