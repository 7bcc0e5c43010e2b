"""The kernels beside the second implementation, what a seat is not shown, and what a critic is."""

import random

import pytest
from games.cards import DECK
from games.niuniu_banker import reference
from games.refereeing import play_together, revealed
from games.secrecy import Twins
from hypothesis import given, settings
from tabletalk import RULES, SEEDS

from cardgym.envs import Table


@pytest.mark.parametrize("ranks", ["A23456789TJQK", "A234", "TJQK", "AJQK"])
@settings(max_examples=25)
@given(RULES["NiuniuBanker-v0"], SEEDS)
def test_it_plays_as_the_reference_does(ranks, rules, seed):
    """A deck of few ranks deals special hands, and equal kinds."""
    deck = [card for card in DECK if card[0] in ranks]
    random.Random(seed).shuffle(deck)
    rules["players"] = min(rules["players"], len(deck) // 5)
    hands = [deck[5 * seat : 5 * seat + 5] for seat in range(rules["players"])]
    table = Table("NiuniuBanker-v0", seed, [" ".join(hand) for hand in hands], **rules)

    def lot(tied):
        return int(table.observe(0)[table.game.layout["banker"]].argmax())

    play_together(table, reference.NiuniuBanker(hands, lot, **rules), reference.shown, seed)


@given(RULES["NiuniuBanker-v0"], SEEDS)
def test_hidden_cards_and_sealed_choices_do_not_show(rules, seed):
    twins = Twins("NiuniuBanker-v0", rules, seed)
    twins.deal_twin(DECK, known=twins.hands[twins.seat][:4])
    if len(twins.actions) < rules["players"]:
        assert twins.look_alike_after(twins.with_other_choices(range(4)))
    else:
        assert twins.look_alike_after(twins.with_other_choices(range(4, 9), sealed_from=rules["players"]))


def test_the_critic_sees_what_each_hand_wins_from_the_seat_to_act_and_from_the_banker():
    hands = ["KS QS JS 4D 6C", "AS 2S 7D 3H 4H", "AD AC 2D 2C KD"]  # niuniu pays 3, bull 7 pays 2, and no bull loses
    bids = ["pass", "bid 2", "bid 1"]  # seat 1 banks
    assert revealed("NiuniuBanker-v0", hands) == [0, 0, -3, 0, -3, 0]
    assert revealed("NiuniuBanker-v0", hands, *bids) == [0, 3, -3, 0, -3, -2]
    assert revealed("NiuniuBanker-v0", hands, *bids, "bet 3") == [0, -2, 3, 3, 2, 0]
