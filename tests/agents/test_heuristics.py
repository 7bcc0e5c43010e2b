from itertools import chain

import numpy as np
import pytest
from games.doudizhu import reference as doudizhu
from games.high_card.reference import height
from games.niuniu.reference import best_bull, bull
from hypothesis import given, settings
from hypothesis import strategies as st
from tabletalk import RULES, SEEDS, after, deals, random_play

from cardgym.agents import evaluate, load_agent
from cardgym.agents.registry import heuristic_names
from cardgym.envs import ENV_IDS, Table, TableBatch

FIVES = ["KS QS JS 4D 6C", "AS 2S 7D 3H 4H", "AD AC 2D 2C KD"]
STRONG, WEAK = "9TJQKAAA2222BR888", "3344557799TJJQQKK"


def move_of(name, table):
    """The whole move that a heuristic makes."""
    agent, table = load_agent(name, table.game.id, **table.game.rules), table.clone()
    moves = len(table.log())
    while len(table.log()) == moves:
        table.step(agent.act(table.observe(), table.mask()))
    return table.log()[-1].text


@pytest.mark.parametrize("env_id", ENV_IDS)
@settings(max_examples=6)
@given(data=st.data(), seed=SEEDS)
def test_every_heuristic_has_a_legal_answer_wherever_random_play_leads(env_id, data, seed):
    rules = data.draw(RULES[env_id])
    batch, random = TableBatch(env_id, 32, seed, **rules), load_agent("random", env_id, seed, **rules)
    names = [name for name in heuristic_names(env_id) if name != "rlcard"]
    agents, rows = [load_agent(name, env_id, seed, **rules) for name in names], np.arange(32)
    for _ in range(40):
        for agent in agents:
            actions, chances = agent.act(batch.obs, batch.mask), agent.probabilities(batch.obs, batch.mask)
            assert batch.mask[rows, actions].all()
            assert chances[rows, actions].all()
            assert np.allclose((chances * batch.mask).sum(axis=1), 1)
        batch.step(random.act(batch.obs, batch.mask))


@pytest.mark.parametrize(
    ("env_id", "name"), list(zip(ENV_IDS, ["smallest", "tight", "best", "odds", "planner", "planner"], strict=True))
)
def test_each_games_baseline(env_id, name):
    assert load_agent("baseline", env_id).name == name


@pytest.mark.parametrize(
    ("env_id", "agent", "others"),
    [
        ("HighCard-v0", "tight", ["caller", "random"]),
        ("Niuniu-v0", "best", ["random"]),
        ("NiuniuBanker-v0", "odds", ["cautious", "random"]),
        ("DouDizhu-v0", "planner", ["smallest", "largest", "random"]),
        ("DouDizhuPlay-v0", "planner", ["smallest", "largest", "random"]),
    ],
)
def test_the_baseline_clearly_beats_the_other_heuristics(env_id, agent, others):
    for other in others:
        assert evaluate(agent, env_id, other, deals=500 if agent == "planner" else 20_000).payoff_ci95[0] > 0, other


def test_random_is_uniform_over_the_legal_actions():
    agent, mask = load_agent("random", "DouDizhu-v0", seed=0), np.zeros((8000, 327), np.int8)
    mask[:, legal := [0, 63, 64, 326]] = 1
    obs = np.zeros((8000, agent.game.layout.size), np.int8)
    assert np.bincount(agent.act(obs, mask))[legal] == pytest.approx([2000] * 4, rel=0.07)
    assert agent.probabilities(obs[0], mask[0]).tolist() == (mask[0] / 4).tolist()


@pytest.mark.parametrize(("name", "card"), [("smallest", "7H"), ("largest", "BJ")])
def test_climbers_play_their_extreme_legal_card_and_pass_only_without_one(name, card):
    hands = ["5S RJ", "2H 5H 7H KH BJ", "4C"]
    assert move_of(name, after("ClimbCards-v0", hands, "5S")) == card
    assert move_of(name, after("ClimbCards-v0", hands, "RJ")) == "pass"


@pytest.mark.parametrize("jokers", [False, True])
def test_best_finds_a_bull_if_there_is_one(jokers):
    table = Table("Niuniu-v0", 0, jokers=jokers)
    agent = load_agent("best", "Niuniu-v0", jokers=jokers)
    for _ in range(300):
        table.deal()
        hand = deals(table)[0][0].split()
        assert bull(hand, table.action_name(agent.act(table.observe(), table.mask())).split()) == best_bull(hand)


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
