"""Dou Dizhu: one landlord against two peasants.

An auction, where there is one, names the landlord, who takes the three bottom cards and leads. Each next seat passes
or beats the top move; after two passes the seat that played last leads. The first seat with no cards wins for its
side. A move is a body, then one action for each of its kickers.
"""

import numpy as np

from ...kit import (
    NO_CARD,
    NOBODY,
    OVER,
    Array,
    Kernels,
    Rules,
    State,
    add_bits,
    count_bits,
    difference,
    held,
    kernel,
    mix,
    plus,
    put_bits,
    union,
    whole,
    without,
)
from . import combinations as c
from .combinations import row
from .notation import RANK_OF
from .observation import observe, reveal
from .state import BOTTOM, HISTORY, KICKER_BYTES, ONE_PASS, after, body_word

_RANK_OF = np.array([RANK_OF[card] for card in range(54)], np.int8)


@kernel
def card_set(deck: Array, start: int, stop: int, stride: int) -> int:
    """Return the card set of `deck[start:stop:stride]`."""
    cards = 0
    for place in range(start, stop, stride):
        if deck[place] != NO_CARD:
            cards = plus(cards, 1 << _RANK_OF[deck[place]], 1)
    return cards


@kernel
def read_deck(state: State) -> None:
    """Set the hands and the bottom to the cards that `state.deck` deals."""
    state.bottom = card_set(state.deck, BOTTOM, BOTTOM + 3, 1)
    for seat in range(3):
        state.hands[seat] = card_set(state.deck, seat, BOTTOM, 3)
    state.hands[0] = union(state.hands[0], card_set(state.deck, BOTTOM + 3, BOTTOM + 6, 1))


@kernel
def deal(state: State, rules: Rules) -> None:
    """Deal the hands. Without an auction, seat 0 is the landlord at once."""
    read_deck(state)
    state.in_hands = union(union(state.hands[0], state.hands[1]), union(state.hands[2], state.bottom))
    if state.bid:  # `DouDizhu.resume` has set up the middle of a hand
        return
    state.landlord = NOBODY
    if not rules.auction:
        state.bid = state.bids[0] = 1
        take_bottom(state, 0)


@kernel
def take_bottom(state: State, landlord: int) -> None:
    """Make a seat the landlord: it takes the three bottom cards, and leads."""
    state.landlord = state.to_act = landlord
    state.hands[landlord] = union(state.hands[landlord], state.bottom)
    state.passes = 0


@kernel
def legal(state: State, rules: Rules, mask: Array) -> None:
    """Mark the legal bids, kickers, leads or replies, according to the phase."""
    hand = state.hands[state.to_act]
    if state.landlord == NOBODY:
        mask[c.PASS] = 1
        for bid in range(state.bid, 3):
            mask[c.FIRST_BID + bid] = 1
    elif state.kickers_left:
        put_bits(mask, c.FIRST_KICKER, c.next_kickers(state.spare, state.kickers_left))
    elif state.top == c.PASS:
        legal_leads(hand, mask)
    else:
        mask[c.PASS] = 1
        kind = c.KIND[state.top]
        if kind != c.ROCKET:
            put_bits(mask, state.top - c.RANK[state.top], c.higher_bodies(hand, state.top))
            bombs = (0 if kind == c.BOMB else held(hand, 4)) | (c.has_rocket(hand) << 13)
            if bombs:
                add_bits(mask, c.FIRST_BOMB, bombs)


