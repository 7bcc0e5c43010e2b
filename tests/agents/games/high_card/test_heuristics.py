from itertools import chain

import pytest
from agenttalk import move_of
from games.high_card.reference import height
from hypothesis import given
from hypothesis import strategies as st
from tabletalk import RULES, SEEDS, after, random_play

from cardgym.agents import evaluate, load_agent
from cardgym.envs import Table


@pytest.mark.parametrize("other", ["caller", "random"])
def test_tight_is_the_baseline_and_clearly_beats_the_others(other):
    assert load_agent("baseline", "HighCard-v0").name == "tight"
    assert evaluate("tight", "HighCard-v0", other, deals=5000).payoff_ci95[0] > 0


def test_caller_calls_or_goes_all_in_where_it_cannot():
    assert move_of("caller", after("HighCard-v0", ["AS", "2D", "3D"], "bet 200")) == "call"
    assert move_of("caller", after("HighCard-v0", ["AS", "2D", "3D"], "all-in")) == "all-in"


@pytest.mark.parametrize(("card", "move"), [("2D", "fold"), ("JS", "call"), ("AS", "bet 200")])
def test_tight_folds_calls_or_bets_by_its_card(card, move):
    assert move_of("tight", after("HighCard-v0", [card, "5H", "6H"])) == move


@given(RULES["HighCard-v0"], SEEDS, st.sampled_from(["JS", "QD", "KC", "AS"]))
def test_tight_never_folds_its_best_quarter(rules, seed, card):
    rules["rounds"], seat = 1, seed % rules["players"]
    hands = ["2D", "5H", "8C", "QS", "KH", "AH"][: rules["players"]]
    hands[seat] = card
    table, agent = Table("HighCard-v0", seed, hands, **rules), load_agent("tight", "HighCard-v0", **rules)
    for _ in chain([None], random_play(table, seed)):
        if not table.done and height(hands[table.to_act]) >= 39:
            assert table.action_name(agent.act(table.observe(), table.mask())) != "fold"
