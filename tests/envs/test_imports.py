from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PLAY_WITH_HEURISTICS = """
import sys
import gymnasium as gym
from cardgym import agents, envs

for env_id in envs.ENV_IDS:
    env = gym.make(env_id)
    obs, info = env.reset(seed=0)
    env.step(agents.load_agent("baseline", env_id).act(obs, info["action_mask"]))
agents.evaluate("random", "ClimbCards-v0", deals=10)
print([name for name in ("torch", "stable_baselines3", "matplotlib") if name in sys.modules])
"""

IMPORT_AT_THE_ROOT = """
import envs, agents.loader, envs.games.climb_cards
from envs.table import Table
import cardgym.agents, cardgym.envs

assert envs is cardgym.envs and agents is cardgym.agents
assert Table is cardgym.envs.Table and agents.loader is cardgym.agents.loader
print(envs.games.climb_cards.__name__, envs.table.__spec__.name)
"""


def test_playing_with_heuristics_loads_no_torch(python):
    done = python("-c", PLAY_WITH_HEURISTICS)
    assert done.stdout.strip() == "[]", done.stderr


def test_at_the_root_of_a_clone_envs_and_agents_are_cardgyms_own(python):
    import cardgym.envs

    if Path(cardgym.envs.__file__).parents[1] != ROOT:
        pytest.skip("cardgym is not installed from this clone")
    done = python("-c", IMPORT_AT_THE_ROOT, cwd=ROOT)
    assert done.stdout.split() == ["cardgym.envs.games.climb_cards", "cardgym.envs.table"], done.stderr


def test_a_users_own_envs_and_agents_do_not_collide(python, tmp_path):
    for name in ("envs", "agents"):
        (tmp_path / f"{name}.py").write_text("MINE = True\n")
    done = python("-c", "import cardgym.agents, envs, agents; print(envs.MINE and agents.MINE)")
    assert done.stdout.strip() == "True", done.stderr
