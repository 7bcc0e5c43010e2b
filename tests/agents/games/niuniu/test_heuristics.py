import pytest
from games.niuniu.reference import best_bull, bull
from tabletalk import deals

from cardgym.agents import evaluate, load_agent
from cardgym.envs import Table


@pytest.mark.parametrize("other", ["random"])
def test_best_is_the_baseline_and_clearly_beats_the_others(other):
    assert load_agent("baseline", "Niuniu-v0").name == "best"
    assert evaluate("best", "Niuniu-v0", other, deals=1000).payoff_ci95[0] > 0


@pytest.mark.parametrize("jokers", [False, True])
def test_best_finds_a_bull_if_there_is_one(jokers):
    table = Table("Niuniu-v0", 0, jokers=jokers)
    agent = load_agent("best", "Niuniu-v0", jokers=jokers)
    for _ in range(300):
        table.deal()
        hand = deals(table)[0][0].split()
        assert bull(hand, table.action_name(agent.act(table.observe(), table.mask())).split()) == best_bull(hand)
