from games.cards import SUITS
from games.fields import around, one_hot, padded, thermometer


def height(card):
    """0 for 2D up to 51 for AS."""
    return "23456789TJQKA".index(card[0]) * 4 + SUITS.index(card[1])


class HighCard:
    def __init__(
        self,
        deal,
        players=3,
        chips=1000,
        ante=5,
        bet_sizes=(10, 20, 50, 100, 200),
        max_laps=3,
        rounds=1,
    ):
        """`deal` is called with a hand's number and gives a card for each seat."""
        self.deal, self.players, self.ante = deal, players, ante
        self.bet_sizes, self.max_laps, self.rounds = bet_sizes, max_laps, rounds
        self.bought = [chips] * players if isinstance(chips, int) else list(chips)
        self.chips = list(self.bought)
        self.payoffs = [0] * players
        self.hand = 0
        self.start_hand()

    def start_hand(self):
        self.cards = self.deal(self.hand)
        self.live = [chips >= self.ante for chips in self.chips]
        self.dealt_in = list(self.live)
        self.paid = [0] * self.players
        self.turns = [[] for _ in range(self.players)]
        self.all_in, self.beaten_by = set(), {}
        self.stake = self.ante
        for seat in self.seats_from(0):
            self.pay(seat, self.ante)
        self.first = self.to_act = self.seats_from(self.hand)[0]

    def seats_from(self, first):
        seats = [(first + step) % self.players for step in range(self.players)]
        return [seat for seat in seats if self.live[seat]]

    def pay(self, seat, amount):
        self.chips[seat] -= amount
        self.paid[seat] += amount

    @property
    def cap(self):
        return min((self.paid[seat] for seat in self.all_in), default=None)

    def legal_moves(self):
        seat, left = self.to_act, self.chips[self.to_act]
        if self.all_in or left <= self.stake:
            return ["fold", "all-in"]
        bets = [f"bet {size}" for size in self.bet_sizes if self.stake < size < left]
        rivals = [k for k in range(1, self.players) if self.live[(seat + k) % self.players]]
        return ["fold", "call", "all-in", *bets, *(f"compare +{k}" for k in rivals)]

    def play(self, move):
        seat = self.to_act
        verb, _, number = move.partition(" ")
        self.turns[seat].append(move)
        if verb == "fold":
            self.live[seat] = False
        elif verb == "all-in":
            self.pay(seat, self.chips[seat])
            self.all_in.add(seat)
        else:
            if verb == "bet":
                self.stake = int(number)
            self.pay(seat, self.stake)
            if verb == "compare":
                rival = (seat + int(number)) % self.players
                loser, winner = sorted([seat, rival], key=lambda s: height(self.cards[s]))
                self.live[loser], self.beaten_by[loser] = False, winner
        waiting = self.seats_from(seat + 1)
        if len(waiting) == 1:
            waiting = []
        elif self.all_in:
            waiting = [other for other in waiting if self.paid[other] < self.cap]
        elif len(self.turns[waiting[0]]) == self.max_laps:
            waiting = []
        if waiting:
            self.to_act = waiting[0]
        else:
            self.end_hand()

    def end_hand(self):
        live, cap = self.seats_from(0), self.cap
        pot = sum(self.paid)
        for seat in live:
            refund = 0 if cap is None else max(self.paid[seat] - cap, 0)
            self.chips[seat] += refund
            pot -= refund
        self.chips[max(live, key=lambda seat: height(self.cards[seat]))] += pot
        self.payoffs = [now - then for now, then in zip(self.chips, self.bought, strict=True)]
        self.hand += 1
        if self.hand < self.rounds and sum(chips >= self.ante for chips in self.chips) >= 2:
            self.start_hand()
        else:
            self.to_act = -1


def _turn(game, move):
    verb, _, number = move.partition(" ")
    size = (game.bet_sizes.index(int(number)) + 1) / len(game.bet_sizes) if verb == "bet" else 0
    rival = int(number) / (game.players - 1) if verb == "compare" else 0
    return [*one_hot(verb, ["fold", "call", "all-in", "bet"]), size, verb == "compare", rival]


def shown(game, seat):
    seats, scale, pot = around(seat, game.players), max(game.bought), sum(game.paid)
    owed = game.stake if game.cap is None else max(game.cap - game.paid[seat], 0)
    cost = min(owed, game.chips[seat])
    turns = [[_turn(game, move) for move in game.turns[other]] for other in seats]
    return {
        "card": thermometer(height(game.cards[seat]) + 1 if game.dealt_in[seat] else 0, 52),
        "live": [game.live[other] for other in seats],
        "all_in": [other in game.all_in for other in seats],
        "first": one_hot(game.first, seats),
        "to_act": one_hot(game.to_act, seats),
        "chips": [game.chips[other] / scale for other in seats],
        "paid": [game.paid[other] / scale for other in seats],
        "pot": pot / scale,
        "stake": game.stake / scale,
        "cap": (game.cap or 0) / scale,
        "price": cost / (pot + cost),
        "stake_level": [game.stake >= size for size in game.bet_sizes],
        "beaten_by": [one_hot(game.beaten_by.get(other), seats) for other in seats],
        "history": [padded(own, game.max_laps + 1, [0] * 7) for own in turns],
        "hands_left": (game.rounds - 1 - game.hand + (game.to_act == -1)) / game.rounds,
        "seat": one_hot(seat, range(game.players)),
    }
