"""Hand-written players. Like all agents they see only the observation and the mask."""

import importlib

from cardgym.envs.engine.game import Game

from ..agent import Agent

_DOUDIZHU = ["doudizhu:Planner", "doudizhu:Smallest", "doudizhu:Largest", "rlcard:RLCard"]
# Each game's baseline comes first.
_HEURISTICS = {
    "ClimbCards-v0": ["climb_cards:Smallest", "climb_cards:Largest"],
    "HighCard-v0": ["high_card:Tight", "high_card:Caller"],
    "Niuniu-v0": ["niuniu:Best"],
    "NiuniuBanker-v0": ["niuniu_banker:Odds", "niuniu_banker:Cautious"],
    "DouDizhu-v0": _DOUDIZHU,
    "DouDizhuPlay-v0": _DOUDIZHU,
}
OUTSIDERS = {"rlcard"}  # others' agents: they need the `peers` extra, and are kept for measuring


def _paths(env_id: str) -> dict[str, str]:
    return {path.split(":")[1].lower(): path for path in [*_HEURISTICS.get(env_id, []), "uniform:Random"]}


def heuristic_names(env_id: str) -> list[str]:
    """A game's heuristics, the baseline first and `random` last."""
    return list(_paths(env_id))


def load_heuristic(name: str, game: Game) -> Agent:
    module, kind = _paths(game.id)[name].split(":")
    agent: Agent = getattr(importlib.import_module(f".{module}", __package__), kind)(game)
    agent.name = name
    return agent
