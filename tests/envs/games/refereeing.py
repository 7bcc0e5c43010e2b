"""A table beside a game's plain second implementation: turns, moves, payoffs and every seat's observation."""

import random

import numpy as np
import pytest
from tabletalk import deals

from cardgym.envs import Table, TableBatch


def assert_shown(table, seat, fields):
    places, obs = table.game.layout.slices, table.observe(seat)
    assert list(places) == list(fields)
    for name, values in fields.items():
        expected = np.array(values, np.float32).ravel()
        assert obs[places[name]].tolist() == expected.tolist(), f"{name} of seat {seat} in\n{table.describe()}"


def play_together(table, referee, shown, seed, weight=lambda move: 1):
    chooser = random.Random(seed)
    while True:
        assert table.to_act == referee.to_act
        assert table.payoffs.tolist() == pytest.approx(referee.payoffs)
        for seat in {max(table.to_act, 0), chooser.randrange(table.game.players)}:
            assert_shown(table, seat, shown(referee, seat))
        if table.done:
            return
        moves = referee.legal_moves()
        assert table.legal_moves() == moves
        assert [table.action_name(action) for action in table.legal_actions()] == moves
        [move] = chooser.choices(moves, [weight(move) for move in moves])
        table.play(move)
        referee.play(move)


def first_deal(table):
    return [hand.split() for hand in deals(table)[0]]


def revealed(env_id, hands, *moves, **rules):
    """What a critic is told of the cards hidden from the seat to act, after these moves of one action each."""
    table, batch = Table(env_id, 0, hands, **rules), TableBatch(env_id, 1, 0, **rules)
    batch.deal(hands=hands)
    for move in moves:
        [action] = [action for action in table.legal_actions() if table.action_name(action) == move]
        table.step(action)
        batch.step([action])
    return batch.reveal()[0].tolist()
