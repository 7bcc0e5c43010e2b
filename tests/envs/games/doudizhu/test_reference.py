"""The kernels beside the second implementation, what a seat is not shown, and what a critic is."""

import random

import numpy as np
import pytest
from games.cards import DECK, JOKERS
from games.doudizhu import reference
from games.refereeing import assert_shown, first_deal, revealed
from games.secrecy import Twins
from hypothesis import given
from hypothesis import strategies as st
from tabletalk import RULES, SEEDS

from cardgym.envs import Table


def play_doudizhu_together(table, referee, seed):
    chooser = random.Random(seed)
    while not table.done:
        moves, seat = referee.legal_moves(), chooser.randrange(3)
        assert table.to_act == referee.to_act
        assert sorted(table.legal_moves()) == sorted(moves)
        assert_shown(table, seat, reference.shown(referee, seat))
        move = chooser.choice(moves)
        actions = reference.actions_of(move)
        for made, action in enumerate(actions):
            ways = [way for way in map(reference.actions_of, moves) if way[:made] == actions[:made]]
            assert table.legal_actions() == sorted({way[made] for way in ways})
            if made:
                assert_shown(table, seat, reference.shown(referee, seat, move, made))
            table.step(action)
        referee.play(move)
    assert (referee.to_act, referee.payoffs) == (-1, table.payoffs.tolist())
    assert [move.text for move in table.log()[len(referee.calls) :]] == [move for _, move in referee.history]
    for seat in range(3):
        assert_shown(table, seat, reference.shown(referee, seat))


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "DouDizhuPlay-v0"])
@pytest.mark.parametrize("clumped", [False, True])
@pytest.mark.slow
def test_it_plays_as_the_reference_does(env_id, clumped):
    auction = env_id == "DouDizhu-v0"
    for seed in range(12):
        rules = {} if auction else {"scoring": ["points", "win"][seed % 2]}
        table = Table(env_id, seed, **rules)
        if clumped:
            *hands, bottom = reference.clumped_deal(random.Random(seed))
            table.deal([hands[0] + bottom * (not auction), *hands[1:], " ".join(bottom)])
        *hands, bottom = map(reference.ranks_of, first_deal(table))
        play_doudizhu_together(table, reference.DouDizhu(hands, bottom, auction, **rules), seed)


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "DouDizhuPlay-v0"])
@given(data=st.data(), seed=SEEDS)
def test_hidden_cards_do_not_show(env_id, data, seed):
    twins, deck = Twins(env_id, data.draw(RULES[env_id]), seed), DECK + JOKERS
    obs, at = twins.table.observe(twins.seat), twins.table.game.layout
    played = obs[at["played"]].reshape(-1, 15)[4:].any(axis=0)
    of_played_ranks = [card for card in deck if played[reference.RANKS.index(card[0])]]
    bottom = twins.hands[3] if obs[at["landlord"]].any() else []
    twins.deal_twin(deck, known=twins.hands[twins.seat] + of_played_ranks + bottom)
    assert twins.look_alike_after(twins.actions)


def rows_of_sixteen(*hands):
    return np.pad([reference.card_rows(hand) for hand in hands], [(0, 0), (0, 0), (0, 1)]).ravel().tolist()


def test_the_critic_sees_the_next_two_hands():
    hands = ["3334", "5555R", "66A"]
    assert revealed("DouDizhuPlay-v0", hands) == rows_of_sixteen("5555R", "66A")
    assert revealed("DouDizhuPlay-v0", hands, "4") == rows_of_sixteen("66A", "333")


def test_the_critic_sees_the_bottom_join_the_landlords_hand():
    hands = ["33344455566677789", "3456788899TTTJJJQ", "9TJQQQKKKKAAAA222", "2BR"]
    assert revealed("DouDizhu-v0", hands, "bid 1") == rows_of_sixteen(hands[2], hands[0])
    assert revealed("DouDizhu-v0", hands, "bid 3", "8") == rows_of_sixteen(hands[2], "33344455566677792BR")