@kernel
def legal_leads(hand: int, mask: Array) -> None:
    """Mark in the mask every combination that the hand can lead.

    They must be written in the order of the actions, because `put_bits` also overwrites the entries that follow.
    """
    for kind in range(c.SOLO, c.BOMB + 1):
        put_bits(mask, c.FIRST_ACTION[kind, 1], held(hand, c.COPIES[kind]))
    mask[c.ROCKET_ACTION] = c.has_rocket(hand)
    for kind in range(c.STRAIGHT, c.PASSED):
        if not held(hand, c.COPIES[kind]):
            return  # the later kinds need as many copies, or more
        length = whole(c.SHORTEST[kind])
        starts = c.row_starts(held(hand, c.COPIES[kind]), length)
        while starts and length <= c.LONGEST[kind]:
            put_bits(mask, c.FIRST_ACTION[kind, length], c.with_enough_kickers(hand, kind, length, starts))
            starts &= starts >> 1
            length += 1


@kernel
def apply(state: State, rules: Rules, action: int) -> None:
    """Bid, pass, begin a move with its body, or add a kicker. After two passes, the next seat leads."""
    if state.landlord == NOBODY:
        apply_bid(state, action)
        return
    if rules.history > HISTORY:
        log_action(state, action)
    if action == c.PASS:
        state.passes += 1
        trick_goes_on = state.passes != 2  # used as a factor, because a branch would be mispredicted
        state.top *= trick_goes_on
        state.top_move *= trick_goes_on
        end_move(state, c.PASSED)
    else:
        if action < c.FIRST_KICKER:
            begin_move(state, action)
        else:
            name_kicker(state, action - c.FIRST_KICKER)
        if not state.kickers_left:
            state.top = state.body
            state.top_move = state.half_move
            state.top_seat = state.to_act
            state.passes = state.half_move = 0
            state.plays[state.to_act] += 1
            end_move(state, state.top_move)


@kernel
def log_action(state: State, action: int) -> None:
    """Add an action to `state.log`, from which a long `history` is observed."""
    if action == c.PASS:
        state.log[state.logged - 1] += ONE_PASS
    else:
        state.log[state.logged] = action
        state.logged += 1


@kernel
def apply_bid(state: State, action: int) -> None:
    """Pass or bid. A bid of 3, or two passes after a bid, ends the auction; three passes end the hand."""
    if action == c.PASS:
        state.passes += 1
    else:
        state.bid = action - c.FIRST_BID + 1
        state.bids[state.to_act] |= 1 << (state.bid - 1)
        state.top_seat = state.to_act
        state.passes = 0
    if state.bid == 3 or (state.bid and state.passes == 2):
        take_bottom(state, state.top_seat)
    else:
        state.to_act = OVER if state.passes == 3 else after(state.to_act)


@kernel
def lay_down(state: State, ranks: int, copies: int) -> None:
    """Move `copies` cards of each of the ranks from the hand of the seat to act to its played cards."""
    seat = state.to_act
    state.hands[seat] = without(state.hands[seat], ranks, copies)
    state.in_hands = without(state.in_hands, ranks, copies)
    state.played[seat] = plus(state.played[seat], ranks, copies)


@kernel
def begin_move(state: State, body: int) -> None:
    """Play a move's body (its cards without the kickers), and compute which kickers can follow."""
    kind = c.KIND[body]
    rank = c.RANK[body]
    length = c.LENGTH[body]
    state.body = body
    state.half_move = body_word(body)
    state.kickers_left = c.KICKERS[kind] * length
    state.spare = c.spare_kickers(state.hands[state.to_act], kind, row(rank, length))
    state.bombs += (kind == c.BOMB) | (kind == c.ROCKET)
    lay_down(state, row(rank, length), c.COPIES[kind])


@kernel
def name_kicker(state: State, rank: int) -> None:
    """Add a kicker of this rank to the half-made move."""
    kind = c.KIND[state.body]
    named = c.KICKERS[kind] * c.LENGTH[state.body] - state.kickers_left
    state.half_move |= (rank + 1) << (8 * (KICKER_BYTES + named))
    state.kickers_left -= 1
    state.spare = c.spare_after(state.spare, rank)
    lay_down(state, 1 << rank, c.KICKER_COPIES[kind])


