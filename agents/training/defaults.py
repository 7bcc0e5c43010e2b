"""Each algorithm's settings, which a game may change. The steps are sized for a laptop."""

from typing import Any

from cardgym.envs.engine.game import Game

from ..registry import agents_of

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


def default_algo(game: Game) -> str:
    return agents_of(game.id).algo


def defaults(game: Game, algo: str, device: str) -> dict[str, Any]:
    own = agents_of(game.id).defaults
    return _ALGOS[algo] | {"reward_scale": 1.0} | dict((own(game, device) if callable(own) else own).get(algo, {}))
