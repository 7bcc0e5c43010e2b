import pytest
from agenttalk import move_of
from tabletalk import after

from cardgym.agents import evaluate, load_agent


@pytest.mark.parametrize("other", ["largest", "random"])
def test_smallest_is_the_baseline_and_clearly_beats_the_others(other):
    assert load_agent("baseline", "ClimbCards-v0").name == "smallest"
    assert evaluate("smallest", "ClimbCards-v0", other, deals=1000).payoff_ci95[0] > 0


@pytest.mark.parametrize(("name", "card"), [("smallest", "7H"), ("largest", "BJ")])
def test_climbers_play_their_extreme_legal_card_and_pass_only_without_one(name, card):
    hands = ["5S RJ", "2H 5H 7H KH BJ", "4C"]
    assert move_of(name, after("ClimbCards-v0", hands, "5S")) == card
    assert move_of(name, after("ClimbCards-v0", hands, "RJ")) == "pass"
