from collections import Counter

from games.cards import JOKERS, rank, shared_win, suit
from games.fields import around, one_hot, padded, thermometer

JACK, KING = 10, 12


class ClimbCards:
    def __init__(self, hands, players=3, hand_size=5, forced_play=False, skills=None):
        self.players, self.hand_size, self.forced_play = players, hand_size, forced_play
        self.skills = list(skills or [None] * players)
        self.hands = [
            sorted(hand, key=lambda card: (self.plays_at(seat, card), suit(card), rank(card)))
            for seat, hand in enumerate(hands)
        ]
        self.played = [[] for _ in hands]
        self.top = self.top_seat = None
        self.passes = self.to_act = 0
        self.payoffs = [0] * players

    def plays_at(self, seat, card):
        if self.skills[seat] == "hearts_as_king" and card not in JOKERS and card[1] == "H":
            return KING
        return rank(card)

    def beats(self, card):
        if self.top is None or self.plays_at(self.to_act, card) > self.top:
            return True
        skilled = self.skills[self.to_act] == "diamonds_beat_faces"
        return skilled and card[1] == "D" and JACK <= self.top <= KING

    def legal_moves(self):
        cards = [card for card in self.hands[self.to_act] if self.beats(card)]
        may_pass = self.top is not None and not (self.forced_play and cards)
        return cards + ["pass"] * may_pass

    def play(self, move):
        seat = self.to_act
        self.to_act = (seat + 1) % self.players
        if move == "pass":
            self.passes += 1
            if self.passes == self.players - 1:
                self.to_act = self.top_seat
                self.top, self.top_seat, self.passes = None, None, 0
            return
        self.hands[seat].remove(move)
        self.played[seat].append(move)
        self.top = max(self.plays_at(seat, move), self.top or 0)
        self.top_seat, self.passes = seat, 0
        if not self.hands[seat]:
            self.payoffs, self.to_act = shared_win([seat], self.players), -1


def shown(game, seat):
    seats, hand, size = around(seat, game.players), game.hands[seat], game.hand_size
    played = Counter(rank(card) for cards in game.played for card in cards)
    return {
        "hand": padded([thermometer(game.plays_at(seat, card) + 1, 15) for card in hand], size, [0] * 15),
        "diamonds": padded([card[1] == "D" for card in hand], size, 0),
        "top_rank": thermometer(0 if game.top is None else game.top + 1, 15),
        "top_seat": one_hot(game.top_seat, seats),
        "played": [played[printed] for printed in range(15)],
        "cards_left": [thermometer(len(game.hands[other]), size) for other in seats],
        "skills": [one_hot(game.skills[other], ["hearts_as_king", "diamonds_beat_faces"]) for other in seats],
        "to_act": one_hot(game.to_act, seats),
        "seat": one_hot(seat, range(game.players)),
    }
