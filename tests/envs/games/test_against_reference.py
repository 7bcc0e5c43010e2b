"""Each game beside its plain second implementation: turns, moves, payoffs and every seat's observation."""

import random

import pytest
from hypothesis import given, settings
from reference import doudizhu, observations
from reference.climb_cards import ClimbCards
from reference.common import DECK
from reference.high_card import HighCard
from reference.niuniu import Niuniu
from reference.niuniu_banker import NiuniuBanker
from reference.observations import assert_shown
from tabletalk import RULES, SEEDS, deals

from cardgym.envs import Table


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


@given(RULES["ClimbCards-v0"], SEEDS)
def test_climb_cards(rules, seed):
    table = Table("ClimbCards-v0", seed, **rules)
    play_together(table, ClimbCards(first_deal(table), **rules), observations.climb_cards, seed)


@given(RULES["Niuniu-v0"], SEEDS)
def test_niuniu(rules, seed):
    table = Table("Niuniu-v0", seed, **rules)
    play_together(table, Niuniu(first_deal(table), **rules), observations.niuniu, seed)


@pytest.mark.parametrize("ranks", ["A23456789TJQK", "A234", "TJQK", "AJQK"])
@settings(max_examples=25)
@given(RULES["NiuniuBanker-v0"], SEEDS)
def test_niuniu_banker(ranks, rules, seed):
    """A deck of few ranks deals special hands, and equal kinds."""
    deck = [card for card in DECK if card[0] in ranks]
    random.Random(seed).shuffle(deck)
    rules["players"] = min(rules["players"], len(deck) // 5)
    hands = [deck[5 * seat : 5 * seat + 5] for seat in range(rules["players"])]
    table = Table("NiuniuBanker-v0", seed, [" ".join(hand) for hand in hands], **rules)

    def lot(tied):
        return int(table.observe(0)[table.game.layout["banker"]].argmax())

    play_together(table, NiuniuBanker(hands, lot, **rules), observations.niuniu_banker, seed)


@settings(max_examples=150)
@given(RULES["HighCard-v0"], SEEDS)
def test_high_card(rules, seed):
    table = Table("HighCard-v0", seed, **rules)
    referee = HighCard(lambda hand: deals(table)[hand], **rules)
    play_together(table, referee, observations.high_card, seed, lambda move: 6 if move == "call" else 1)


def play_doudizhu_together(table, referee, seed):
    chooser = random.Random(seed)
    while not table.done:
        moves, seat = referee.legal_moves(), chooser.randrange(3)
        assert table.to_act == referee.to_act
        assert sorted(table.legal_moves()) == sorted(moves)
        assert_shown(table, seat, observations.doudizhu(referee, seat))
        move = chooser.choice(moves)
        actions = doudizhu.actions_of(move)
        for made, action in enumerate(actions):
            ways = [way for way in map(doudizhu.actions_of, moves) if way[:made] == actions[:made]]
            assert table.legal_actions() == sorted({way[made] for way in ways})
            if made:
                assert_shown(table, seat, observations.doudizhu(referee, seat, move, made))
            table.step(action)
        referee.play(move)
    assert (referee.to_act, referee.payoffs) == (-1, table.payoffs.tolist())
    assert [move.text for move in table.log()[len(referee.calls) :]] == [move for _, move in referee.history]
    for seat in range(3):
        assert_shown(table, seat, observations.doudizhu(referee, seat))


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "DouDizhuPlay-v0"])
@pytest.mark.parametrize("clumped", [False, True])
def test_doudizhu(env_id, clumped):
    auction = env_id == "DouDizhu-v0"
    for seed in range(12):
        rules = {} if auction else {"scoring": ["points", "win"][seed % 2]}
        table = Table(env_id, seed, **rules)
        if clumped:
            *hands, bottom = doudizhu.clumped_deal(random.Random(seed))
            table.deal([hands[0] + bottom * (not auction), *hands[1:], " ".join(bottom)])
        *hands, bottom = map(doudizhu.ranks_of, first_deal(table))
        play_doudizhu_together(table, doudizhu.DouDizhu(hands, bottom, auction, **rules), seed)
