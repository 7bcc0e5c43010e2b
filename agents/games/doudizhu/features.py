"""Dou Dizhu's features: of the position, of each legal action, and of the hidden hands for the critic."""

from cardgym.agents.features import Features
from cardgym.envs.engine.bits import count_bits, get_bits, highest_bit, put_bits
from cardgym.envs.engine.compiler import Array, RowKernel, kernel
from cardgym.envs.games.doudizhu import combinations as c
from cardgym.envs.games.doudizhu.combinations import held, row, without
from cardgym.envs.games.doudizhu.rules import AT, HISTORY, KIND_BYTE, RANK_BYTE

from .plan import (
    HIGH_RANKS,
    LOW_RANKS,
    count_bombs,
    count_losers,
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

INPUTS, PER_ACTION, SECRETS = 280, 96, 176


@kernel
def put(out: Array, at: int, bits: int, width: int) -> int:
    """Write up to 16 flags, and return where the next field starts. The row needs room for 16."""
    put_bits(out, at, bits & row(0, width))
    return at + width


@kernel
def put_number(out: Array, at: int, number: int) -> int:
    out[at] = number
    return at + 1


@kernel
def put_level(out: Array, at: int, level: int, width: int) -> int:
    """A thermometer."""
    return put(out, at, row(0, min(level, width)), width)


@kernel
def put_cards(out: Array, at: int, cards: int) -> int:
    at = put(out, at, cards, 15)
    for copies in range(2, 5):
        at = put(out, at, held(cards, copies), 13)
    return at


@kernel
def put_counts(out: Array, at: int, obs: Array, source: int) -> int:
    for rank in range(15):
        out[at + rank] = (
            obs[source + rank] + obs[source + 15 + rank] + obs[source + 30 + rank] + obs[source + 45 + rank]
        )
    return at + 15


@kernel
def put_size(out: Array, at: int, cards: int) -> int:
    """A hand's size, more finely the smaller it is."""
    return put_level(out, at, cards - 1 if cards < 7 else 4 + cards // 3, 10)


@kernel
def let_go(obs: Array, offset: int, kind: int) -> int:
    """The lowest solo or pair of the other side on which a seat has lately passed; 15 if there is none."""
    lowest, partner = 15, partner_of(obs)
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
    at = put_cards(out, 0, hand)
    at = put_cards(out, at, unseen)
    bottom = read_cards(obs, AT.bottom, 15) if partner_of(obs) else 0
    landlord_played = read_cards(obs, AT.played + 60 * (3 - partner_of(obs)) % 180, 15)
    for copies in range(1, 4):
        bottom = without(bottom, held(landlord_played, copies), 1)
    at = put(out, at, bottom, 15)
    for offset in range(3):
        at = put_size(out, at, obs[AT.cards_left + offset])
    at = put(out, at, get_bits(obs, AT.role), 3)
    at = put(out, at, get_bits(obs, AT.top_kind), 14)
    at = put(out, at, get_bits(obs, AT.top_rank), 15)
    at = put(out, at, get_bits(obs, AT.top_seat) >> 1, 2)
    at = put(out, at, get_bits(obs, AT.bids), 9)
    at = put(out, at, (get_bits(obs, AT.seat) & 7) * (get_bits(obs, AT.role) & 7 == 0), 3)
    at = put_level(out, at, obs[AT.kickers_left], 2)
    at = put_level(out, at, obs[AT.bombs], 3)
    for offset in range(3):
        at = put_level(out, at, obs[AT.plays + offset], 2)
    at = put_level(out, at, moves - 1, 9)
    at = put_level(out, at, losers, 7)
    at = put_level(out, at, count_bits(exactly(rest, 1)), 4)
    at = put_level(out, at, count_bombs(unseen), 3)
    for offset in range(1, 3):
        for kind in range(c.SOLO, c.PAIR + 1):
            at = put_level(out, at, (16 - let_go(obs, offset, kind)) // 3, 4)
    at = put_counts(out, at, obs, AT.played + 60)
    put_counts(out, at, obs, AT.played + 120)


@kernel
def kind_flags(action: int) -> int:
    """Solo, pair, trio, bomb, straight, pair chain, plane, with solos, with pairs, four, pass, kicker, and the bids."""
    if action >= c.FIRST_KICKER:
        return 1 << 11 + max(action - c.FIRST_BID + 1, 0)
    kind = c.KIND[action]
    if c.KICKERS[kind]:
        shape = 9 if c.COPIES[kind] == 4 else 6 if c.LENGTH[action] > 1 else 2
        return 1 << shape | 1 << 6 + c.KICKER_COPIES[kind]
    return 1 << (10 if kind == c.PASSED else kind - 1 - (kind >= c.ROCKET))


@kernel
def describe_action(
    obs: Array, hand: int, threats: int, moves_now: int, rest_now: int, losers_now: int, action: int, out: Array
) -> None:
    after, moves, rest = outcome(obs, hand, action)
    losers = count_losers(rest, threats)
    is_body = c.PASS < action < c.FIRST_KICKER
    body = action if is_body else c.PASS
    kind, size = c.KIND[body], move_size(body)
    rank = action - c.FIRST_KICKER if c.FIRST_KICKER <= action < c.FIRST_BID else c.RANK[body] + 0
    ranks = row(rank, c.LENGTH[body] if action < c.FIRST_KICKER else action < c.FIRST_BID)
    fewest, most = rival_sizes(obs)
    ways = ways_to_beat(body, threats, most) if is_body else 0
    holds = is_body and ways == 0
    own_higher = c.row_starts(held(rest, c.COPIES[kind]), c.LENGTH[body]) & -2 << rank if is_body else 0
    regains = own_higher != 0 and ways_to_beat(body - rank + highest_bit(own_higher), threats, most) == 0
    partner = partner_of(obs)

    at = put_level(out, 0, rank * (kind == c.SOLO), 14)
    at = put_level(out, at, rank * (kind == c.PAIR), 12)
    at = put_level(out, at, rank * (kind > c.PAIR), 14)
    at = put(out, at, kind_flags(action), 15)
    at = put_level(out, at, moves, 4)
    at = put_level(out, at, losers, 3)
    at = put_level(out, at, (ways > 0) + (ways > 1) + (ways > 3), 3)
    at = put_number(out, at, size >> 2)
    at = put_number(out, at, moves - moves_now)
    at = put_number(out, at, moves < moves_now)
    at = put_number(out, at, losers - losers_now)
    for copies in range(1, 4):
        at = put_number(out, at, count_bits(exactly(rest, copies)) - count_bits(exactly(rest_now, copies)))
    for copies in range(1, 3):
        at = put_number(
            out, at, count_bits(exactly(rest, copies) & LOW_RANKS) - count_bits(exactly(rest_now, copies) & LOW_RANKS)
        )
        at = put_number(out, at, held(after, copies) & ranks != 0)
    at = put_number(out, at, count_bombs(after) - count_bombs(hand))
    at = put_number(out, at, count_bits((hand ^ after) & HIGH_RANKS * c.EVERY_COPY))
    at = put_number(out, at, count_bits((hand ^ after) & (1 << c.ACE) * c.EVERY_COPY))
    at = put_number(out, at, after & HIGH_RANKS != 0)
    at = put_number(out, at, highest_bit(held(after, 1)) >= highest_bit(held(threats, 1)))
    at = put_number(out, at, hand & -hand & ~after != 0)
    at = put_number(out, at, (rest != after) - (rest_now != hand))
    at = put_number(out, at, holds)
    at = put_number(out, at, holds and losers <= 1)
    at = put_number(out, at, holds and moves <= 1)
    at = put_number(out, at, own_higher != 0)
    at = put_number(out, at, regains)
    at = put_number(out, at, regains and losers <= 1)
    at = put_number(out, at, is_body and size == fewest and not holds)
    at = put_number(out, at, is_body and size > most)
    at = put_number(out, at, is_body and partner != 0 and size == obs[AT.cards_left + partner])
    at = put_number(out, at, is_body and exactly(rest_now, c.COPIES[kind]) & row(0, rank) == 0)
    at = put_number(out, at, is_body and exactly(rest_now, c.COPIES[kind]) & ranks == ranks)
    at = put_number(out, at, count_bits(after) == 1)
    put_number(out, at, count_bits(after) == 2)


@RowKernel
def describe(i: int, obs: Array, actions: Array, starts: Array, inputs: Array, per_action: Array) -> None:
    hand, unseen = read_cards(obs[i], AT.hand, 15), read_cards(obs[i], AT.unseen, 15)
    threats = within_reach(unseen, rival_sizes(obs[i])[1])
    moves, rest = split(hand)
    losers = count_losers(rest, threats)
    describe_position(obs[i], hand, unseen, moves, rest, losers, inputs[i])
    for legal in range(starts[i], starts[i + 1]):
        describe_action(obs[i], hand, threats, moves, rest, losers, actions[legal], per_action[legal])


@RowKernel
def describe_secrets(i: int, obs: Array, hidden: Array, secrets: Array, roles: Array) -> None:
    out, partner, top = secrets[i], partner_of(obs[i]), read_body(obs[i], AT.top_move)
    hands = (read_cards(obs[i], AT.hand, 15), read_cards(hidden[i], 0, 16), read_cards(hidden[i], 64, 16))
    landlord = (3 - partner) % 3
    at = put_cards(out, put_cards(out, 0, hands[1]), hands[2])
    for offset in range(3):
        hand = hands[offset]
        rivals = hands[(offset + 1) % 3] | hands[(offset + 2) % 3] if offset == landlord else hands[landlord]
        moves, rest = split(hand)
        at = put_level(out, at, moves - 1, 8)
        at = put_level(out, at, count_losers(rest, rivals), 6)
        at = put_level(out, at, count_bombs(hand), 2)
        at = put_number(out, at, top != c.PASS and ways_to_beat(top, hand, count_bits(hand)) > 0)
        at = put_number(out, at, count_bits(hand & HIGH_RANKS * c.EVERY_COPY))
    roles[i] = landlord if get_bits(obs[i], AT.role) & 7 else 3


FEATURES = Features("doudizhu-1", INPUTS, PER_ACTION, SECRETS, 4, describe, describe_secrets)
