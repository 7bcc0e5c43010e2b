from itertools import combinations

from games.cards import order, rank, shared_win
from games.fields import one_hot


def points(cards):
    return sum(min(rank(card) + 1, 10) for card in cards)


def bull(hand, aside):
    if points(aside) % 10:
        return 0
    return points(set(hand) - set(aside)) % 10 or 10


def best_bull(hand):
    return max(bull(hand, aside) for aside in combinations(hand, 3))


class Niuniu:
    def __init__(self, hands, players=3, jokers=False):
        self.players, self.jokers = players, jokers
        self.hands = [sorted(hand, key=order) for hand in hands]
        self.asides, self.bulls = {}, []
        self.to_act = 0
        self.payoffs = [0] * players

    def legal_moves(self):
        return [" ".join(aside) for aside in combinations(self.hands[self.to_act], 3)]

    def play(self, move):
        self.asides[self.to_act] = tuple(move.split())
        self.bulls.append(bull(self.hands[self.to_act], move.split()))
        self.to_act += 1
        if self.to_act == self.players:
            winners = [seat for seat, own in enumerate(self.bulls) if own == max(self.bulls)]
            self.payoffs, self.to_act = shared_win(winners, self.players), -1


def shown(game, seat):
    hand = game.hands[seat]
    return {
        "hand": [one_hot(min(rank(card), 13), range(14)) for card in hand],
        "choice": one_hot(game.asides.get(seat), combinations(hand, 3)),
        "seat": one_hot(seat, range(game.players)),
    }