@kernel
def end_move(state: State, move: int) -> None:
    """Record a move in the history, and pass the turn on. The hand is over if the seat has played its last card."""
    for age in range(HISTORY - 1, 0, -1):
        state.history[age] = state.history[age - 1]
    state.history[0] = move
    state.to_act = after(state.to_act) if state.hands[state.to_act] or move == c.PASSED else OVER


@kernel
def payoffs(state: State, rules: Rules, out: Array) -> None:
    """Pay the bid, doubled for each bomb and for a spring. The landlord wins or loses twice what a peasant does."""
    landlord = state.landlord
    if landlord == NOBODY:
        return
    won = state.hands[landlord] == 0
    peasants_plays = state.plays[after(landlord)] + state.plays[after(after(landlord))]
    spring = peasants_plays == 0 or state.plays[landlord] == 1
    doublings = state.bombs * rules.bombs_double + spring * rules.auction
    stake = state.bid << doublings
    for seat in range(3):
        out[seat] += (2 if seat == landlord else -1) * (stake if won else -stake)


@kernel
def exchange(state: State, rules: Rules) -> None:
    """Recompute the hands after `state.deck` has changed.

    Passing is allowed with any cards, so the past moves put no constraint on the remaining cards.
    """
    read_deck(state)
    for seat in range(3):
        given = union(state.hands[seat], state.bottom) if seat == state.landlord else state.hands[seat]
        state.hands[seat] = difference(given, state.played[seat])
    if state.kickers_left:
        state.spare = spare_now(state)


@kernel
def spare_now(state: State) -> int:
    """Return the kickers that are still available for the incomplete move, recomputed from the remaining hand."""
    kind = c.KIND[state.body]
    hand = state.hands[state.to_act]
    named = c.KICKERS[kind] * c.LENGTH[state.body] - state.kickers_left
    for kicker in range(named):
        hand = plus(hand, 1 << kicker_rank(state.half_move, kicker), c.KICKER_COPIES[kind])
    spare = c.spare_kickers(hand, kind, row(c.RANK[state.body], c.LENGTH[state.body]))
    for kicker in range(named):
        spare = c.spare_after(spare, kicker_rank(state.half_move, kicker))
    return spare


@kernel
def kicker_rank(move: int, kicker: int) -> int:
    """Return the rank of a move's kicker with this index."""
    return ((move >> (8 * (KICKER_BYTES + kicker))) & 0xFF) - 1


@kernel
def key(state: State, rules: Rules) -> int:
    """Return a hash of the hands, the turn and the stake. It ignores the order of past moves, and their kickers."""
    stakes = state.bid | (state.landlord << 2) | (state.bombs * rules.bombs_double << 4)
    for seat in range(3):
        stakes |= min(state.plays[seat], 2) * rules.auction << (8 + 2 * seat)  # for a spring
    if state.kickers_left:
        turn = state.body | (state.kickers_left << 9)
    else:
        turn = state.top | (state.passes << 12) if state.top else 0
    code = mix(mix(mix(0, state.hands[0]), state.hands[1]), state.hands[2])
    return mix(mix(code, state.spare * (state.kickers_left > 0)), stakes | (state.to_act << 14) | (turn << 16))


@kernel
def at_stake(state: State, rules: Rules, seat: int) -> float:
    """Return an upper bound on a seat's payoff: as if every remaining bomb were played, and there were a spring."""
    bombs = whole(state.bombs)
    for holder in range(3):
        bombs += count_bits(held(state.hands[holder], 4)) + c.has_rocket(state.hands[holder])
    return float((2 if seat == state.landlord else 1) * state.bid << (bombs * rules.bombs_double + rules.auction))


KERNELS = Kernels(
    deal=deal,
    legal=legal,
    apply=apply,
    payoffs=payoffs,
    observe=observe,
    reveal=reveal,
    exchange=exchange,
    key=key,
    at_stake=at_stake,
    overwrites=True,
)
