"""A floor under each bundled agent against its baseline, a few standard errors below its published figure."""

import numpy as np
import pytest

from cardgym.agents import evaluate, exploitability, load_agent

pytestmark = pytest.mark.slow

FLOORS = [
    ("ClimbCards-v0", {}, 3000, "win_rate", 0.375),
    ("HighCard-v0", {}, 10_000, "payoff", -1.0),
    ("Niuniu-v0", {}, 2000, "payoff", -0.005),
    ("NiuniuBanker-v0", {}, 10_000, "payoff", -0.1),
    ("DouDizhu-v0", {}, 500, "win_rate", 0.54),
    ("DouDizhuPlay-v0", {}, 500, "win_rate", 0.62),
    ("DouDizhuPlay-v0", {"scoring": "win"}, 500, "win_rate", 0.63),
]


@pytest.mark.parametrize(("env_id", "rules", "deals", "measure", "floor"), FLOORS)
def test_a_bundled_agent_is_above_its_floor_and_would_not_be_with_its_inputs_moved(
    env_id, rules, deals, measure, floor
):
    agent = load_agent("pretrained", env_id, **rules)
    assert getattr(evaluate(agent, env_id, deals=deals, **rules), measure) > floor
    first = next(name for name in ("first.weight", "0.weight") if name in agent.weights)
    moved = type(agent)(agent.game, agent.weights | {first: np.roll(agent.weights[first], 7, axis=1)}, agent.details)
    assert getattr(evaluate(moved, env_id, deals=deals, **rules), measure) < floor


@pytest.mark.parametrize(("players", "most"), [(2, 0.5), (3, 1)])
def test_the_highcard_agents_are_near_an_equilibrium(players, most):
    result = exploitability("pretrained", "HighCard-v0", players=players)
    assert result.exact and result.nash_conv <= most
