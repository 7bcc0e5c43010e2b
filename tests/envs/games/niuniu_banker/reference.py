from collections import Counter

from games.cards import DECK, order, rank, suit
from games.fields import around, one_hot
from games.niuniu.reference import best_bull, points

FIVE_FACES, BOMB, FIVE_SMALL = 11, 12, 13


def strength(hand, special_hands):
    """The kind of a hand (its bull, or a special hand above 10), then what settles a tie."""
    highest = max(map(order, hand))
    if special_hands:
        if all(points([card]) < 5 for card in hand) and points(hand) <= 10:
            return FIVE_SMALL, highest
        commonest, count = Counter(map(rank, hand)).most_common(1)[0]
        if count == 4:
            return BOMB, (commonest,)
        if all(card[0] in "JQK" for card in hand):
            return FIVE_FACES, highest
    return best_bull(hand), highest


def factor(kind):
    return 1 if kind <= 6 else 2 if kind <= 9 else 3 if kind == 10 else 5


class NiuniuBanker:
    def __init__(self, hands, lot, players=3, special_hands=False):
        """`lot` is called with the tied seats and names the banker."""
        self.hands, self.lot = hands, lot
        self.players, self.special_hands = players, special_hands
        self.bids, self.bets = [], {}
        self.banker = None
        self.to_act = 0
        self.payoffs = [0] * players

    def legal_moves(self):
        if self.banker is None:
            return ["pass", "bid 1", "bid 2", "bid 3"]
        return [f"bet {size}" for size in range(1, 6)]

    def play(self, move):
        size = 0 if move == "pass" else int(move.split()[1])
        if self.banker is not None:
            self.bets[self.to_act] = size
        else:
            self.bids.append(size)
            if len(self.bids) < self.players:
                self.to_act += 1
                return
            tied = [seat for seat, bid in enumerate(self.bids) if bid == max(self.bids)]
            self.banker = self.lot(tied)
            assert self.banker in tied
        waiting = set(range(self.players)) - {self.banker, *self.bets}
        self.to_act = min(waiting, default=-1)
        if not waiting:
            self.settle()

    def settle(self):
        bank = strength(self.hands[self.banker], self.special_hands)
        for seat, bet in self.bets.items():
            own = strength(self.hands[seat], self.special_hands)
            amount = max(self.bids[self.banker], 1) * bet * factor(max(own, bank)[0])
            self.payoffs[seat] = amount if own > bank else -amount
            self.payoffs[self.banker] -= self.payoffs[seat]


def shown(game, seat):
    seats, four = around(seat, game.players), sorted(game.hands[seat][:4], key=order)
    fifths = [card for card in DECK if card not in four]
    outlook = Counter()
    for fifth in {card[0]: card for card in fifths}.values():
        outlook[strength([*four, fifth], game.special_hands)[0]] += sum(card[0] == fifth[0] for card in fifths)
    bids = {other: bid for other, bid in enumerate(game.bids) if other == seat or game.banker is not None}
    return {
        "hand": [one_hot(rank(card), range(13)) for card in four],
        "suits": [one_hot(suit(card), range(4)) for card in four],
        "outlook": [outlook[kind] / 48 for kind in range(14)],
        "bids": [one_hot(bids.get(other), range(4)) for other in seats],
        "banker": one_hot(game.banker, seats),
        "banker_bid": one_hot(bids.get(game.banker), range(4)),
        "bet": one_hot(game.bets.get(seat), range(1, 6)),
        "seat": one_hot(seat, range(game.players)),
    }
