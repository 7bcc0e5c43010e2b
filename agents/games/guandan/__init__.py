"""Guandan's agents and training defaults."""

from pathlib import Path

from cardgym.agents.registry import SettingsByAlgo, register_agents
from cardgym.envs.core.game import Game
from cardgym.envs.phrase import Phrase

from .features import FEATURES
from .heuristics import Largest, Planner, Smallest
from .match_features import MATCH_FEATURES

PRETRAINED = Path(__file__).parent / "pretrained"  # one agent plays both ids
HEURISTICS = {"planner": Planner, "smallest": Smallest, "largest": Largest}
LABELS = {
    "planner": Phrase("Planner", "规划型"),
    "smallest": Phrase("Smallest first", "先出小牌"),
    "largest": Phrase("Largest first", "先出大牌"),
}
_FEATURES = {"Guandan-v0": [MATCH_FEATURES, FEATURES], "GuandanPlay-v0": [FEATURES, MATCH_FEATURES]}
_PPO = {
    "steps": 2_000_000,
    "tables": 1024,
    "epochs": 1,
    "optimiser": "muon",
    "learning_rate": 4e-3,
    "entropy": 0.03,
    "final_entropy": 0.01,
}
_SELFPLAY = {
    "reward_scale": 0.4,
    "steps": 50_000_000,
    "tables": 4096,
    "rollout": 32,
    "gae_lambda": 0.95,  # a hand is long, so a lower one lets the critic's errors mislead the policy
    "learn_share": 0.3,
    "centre_inputs": True,  # without it, most of the network's units die
    "threads": 2,
}


def defaults(game: Game, device: str) -> SettingsByAlgo:
    scale = {"reward_scale": 0.4 if game.hands_per_episode == 1 else 1.0}
    # A2C and DQN learn slowly, so they train against `smallest`. Against `planner`, a beginner's moves seldom matter.
    within_reach = scale | {"opponents": ["smallest"]}
    return {
        "ppo": scale | _PPO,
        "a2c": within_reach | {"steps": 1_000_000},
        "dqn": within_reach | {"steps": 500_000},
        "dmc": {"reward_scale": 0.4, "steps": 50_000_000, "tables": 2048, "threads": 2},
        "imitate": {"steps": 2_000_000, "tables": 1024},
        "selfplay": _SELFPLAY,
    }


for env_id, features in _FEATURES.items():
    register_agents(
        env_id, HEURISTICS, defaults, algo="selfplay", features=features, labels=LABELS, pretrained=PRETRAINED
    )
