"""Decks and the shared win."""

SUITS = "DCHS"  # low to high
ACE_LOW = "A23456789TJQK"
JOKERS = ["BJ", "RJ"]
DECK = [rank + suit for rank in ACE_LOW for suit in SUITS]


def rank(card):
    """0 for an ace up to 12 for a king, then 13 and 14 for the jokers."""
    return 13 + JOKERS.index(card) if card in JOKERS else ACE_LOW.index(card[0])


def suit(card):
    return 0 if card in JOKERS else SUITS.index(card[1])


def order(card):
    return rank(card), suit(card)


def shared_win(winners, players):
    losers = players - len(winners)
    if not losers:
        return [0] * players
    return [1 / len(winners) if seat in winners else -1 / losers for seat in range(players)]
