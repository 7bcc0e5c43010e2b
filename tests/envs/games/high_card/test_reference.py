"""The kernels beside the second implementation, what a seat is not shown, and what a critic is."""

import pytest
from games.cards import DECK
from games.fields import thermometer
from games.high_card import reference
from games.refereeing import play_together, revealed
from games.secrecy import Twins
from hypothesis import assume, given, settings
from tabletalk import RULES, SEEDS, deals

from cardgym.envs import Table


@settings(max_examples=150)
@given(RULES["HighCard-v0"], SEEDS)
@pytest.mark.slow
def test_it_plays_as_the_reference_does(rules, seed):
    table = Table("HighCard-v0", seed, **rules)
    referee = reference.HighCard(lambda hand: deals(table)[hand], **rules)
    play_together(table, referee, reference.shown, seed, lambda move: 6 if move == "call" else 1)


def compares_end_alike(table, hands, others):
    for seat, move in table.log():
        if move.startswith("compare"):
            rival = (seat + int(move[-1])) % len(hands)
            if (
                len({reference.height(cards[seat][0]) > reference.height(cards[rival][0]) for cards in (hands, others)})
                > 1
            ):
                return False
    return True


@given(RULES["HighCard-v0"], SEEDS)
def test_hidden_cards_do_not_show(rules, seed):
    twins = Twins("HighCard-v0", rules | {"rounds": 1}, seed)
    twins.deal_twin(DECK, known=twins.hands[twins.seat])
    assume(compares_end_alike(twins.table, twins.hands, twins.others))
    assert twins.look_alike_after(twins.actions)


def test_the_critic_sees_whether_each_other_card_is_higher_and_its_rank():
    hands = ["9H", "9S", "2C"]
    nine, two = thermometer(7, 12), thermometer(0, 12)  # ranks above the two
    assert revealed("HighCard-v0", hands) == [1, *nine, 0, *two]
    assert revealed("HighCard-v0", hands, "call") == [0, *two, 0, *nine]
    assert revealed("HighCard-v0", ["KS", "AD"], players=2) == [1] * 13
