"""Splitting a Dou Dizhu hand into moves, from an `int8` observation. `planner` and the features both use this.

An observation may hold any numbers, and kernels check no indexes. So the functions that read one clip their results:
every card set, body, seat and size that is used as an index or a shift is in range.
"""

from cardgym.envs.games.doudizhu import combinations as c
from cardgym.envs.games.doudizhu.combinations import row
from cardgym.envs.games.doudizhu.observation import AT
from cardgym.envs.games.doudizhu.state import KIND_BYTE, LENGTH_BYTE, RANK_BYTE
from cardgym.envs.jit.bits import count_bits, get_bits, highest_bit, lowest_bit
from cardgym.envs.jit.compiler import Array, kernel, subroutine, whole
from cardgym.envs.kit import EVERY_COPY, held, without

from ..feature_fields import clip

LOW_RANKS = (1 << 8) - 1  # 3 to T
HIGH_RANKS = (1 << c.TWO) | c.JOKERS
_POSSIBLE_CARDS = ((c.ALL_RANKS & ~c.JOKERS) * EVERY_COPY) | c.JOKERS  # there is only one of each joker
_MOST_CARDS, _MOST_KICKERS = 20, 5


@kernel
def has(ranks: int, rank: int) -> int:
    """Return 1 if a rank set or a card set has this rank, and otherwise 0."""
    return (ranks >> rank) & 1


@kernel
def count_of(cards: int, ranks: int) -> int:
    """Return how many of the cards have one of these ranks."""
    return count_bits(cards & (ranks * EVERY_COPY))


@kernel
def read_cards(obs: Array, at: int, stride: int) -> int:
    cards = 0
    for copies in range(4):
        cards |= (get_bits(obs, at + stride * copies) & c.ALL_RANKS) << (16 * copies)
    return cards & _POSSIBLE_CARDS


@kernel
def read_body(obs: Array, at: int) -> int:
    """Return the action for the body of the move at `obs[at]`; `PASS` for a pass or no move."""
    kind = clip(obs[at + KIND_BYTE], c.NO_MOVE, c.PASSED)
    if kind == c.NO_MOVE or kind == c.PASSED:
        return c.PASS
    length = clip(obs[at + LENGTH_BYTE], c.SHORTEST[kind], c.LONGEST[kind])
    return clip(c.FIRST_ACTION[kind, length] + obs[at + RANK_BYTE] - 1, c.PASS + 1, c.FIRST_KICKER - 1)


@kernel
def partner_of(obs: Array) -> int:
    """Return how many seats after the observer its partner sits; 0 for the landlord, and during the auction."""
    return 1 if obs[AT.role + 1] else 2 if obs[AT.role + 2] else 0


@kernel
def exactly(cards: int, copies: int) -> int:
    """Return the ranks with exactly `copies` cards. A rocket does not count as two solos."""
    ranks = held(cards, copies) & ~((cards >> (16 * (copies - 1))) >> 16)
    return ranks & ~(((ranks & c.JOKERS) == c.JOKERS) * c.JOKERS)


@kernel
def count_bombs(cards: int) -> int:
    return count_bits(held(cards, 4)) + ((cards & c.JOKERS) == c.JOKERS)


@kernel
def _cost(cards: int) -> int:
    """Return `64 * moves + weakness` for playing these cards without chains. Each trio carries one kicker."""
    solos, pairs, trios = exactly(cards, 1), exactly(cards, 2), exactly(cards, 3)
    planes_save = count_bits(trios & (trios >> 1) & (c.ROW_RANKS >> 1))
    loose = max(0, count_bits(solos | pairs) - count_bits(trios))
    bombs = count_bombs(cards)
    weakness = 2 * count_bits(solos & LOW_RANKS) + count_bits(solos & c.ROW_RANKS) + count_bits(pairs & LOW_RANKS)
    return 64 * (bombs + count_bits(trios) - planes_save + loose) + weakness + 24 - 4 * bombs


@kernel
def _best_with_one_chain(cards: int, lowest: int) -> tuple[int, int]:
    """Remove the best straight or pair chain, if any, that starts at rank `lowest` or above.

    Return the cost and the remaining cards.
    """
    best = _cost(cards)
    best_rest = cards
    for copies in range(1, 3):
        length = 7 - 2 * copies
        starts = c.row_starts(held(cards, copies), length) & (-1 << lowest)
        while starts:
            each = starts
            while each:
                rest = without(cards, row(lowest_bit(each), length), copies)
                cost = _cost(rest) + 64
                best_rest = rest if cost < best else best_rest
                best = min(cost, best)
                each &= each - 1
            starts &= starts >> 1
            length += 1
    return best, best_rest


