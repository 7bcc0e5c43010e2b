"""Exchanging what a seat may not know changes nothing that it is shown."""

import random
from itertools import islice

from hypothesis import assume
from tabletalk import random_play

from cardgym.envs import Table

from .refereeing import first_deal


def shown(table, seat):
    legal = (table.legal_actions(), table.legal_moves()) if seat == table.to_act else None
    return table.observe(seat).tolist(), table.describe(seat), table.log(seat), table.scene(seat), table.to_act, legal


class Twins:
    """A table in mid-hand and one of its seats, for which a test makes a twin that the seat cannot tell from it."""

    def __init__(self, env_id, rules, seed):
        self.table, self.seed, self.chooser = Table(env_id, seed, **rules), seed, random.Random(seed)
        length = len(list(random_play(self.table.clone(), seed)))
        self.actions = list(islice(random_play(self.table, seed), self.chooser.randrange(min(length, 20))))
        self.seat, self.hands = self.chooser.randrange(self.table.game.players), first_deal(self.table)

    def deal_twin(self, deck, known):
        """Shuffle all the cards that are not known, and deal them again."""
        unknown, game = [card for card in deck if card not in known], self.table.game
        exchange = dict(zip(unknown, self.chooser.sample(unknown, len(unknown)), strict=True))
        self.others = [[exchange.get(card, card) for card in hand] for hand in self.hands]
        assume(self.others != self.hands)
        self.twin = Table(game.id, self.seed, [" ".join(hand) for hand in self.others], **game.rules)

    def with_other_choices(self, choices, sealed_from=0):
        """The actions so far, with the other seats' sealed ones chosen anew."""
        return [
            self.chooser.choice(choices) if move.seat != self.seat and at >= sealed_from else self.actions[at]
            for at, move in enumerate(self.table.log())
        ]

    def look_alike_after(self, actions):
        for action in actions:
            self.twin.step(action)
        return shown(self.twin, self.seat) == shown(self.table, self.seat)
