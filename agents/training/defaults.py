"""Each algorithm's settings, and what each game changes in them. The steps are sized for a laptop."""

from typing import Any

from cardgym.envs.engine.game import Game

_NETWORK = {"width": 128, "layers": 2, "threads": 1, "gamma": 1.0}
_ON_POLICY = _NETWORK | {"learning_rate": 2e-3, "gae_lambda": 0.9, "value_weight": 0.5}
_ON_POLICY |= {"entropy": 0.01, "final_entropy": 0.01}
_ALGOS: dict[str, dict[str, Any]] = {
    "ppo": _ON_POLICY
    | {"steps": 4_000_000, "tables": 512, "rollout": 16, "batch_size": 2048, "epochs": 2, "clip": 0.2},
    "a2c": _ON_POLICY | {"steps": 3_000_000, "tables": 512, "rollout": 4},
    "dqn": _NETWORK | {"steps": 1_000_000, "tables": 256, "rollout": 4, "batch_size": 512, "epochs": 4},
    "selfplay": _ON_POLICY | {"steps": 6_000_000, "tables": 2048, "rollout": 8, "epochs": 1, "clip": 0.2},
}
_ALGOS["dqn"] |= {"learning_rate": 1e-3, "buffer_size": 100_000}
_ALGOS["selfplay"] |= {"muon_rate": 5e-3, "gae_lambda": 0.85, "value_weight": 2.0, "magnet": 0.0, "init": None}
_ALGOS["selfplay"] |= {"entropy": 0.1, "final_entropy": 0.03, "barrier": 0.0}
ALGOS = tuple(_ALGOS)

# Among `planner`s a beginner wins only as a peasant whose partner goes out, so it would learn to pass.
_WITHIN_REACH = {"opponents": ["smallest"]}
_DOUDIZHU: dict[str, dict[str, Any]] = {
    "ppo": _WITHIN_REACH | {"steps": 1_000_000, "epochs": 1, "batch_size": 512},
    "a2c": _WITHIN_REACH | {"steps": 1_000_000},
    "dqn": _WITHIN_REACH | {"steps": 500_000},
    "selfplay": {"steps": 50_000_000, "tables": 4096, "rollout": 16, "threads": 2},
}
_DOUDIZHU_ON_GPU = {"steps": 10**9, "tables": 32_768, "width": 768, "layers": 3, "muon_rate": 1.5e-3}
_DOUDIZHU_ON_GPU |= {"learning_rate": 4e-4, "entropy": 0.08, "final_entropy": 0.02}
# Finding a bull is a search, which a policy must not give up on early: so Niuniu has a large entropy bonus.
_NIUNIU = {"entropy": 0.15, "final_entropy": 0.15}
_GAMES: dict[str, dict[str, dict[str, Any]]] = {
    "Niuniu-v0": {
        "ppo": _NIUNIU
        | {"steps": 1_600_000, "width": 256, "tables": 1024, "rollout": 8, "batch_size": 1024, "learning_rate": 3e-3},
        "selfplay": _NIUNIU | {"final_entropy": 0.1},
    },
    "NiuniuBanker-v0": {
        "ppo": {"steps": 5_000_000, "width": 64, "entropy": 0.03, "final_entropy": 0.0, "gae_lambda": 1.0},
        "selfplay": {"width": 64, "magnet": 0.3, "entropy": 0.02, "final_entropy": 0.0},
    },
    "HighCard-v0": {
        "ppo": {"steps": 3_000_000, "entropy": 0.02, "final_entropy": 0.0},
        "selfplay": {"steps": 8_000_000, "width": 64, "magnet": 0.3, "barrier": 1e-3}
        | {"entropy": 0.01, "final_entropy": 0.003},
    },
    "DouDizhu-v0": _DOUDIZHU,
    "DouDizhuPlay-v0": _DOUDIZHU,
}


def default_algo(game: Game) -> str:
    return "selfplay" if _GAMES.get(game.id) is _DOUDIZHU else "ppo"


def _reward_scale(game: Game) -> float:
    """About one over a typical payoff."""
    rules = game.rules
    if game.id == "HighCard-v0":
        chips = rules["chips"]
        return float(5 / (max(chips) if isinstance(chips, list) else chips))
    if game.id == "DouDizhuPlay-v0":
        return 0.7 if rules["scoring"] == "win" else 0.35
    return {"NiuniuBanker-v0": 0.05, "DouDizhu-v0": 0.12}.get(game.id, 1.0)


def defaults(game: Game, algo: str, device: str) -> dict[str, Any]:
    values = _ALGOS[algo] | _GAMES.get(game.id, {}).get(algo, {}) | {"reward_scale": _reward_scale(game)}
    return values | _DOUDIZHU_ON_GPU if device != "cpu" and algo == default_algo(game) == "selfplay" else values
