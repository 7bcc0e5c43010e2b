from .common import JOKERS, rank, shared_win, suit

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
