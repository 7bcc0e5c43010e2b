from games.fields import one_hot, padded


class Leduc:
    def __init__(self, hands):
        (first,), (second,), (self.board,) = hands
        self.cards, self.rounds, self.paid = [first, second], [[]], [1, 1]
        self.to_act, self.payoffs = 0, [0, 0]

    def legal_moves(self):
        owes = self.paid[self.to_act] < max(self.paid)
        return ["fold"] * owes + ["call"] + ["raise"] * (self.rounds[-1].count("raise") < 2)

    def play(self, move):
        seat = self.to_act
        if move == "fold":
            return self.settle(loser=seat)
        self.rounds[-1].append(move)
        self.paid[seat] = max(self.paid) + (move == "raise") * [2, 4][len(self.rounds) - 1]
        self.to_act = 1 - seat
        if move == "call" and len(self.rounds[-1]) > 1:
            if len(self.rounds) == 2:
                first, second = ((card[0] == self.board[0], "JQK".index(card[0])) for card in self.cards)
                return self.settle(loser=None if first == second else int(second < first))
            self.rounds.append([])
            self.to_act = 0
        return None

    def settle(self, loser):
        self.to_act = -1
        if loser is not None:
            self.payoffs[loser], self.payoffs[1 - loser] = -self.paid[loser], self.paid[loser]


def shown(game, seat):
    turns = [
        padded([one_hot(move, ["call", "raise"]) for move in each], 4, [0, 0]) for each in padded(game.rounds, 2, [])
    ]
    return {
        "card": one_hot(game.cards[seat][0], "JQK"),
        "board": one_hot(game.board[0] if len(game.rounds) == 2 else None, "JQK"),
        "moves": turns,
        "seat": one_hot(seat, range(2)),
    }