@subroutine
def split(cards: int) -> tuple[int, int]:
    """Split a hand into few moves, with up to two straights or pair chains.

    Returns the number of moves, which is close to the minimum, and the cards that are outside those chains.
    """
    best = _cost(cards)
    best_rest = cards
    for copies in range(1, 3):
        length = 7 - 2 * copies
        starts = c.row_starts(held(cards, copies), length)
        while starts:
            each = starts
            while each:
                cost, rest = _best_with_one_chain(
                    without(cards, row(lowest_bit(each), length), copies), lowest_bit(each)
                )
                if cost + 64 < best:
                    best = cost + 64
                    best_rest = rest
                each &= each - 1
            starts &= starts >> 1
            length += 1
    return best >> 6, best_rest


@kernel
def count_losers(rest: int, rivals: int) -> int:
    """Count the solos, pairs and trios in `rest` that the opponents' cards `rivals` can beat without a bomb.

    Solos and pairs that a trio can take as kickers do not count.
    """
    solos = exactly(rest, 1) & row(0, max(highest_bit(held(rivals, 1)), 0))
    pairs = exactly(rest, 2) & row(0, max(highest_bit(held(rivals, 2)), 0))
    trios = exactly(rest, 3)
    weak_trios = trios & row(0, max(highest_bit(held(rivals, 3)), 0))
    return max(0, count_bits(solos | pairs) - count_bits(trios)) + count_bits(weak_trios)


@subroutine
def outcome(obs: Array, hand: int, action: int) -> tuple[int, int, int]:
    """Return the hand after an action, and its `split`. If the move still needs kickers, the cheapest are taken."""
    if action == c.PASS or action >= c.FIRST_BID:
        body = c.PASS
        needed = 0
        copies = 1
    elif action < c.FIRST_KICKER:
        body = action
        needed = c.KICKERS[c.KIND[action]] * c.LENGTH[action]
        copies = max(whole(c.KICKER_COPIES[c.KIND[body]]), 1)
        hand = without(hand, row(c.RANK[body], c.LENGTH[body]), c.COPIES[c.KIND[body]])
    else:
        body = read_body(obs, AT.half_move)
        needed = clip(obs[AT.kickers_left], 1, _MOST_KICKERS) - 1
        copies = max(whole(c.KICKER_COPIES[c.KIND[body]]), 1)
        hand = without(hand, 1 << (action - c.FIRST_KICKER), copies)
    moves, rest = split(hand)
    if needed:
        allowed = ~row(c.RANK[body], c.LENGTH[body]) & (-1 << max(action - c.FIRST_KICKER, 0))
        for _ in range(needed):
            ranks = (exactly(rest, copies) & allowed & ~HIGH_RANKS) or (held(rest, copies) & allowed)
            ranks = ranks or (held(hand, copies) & allowed)
            hand, rest = without(hand, ranks & -ranks, copies), without(rest, ranks & -ranks, copies)
        moves, rest = split(hand)
    return hand, moves, rest


@kernel
def move_size(body: int) -> int:
    """Return the number of cards in a move with this body, including its kickers."""
    kind = c.KIND[body]
    return c.LENGTH[body] * (c.COPIES[kind] + c.KICKERS[kind] * c.KICKER_COPIES[kind])


@kernel
def rival_sizes(obs: Array) -> tuple[int, int]:
    """Return the sizes of the smallest and the largest hand among the opponents."""
    partner = partner_of(obs)
    one, other = obs[AT.cards_left + (2 if partner == 1 else 1)], obs[AT.cards_left + (1 if partner == 2 else 2)]
    return clip(min(one, other), 0, _MOST_CARDS), clip(max(one, other), 0, _MOST_CARDS)


@kernel
def within_reach(unseen: int, most: int) -> int:
    """Return the unseen cards, limited to `most` of each rank. `most` is the size of the largest opposing hand."""
    return unseen if most >= 4 else unseen & ((1 << (16 * most)) - 1)


@kernel
def ways_to_beat(body: int, cards: int, most: int) -> int:
    """Return how many higher plays of the same kind as `body` can be made from `cards`, by a hand of `most` cards."""
    kind = c.KIND[body]
    if kind == c.ROCKET or move_size(body) > most:
        return 0
    return count_bits(c.row_starts(held(cards, c.COPIES[kind]), c.LENGTH[body]) & (-2 << c.RANK[body]))
