from collections import Counter
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

from games.fields import around, one_hot, padded, thermometer

RANKS = "3456789TJQKA2BR"
ROW = RANKS[:12]
PASS, FIRST_KICKER, FIRST_BID = 0, 309, 324

# Kind, cards of each body rank, body lengths, cards in a kicker, kickers for each body rank.
KINDS = [
    ("solo", 1, [1], 0, 0),
    ("pair", 2, [1], 0, 0),
    ("trio", 3, [1], 0, 0),
    ("bomb", 4, [1], 0, 0),
    ("rocket", 1, [2], 0, 0),
    ("straight", 1, range(5, 13), 0, 0),
    ("pair chain", 2, range(3, 11), 0, 0),
    ("plane", 3, range(2, 7), 0, 0),
    ("trio with solo", 3, [1], 1, 1),
    ("trio with pair", 3, [1], 2, 1),
    ("plane with solos", 3, range(2, 6), 1, 1),
    ("plane with pairs", 3, range(2, 5), 2, 1),
    ("four with solos", 4, [1], 1, 2),
    ("four with pairs", 4, [1], 2, 2),
]


class Move(NamedTuple):
    kind: str
    body: str  # each of its ranks once
    actions: tuple[int, ...]


def ascending(ranks):
    return "".join(sorted(ranks, key=RANKS.index))


def ranks_of(cards):
    return ascending(card[0] for card in cards)


def _bodies(kind, width, length):
    if kind == "rocket":
        return ["BR"]
    if length == 1:
        return list(RANKS if width == 1 else RANKS[:13])
    return [ROW[low : low + length] for low in range(13 - length)]


def _kickers(body, width, count):
    others = [rank for rank in RANKS if rank not in body]
    if width == 2:
        yield from combinations([rank for rank in others if rank not in "BR"], count)
        return
    for kickers in combinations_with_replacement(others, count):
        held = Counter(kickers)
        lengthens = any(held[rank] == 3 and ascending(body + rank) in ROW for rank in held)
        if held["B"] + held["R"] < 2 and max(held.values(), default=0) < 4 and not lengthens:
            yield kickers


@cache
def all_moves():
    """Every combination, by its cards in ascending order."""
    moves, action = {}, 0
    for kind, width, lengths, kicker_width, each in KINDS:
        for length in lengths:
            for body in _bodies(kind, width, length):
                action += 1
                for kickers in _kickers(body, kicker_width, each * length):
                    cards = ascending(body * width + "".join(kickers) * kicker_width)
                    assert cards not in moves, f"{cards} reads two ways"
                    named = (FIRST_KICKER + RANKS.index(rank) for rank in kickers)
                    moves[cards] = Move(kind, body, (action, *named))
    return moves


@cache
def _by_body():
    groups = {}
    for cards, move in all_moves().items():
        width = cards.count(move.body[0])
        groups.setdefault((move.body, width), []).append((cards, Counter(cards)))
    return groups


@cache
def moves_in(hand):
    held = Counter(hand)
    return [
        cards
        for (body, width), moves in _by_body().items()
        if all(held[rank] >= width for rank in body)
        for cards, needed in moves
        if len(cards) <= len(hand) and all(held[rank] >= n for rank, n in needed.items())
    ]


def beats(cards, top):
    new, old = all_moves()[cards], all_moves()[top]
    if new.kind == old.kind:
        higher = RANKS.index(new.body[0]) > RANKS.index(old.body[0])
        return higher and len(new.body) == len(old.body)
    return new.kind == "rocket" or (new.kind == "bomb" and old.kind != "rocket")


def actions_of(move):
    if move == "pass":
        return (PASS,)
    if move.startswith("bid"):
        return (FIRST_BID + int(move[-1]) - 1,)
    return all_moves()[move].actions


