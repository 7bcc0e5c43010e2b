import pytest
from agenttalk import move_of
from games.doudizhu import reference as doudizhu
from tabletalk import after, random_play

from cardgym.agents import evaluate, load_agent
from cardgym.envs import Table

STRONG, WEAK = "9TJQKAAA2222BR888", "3344557799TJJQQKK"


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "DouDizhuPlay-v0"])
@pytest.mark.parametrize("other", ["smallest", "largest", "random"])
def test_planner_is_the_baseline_and_clearly_beats_the_others(env_id, other):
    assert load_agent("baseline", env_id).name == "planner"
    assert evaluate("planner", env_id, other, deals=500).payoff_ci95[0] > 0


@pytest.mark.parametrize(("name", "sign"), [("smallest", 1), ("largest", -1)])
def test_extreme_doudizhu_players_go_by_the_start_then_the_length_and_bomb_last(name, sign):
    def preference(move):
        kind, body, _ = doudizhu.all_moves()[move]
        return kind in ("bomb", "rocket"), sign * doudizhu.RANKS.index(body[0]), -len(move)

    table = Table("DouDizhuPlay-v0", 0)
    for seed in range(2):
        table.deal()
        for _ in random_play(table, seed):
            if table.done or table.observe()[table.game.layout["kickers_left"]].any():
                continue
            plays, move = [move for move in table.legal_moves() if move != "pass"], move_of(name, table)
            assert preference(move) == min(map(preference, plays)) if plays else move == "pass"


@pytest.mark.parametrize(("name", "bid", "answer"), [("smallest", "bid 2", "4666"), ("largest", "bid 3", "4222")])
def test_extreme_doudizhu_players_take_the_extreme_bid_and_the_lowest_kickers(name, bid, answer):
    assert move_of(name, after("DouDizhu-v0", None, "bid 1")) == bid
    assert move_of(name, after("DouDizhuPlay-v0", ["3555A", "4666999K2222", "T"], "3555")) == answer


def test_planner_bids_by_its_hand():
    third = ["345566667789TTJQK", "34A"]
    assert move_of("planner", after("DouDizhu-v0", [STRONG, WEAK, *third])) == "bid 3"
    assert move_of("planner", after("DouDizhu-v0", [WEAK, STRONG, *third])) == "pass"


def test_planner_leads_a_straight_whole():
    assert move_of("planner", after("DouDizhuPlay-v0", ["3456799KK2", "3456789TJQA", "3456788TJQA"])) == "34567"


def test_planner_does_not_overtake_its_partner():
    assert move_of("planner", after("DouDizhuPlay-v0", ["34689J", "57K", "479A2"], "3", "K")) == "pass"


def test_planner_saves_its_bomb_until_it_is_needed():
    peasants = ["35555689J", "46"]
    assert move_of("planner", after("DouDizhuPlay-v0", ["346789TJQKK22", *peasants], "22")) == "pass"
    assert move_of("planner", after("DouDizhuPlay-v0", ["K22", *peasants], "22")) == "5555"
