"""A seat's observation, and the cards that it cannot see. Seats are counted from the observer."""

from ...kit import (
    NOBODY,
    Array,
    Field,
    Layout,
    Rules,
    State,
    clear,
    count_bits,
    difference,
    kernel,
    put_32_bits,
    put_bits,
    put_bytes,
    put_four_words,
    subroutine,
    whole,
)
from . import combinations as c
from .combinations import row
from .state import HISTORY, KICKER_BYTES, KIND_BYTE, ONE_PASS, RANK_BYTE, after, body_word

_MOVE_HIGH = (15, 15, 12, 15, 15, 15, 15, 15)

LAYOUT = Layout(
    Field("hand", (4, 15), "own cards"),
    Field("unseen", (4, 15), "the cards in the other two hands, and the bottom until it is shown"),
    Field("played", (3, 4, 15), "the cards that each seat has played"),
    Field("bottom", (4, 15), "the bottom, once it is shown"),
    Field("top_kind", 14, "the kind of the move to beat, one-hot; zeros when leading"),
    Field("top_rank", 15, "the lowest rank of its body, as a thermometer"),
    Field("top_seat", 3, "who played it"),
    Field("landlord", 3, "the landlord; zeros during the auction"),
    Field("role", 3, "own role: landlord, the peasant after it, the peasant before it"),
    Field("seat", 3, "own seat number"),
    Field("to_act", 3, "the seat to act"),
    Field("bids", (3, 3), "for each seat, whether it has bid 1, 2 and 3"),
    Field("cards_left", 3, "how many cards each seat holds", 20),
    Field("plays", 3, "how often each seat has played cards", 20),
    Field("bombs", 1, "bombs and rockets played", 14),
    Field("kickers_left", 1, "kickers still to name in the half-made move", 5),
    Field("top_move", 8, "the move to beat", _MOVE_HIGH),
    Field("half_move", 8, "the half-made move", _MOVE_HIGH),
    Field("history", (HISTORY, 8), "the last 15 moves of the play, the latest first", _MOVE_HIGH),
)
HIDDEN_LAYOUT = Layout(Field("hands", (2, 4, 16), "the next two seats' cards; the last column is always 0"))
AT = LAYOUT.at
_TWO_ROWS = 0x7FFF_0000_7FFF


def layout_with_history(moves: int) -> Layout:
    """Return the observation's layout when `history`, its last field, shows this many moves."""
    history = Field("history", (moves, 8), f"the last {moves} moves of the play, the latest first", _MOVE_HIGH)
    return Layout(*LAYOUT.fields[:-1], history)


@kernel
def put_cards(obs: Array, at: int, cards: int) -> None:
    """Write a card set to the observation, as 4 rows of 15."""
    rows = (cards & _TWO_ROWS) | ((cards >> 1) & (_TWO_ROWS << 15))  # two rows of 15 in each half
    put_32_bits(obs, at, rows)
    put_32_bits(obs, at + 30, rows >> 32)


@kernel
def seat_bit(seat: int, other: int) -> int:
    """Return `other` as a one-hot of three bits, counted from `seat`; or 0 if `other` is `NOBODY`."""
    return ((0b1001 << (other & 3)) >> seat) & (7 * (other >= 0))


@kernel
def observe(state: State, rules: Rules, seat: int, obs: Array) -> None:
    """Write a seat's observation.

    Fields must be written in order: `put_bits` always writes 16 numbers, so it overwrites the start of the field after
    a shorter one.
    """
    second = after(seat)
    third = after(after(seat))
    put_cards(obs, AT.hand, state.hands[seat])
    put_cards(obs, AT.unseen, difference(state.in_hands, state.hands[seat]))
    put_cards(obs, AT.played, state.played[seat])
    put_cards(obs, AT.played + 60, state.played[second])
    put_cards(obs, AT.played + 120, state.played[third])
    landlord = state.landlord
    top = state.top_move
    put_cards(obs, AT.bottom, state.bottom * (landlord != NOBODY))
    top_rank = row(0, (top >> (8 * RANK_BYTE)) & 0xFF)
    put_32_bits(obs, AT.top_kind, ((1 << (top & 0xFF)) >> 1) | (top_rank << (AT.top_rank - AT.top_kind)))
    seats = seat_bit(seat, state.top_seat) * (top != 0)
    seats |= seat_bit(seat, landlord) << (AT.landlord - AT.top_seat)
    seats |= (seat_bit(landlord & 3, seat) * (landlord != NOBODY)) << (AT.role - AT.top_seat)
    seats |= (1 << seat) << (AT.seat - AT.top_seat)
    seats |= seat_bit(seat, state.to_act) << (AT.to_act - AT.top_seat)
    bids = state.bids[seat] | (state.bids[second] << 3) | (state.bids[third] << 6)
    put_32_bits(obs, AT.top_seat, seats | (bids << (AT.bids - AT.top_seat)))
    for offset, other in ((0, whole(seat)), (1, second), (2, third)):
        obs[AT.cards_left + offset] = count_bits(state.hands[other])
        obs[AT.plays + offset] = state.plays[other]
    obs[AT.bombs] = state.bombs
    obs[AT.kickers_left] = state.kickers_left
    put_bytes(obs, AT.top_move, top)
    put_bytes(obs, AT.half_move, state.half_move)
    for age in (0, 4, 8, HISTORY - 4):
        put_four_words(obs, AT.history + 8 * age, state.history, age)
    if rules.history > HISTORY:
        observe_long_history(state, rules.history, obs)


@subroutine
def observe_long_history(state: State, moves: int, obs: Array) -> None:
    """Write the last `moves` moves from `state.log`, which is read backwards: a move's kickers come before its body."""
    clear(obs[AT.history :])
    last = state.logged - 1
    if state.kickers_left:  # leave out the half-made move
        last -= 1 + c.KICKERS[c.KIND[state.body]] * c.LENGTH[state.body] - state.kickers_left
    age = kickers = 0
    for entry in range(last, -1, -1):
        passes, action = divmod(whole(state.log[entry]), ONE_PASS)
        for _ in range(min(passes, moves - age)):
            obs[AT.history + 8 * age + KIND_BYTE] = c.PASSED
            age += 1
        if action >= c.FIRST_KICKER:
            kickers = (kickers << 8) | (action - c.FIRST_KICKER + 1)
        elif age < moves:
            put_bytes(obs, AT.history + 8 * age, body_word(action) | (kickers << (8 * KICKER_BYTES)))
            age += 1
            kickers = 0


@kernel
def reveal(state: State, rules: Rules, seat: int, out: Array) -> None:
    """Write the next two seats' hands, each as 4 rows of 16."""
    for copies in range(4):
        put_bits(out, 16 * copies, state.hands[after(seat)] >> (16 * copies))
        put_bits(out, 64 + 16 * copies, state.hands[after(after(seat))] >> (16 * copies))
