"""What a seat should be shown, field by field in the layout's order, worked out from a referee."""

from collections import Counter
from itertools import combinations

import numpy as np

from . import doudizhu as ddz
from .common import DECK, order, rank, suit
from .high_card import height
from .niuniu_banker import strength


def thermometer(ones, size):
    return [step < ones for step in range(size)]


def one_hot(chosen, choices):
    return [choice == chosen for choice in choices]


def padded(rows, length, blank):
    return rows + [blank] * (length - len(rows))


def around(seat, players):
    return [(seat + step) % players for step in range(players)]


def climb_cards(game, seat):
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


def niuniu(game, seat):
    hand = game.hands[seat]
    return {
        "hand": [one_hot(min(rank(card), 13), range(14)) for card in hand],
        "choice": one_hot(game.asides.get(seat), combinations(hand, 3)),
        "seat": one_hot(seat, range(game.players)),
    }


def niuniu_banker(game, seat):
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


def _turn(game, move):
    verb, _, number = move.partition(" ")
    size = (game.bet_sizes.index(int(number)) + 1) / len(game.bet_sizes) if verb == "bet" else 0
    rival = int(number) / (game.players - 1) if verb == "compare" else 0
    return [*one_hot(verb, ["fold", "call", "all-in", "bet"]), size, verb == "compare", rival]


def high_card(game, seat):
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


def card_rows(cards):
    return [[cards.count(name) > copies for name in ddz.RANKS] for copies in range(4)]


def move_code(move, actions=None):
    """Kind, lowest rank, length and kickers, each from 1. `actions` cuts the move short."""
    if move in (None, "pass"):
        return [15 if move else 0] + [0] * 7
    kind, body, (_, *kickers) = ddz.all_moves()[move]
    kickers = kickers if actions is None else kickers[: actions - 1]
    kinds = [name for name, *_ in ddz.KINDS]
    named = [kicker - ddz.FIRST_KICKER + 1 for kicker in kickers]
    return padded([kinds.index(kind) + 1, ddz.RANKS.index(body[0]) + 1, len(body), *named], 8, 0)


def doudizhu(game, seat, making=None, actions=0):
    """With `making`, the seat to act has played that many `actions` of the move, whose cards count as played."""
    seats, hands, played = around(seat, 3), list(game.hands), ["".join(game.plays(other)) for other in range(3)]
    to_name = []
    if making:
        to_name = ddz.actions_of(making)[actions:]
        kept = "".join(ddz.RANKS[kicker - ddz.FIRST_KICKER] for kicker in to_name)
        laid = Counter(making) - Counter(kept * (2 if "pair" in ddz.all_moves()[making].kind else 1))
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


def assert_shown(table, seat, fields):
    places, obs = table.game.layout.slices, table.observe(seat)
    assert list(places) == list(fields)
    for name, values in fields.items():
        expected = np.array(values, np.float32).ravel()
        assert obs[places[name]].tolist() == expected.tolist(), f"{name} of seat {seat} in\n{table.describe()}"
