import pytest
from agenttalk import move_of
from tabletalk import after

from cardgym.agents import evaluate, load_agent

FIVES = ["KS QS JS 4D 6C", "AS 2S 7D 3H 4H", "AD AC 2D 2C KD"]


@pytest.mark.parametrize("other", ["cautious", "random"])
def test_odds_is_the_baseline_and_clearly_beats_the_others(other):
    assert load_agent("baseline", "NiuniuBanker-v0").name == "odds"
    assert evaluate("odds", "NiuniuBanker-v0", other, deals=5000).payoff_ci95[0] > 0


def test_cautious_passes_and_bets_1():
    assert move_of("cautious", after("NiuniuBanker-v0", FIVES)) == "pass"
    assert move_of("cautious", after("NiuniuBanker-v0", FIVES, "pass", "bid 1", "pass")) == "bet 1"


@pytest.mark.parametrize(
    ("hand", "bid", "bet"), [("KH QH JH 9H 5H", "bid 3", "bet 5"), ("AH 2H 3S 3D 5H", "pass", "bet 1")]
)
def test_odds_bids_and_bets_by_its_four_cards(hand, bid, bet):
    hands = [hand, *FIVES[1:]]
    assert move_of("odds", after("NiuniuBanker-v0", hands)) == bid
    assert move_of("odds", after("NiuniuBanker-v0", hands, "pass", "bid 1", "pass")) == bet
