import numpy as np
import pytest

from cardgym.agents import load_agent
from cardgym.agents.moves import after_move, likeliest_moves
from cardgym.agents.trained import TrainedAgent
from cardgym.envs import Table


def test_a_moves_probability_includes_its_kickers():
    table = Table("DouDizhuPlay-v0", hands=["33345", "6", "7"])
    advice = likeliest_moves(load_agent("random", "DouDizhuPlay-v0"), table, 10)
    # Six first actions: 3, 4, 5, 33, 333, and 333 with a solo, which then has two kickers to choose from.
    expected = dict.fromkeys(["3", "4", "5", "33", "333"], 1 / 6) | dict.fromkeys(["3334", "3335"], 1 / 12)
    assert dict(advice) == pytest.approx(expected)
    assert [chance for _, chance in advice] == sorted(dict(advice).values(), reverse=True)
    assert table.log() == []


def test_a_greedy_network_advises_with_its_own_probabilities():
    class Network(TrainedAgent):
        def logits(self, obs, mask):
            return np.log([[1, 6, 3, 1, 1, 1]])

    table = Table("ClimbCards-v0", hands=["3S 7D KD", "3H", "4C"])
    advice = likeliest_moves(Network(table.game, {}, {"samples": False}), table, 2)
    assert advice == [("7D", pytest.approx(0.6)), ("KD", pytest.approx(0.3))]


def test_an_agent_of_single_hands_is_not_told_of_hands_to_come():
    seen, table = [], Table("HighCard-v0", rounds=10)

    def folder(obs, mask):
        seen.append(obs[table.game.layout.slices["hands_left"]].item())
        return 0

    for rounds in (1, 10):
        after_move(load_agent(folder, "HighCard-v0", rounds=rounds), table)
    assert seen == [0, pytest.approx(0.9)]