class DouDizhu:
    def __init__(self, hands, bottom, auction, scoring="points"):
        """Hands are rank strings; without an auction, seat 0's includes the bottom."""
        self.hands, self.bottom = list(hands), bottom
        self.auction, self.scoring = auction, scoring
        self.landlord = None if auction else 0
        self.bid = 0 if auction else 1
        self.calls = []  # the auction's (seat, bid), a pass being 0
        self.history = []  # the play's (seat, move)
        self.top = self.top_seat = None
        self.passes = self.to_act = 0
        self.payoffs = [0, 0, 0]

    def legal_moves(self):
        if self.landlord is None:
            return ["pass", *(f"bid {bid}" for bid in range(self.bid + 1, 4))]
        moves = moves_in(self.hands[self.to_act])
        if self.top is None:
            return moves
        return ["pass", *(cards for cards in moves if beats(cards, self.top))]

    def plays(self, seat):
        return [move for by, move in self.history if by == seat and move != "pass"]

    @property
    def bombs(self):
        moves = [move for seat in range(3) for move in self.plays(seat)]
        return sum(all_moves()[move].kind in ("bomb", "rocket") for move in moves)

    def play(self, move):
        seat = self.to_act
        self.to_act = (seat + 1) % 3
        self.passes = self.passes + 1 if move == "pass" else 0
        if self.landlord is None:
            self.call(seat, 0 if move == "pass" else int(move[-1]))
            return
        self.history.append((seat, move))
        if move != "pass":
            self.hands[seat] = ascending((Counter(self.hands[seat]) - Counter(move)).elements())
            self.top, self.top_seat = move, seat
            if not self.hands[seat]:
                self.settle(seat)
        elif self.passes == 2:
            self.top = self.top_seat = None

    def call(self, seat, bid):
        self.calls.append((seat, bid))
        self.bid = max(self.bid, bid)
        if self.passes == 3:
            self.to_act = -1
        elif bid == 3 or (self.bid and self.passes == 2):
            self.landlord = self.to_act = max(self.calls, key=lambda call: call[1])[0]
            self.hands[self.landlord] = ascending(self.hands[self.landlord] + self.bottom)
            self.passes = 0

    def settle(self, first_out):
        stake = self.bid * (2**self.bombs if self.scoring == "points" else 1)
        peasants_played = any(self.plays(seat) for seat in range(3) if seat != self.landlord)
        if self.auction and (not peasants_played or len(self.plays(self.landlord)) == 1):
            stake *= 2
        won = stake if first_out == self.landlord else -stake
        self.payoffs = [2 * won if seat == self.landlord else -won for seat in range(3)]
        self.to_act = -1


def clumped_deal(chooser):
    """Three hands and a bottom from a barely shuffled deck, so that they are rich in planes and bombs."""
    deck = list(ascending(RANKS[:13] * 4 + "BR"))
    cut = chooser.randrange(54)
    deck = deck[cut:] + deck[:cut]
    for _ in range(chooser.randrange(2, 12)):
        one, other = chooser.sample(range(54), 2)
        deck[one], deck[other] = deck[other], deck[one]
    return [ascending(deck[start:stop]) for start, stop in [(3, 20), (20, 37), (37, 54), (0, 3)]]


def card_rows(cards):
    return [[cards.count(name) > copies for name in RANKS] for copies in range(4)]


def move_code(move, actions=None):
    """Kind, lowest rank, length and kickers, each from 1. `actions` cuts the move short."""
    if move in (None, "pass"):
        return [15 if move else 0] + [0] * 7
    kind, body, (_, *kickers) = all_moves()[move]
    kickers = kickers if actions is None else kickers[: actions - 1]
    kinds = [name for name, *_ in KINDS]
    named = [kicker - FIRST_KICKER + 1 for kicker in kickers]
    return padded([kinds.index(kind) + 1, RANKS.index(body[0]) + 1, len(body), *named], 8, 0)


def shown(game, seat, making=None, actions=0):
    """With `making`, the seat to act has played that many `actions` of the move, whose cards count as played."""
    seats, hands, played = around(seat, 3), list(game.hands), ["".join(game.plays(other)) for other in range(3)]
    to_name = []
    if making:
        to_name = actions_of(making)[actions:]
        kept = "".join(RANKS[kicker - FIRST_KICKER] for kicker in to_name)
        laid = Counter(making) - Counter(kept * (2 if "pair" in all_moves()[making].kind else 1))
        hands[game.to_act] = "".join((Counter(hands[game.to_act]) - laid).elements())
        played[game.to_act] += "".join(laid.elements())
    bidding, top = game.landlord is None, move_code(game.top)
    bids = game.calls if game.auction else [(0, 1)]
    return {
        "hand": card_rows(hands[seat]),
        "unseen": card_rows(hands[seats[1]] + hands[seats[2]] + game.bottom * bidding),
        "played": [card_rows(played[other]) for other in seats],
        "bottom": card_rows("" if bidding else game.bottom),
        "top_kind": one_hot(top[0], range(1, 15)),
        "top_rank": thermometer(top[1], 15),
        "top_seat": one_hot(game.top_seat, seats),
        "landlord": one_hot(game.landlord, seats),
        "role": one_hot(None if bidding else (seat - game.landlord) % 3, range(3)),
        "seat": one_hot(seat, range(3)),
        "to_act": one_hot(game.to_act, seats),
        "bids": [[(other, bid) in bids for bid in (1, 2, 3)] for other in seats],
        "cards_left": [len(hands[other]) for other in seats],
        "plays": [len(game.plays(other)) for other in seats],
        "bombs": game.bombs,
        "kickers_left": len(to_name),
        "top_move": top,
        "half_move": move_code(making, actions),
        "history": padded([move_code(move) for _, move in game.history[::-1][:15]], 15, [0] * 8),
    }
