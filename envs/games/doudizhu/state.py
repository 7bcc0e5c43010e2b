"""The state of a Dou Dizhu table, and how it packs a move."""

import numpy as np

from ...kit import kernel, state_dtype
from . import combinations as c

BOTTOM = 51  # the bottom's index in the deck. Three more places follow, for a landlord's 18th to 20th hidden cards
HISTORY = 15  # how many moves the observation shows by default
LONGEST_HAND = 52 + 51 * 2  # in moves: at most 52 plays, and two passes after each but the last
ONE_PASS = 512  # an entry of `state.log` is `action + ONE_PASS * passes`, with the passes that followed the action

# A move is packed into the eight bytes of one integer, in the order in which the observation shows them.
KIND_BYTE, RANK_BYTE, LENGTH_BYTE, KICKER_BYTES = range(4)

STATE = state_dtype(
    landlord=np.int8,
    bid=np.int8,
    passes=np.int8,
    bombs=np.int8,
    top_seat=np.int8,
    kickers_left=np.int8,
    top=np.int16,  # the body to beat, as an action; PASS when the seat to act leads
    body=np.int16,  # of the half-made move
    plays=(np.int8, 3),
    bids=(np.int8, 3),  # for each seat, a bit for each bid that it made
    hands=(np.int64, 3),
    played=(np.int64, 3),
    in_hands=np.int64,  # the card set of all the cards that are not played yet
    bottom=np.int64,
    spare=np.int64,  # the card set of the kickers that the half-made move can still take
    top_move=np.int64,
    half_move=np.int64,
    history=(np.int64, HISTORY),
    # Kept only if the observation shows more than HISTORY moves: every body and kicker of the hand, in order.
    log=(np.int16, 60),  # one for each card, and up to 6 for the move to beat of a hand that is resumed
    logged=np.int8,
)


@kernel
def after(seat: int) -> int:
    """Return the next seat. It uses a lookup table packed in bits, because a branch would often be mispredicted."""
    return (0b00_10_01 >> (2 * seat)) & 3


@kernel
def body_word(body: int) -> int:
    """Return a packed move (eight bytes in one integer) that has this body and no kickers yet."""
    return c.KIND[body] | ((c.RANK[body] + 1) << (8 * RANK_BYTE)) | (c.LENGTH[body] << (8 * LENGTH_BYTE))
