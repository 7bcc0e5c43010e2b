"""What each id has for its agents: heuristics, training defaults, features and bundled weights."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cardgym.envs.engine.game import Game
from cardgym.envs.errors import unknown
from cardgym.envs.registry import built_in_folder, game_class

from .features import Features
from .uniform import Random

SettingsByAlgo = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class GameAgents:
    """The arguments of `register_agents`."""

    heuristics: Mapping[str, Any] = field(default_factory=dict)
    defaults: SettingsByAlgo | Callable[[Game, str], SettingsByAlgo] = field(default_factory=dict)
    algo: str = "ppo"
    features: Sequence[Features] = ()
    pretrained: Path | None = None
    outsiders: Sequence[str] = ()


_REGISTERED: dict[str, GameAgents] = {}


def register_agents(
    env_id: str,
    heuristics: Mapping[str, Any] | None = None,
    defaults: SettingsByAlgo | Callable[[Game, str], SettingsByAlgo] | None = None,
    *,
    algo: str = "ppo",
    features: Sequence[Features] = (),
    pretrained: Path | None = None,
    outsiders: Sequence[str] = (),
) -> None:
    """Give a registered game its own agents and training defaults. Without any, its baseline is `random`.

    Args:
        env_id: The game's id.
        heuristics: Agents by name. The first is the game's `baseline`.
        defaults: Training settings by algorithm, such as `{"ppo": {"steps": 200_000}}`; or a function that makes
            them from the game, with its options, and the device.
        algo: The algorithm that trains the game unless another is asked for.
        features: The sets of features that its networks may be shown. New runs use the first.
        pretrained: A folder that holds the agent `pretrained`, in a folder named after the id.
        outsiders: Those of the heuristics that are others' work, and only ever measured against on request.
    """
    game_class(env_id)
    _REGISTERED[env_id] = GameAgents(heuristics or {}, defaults or {}, algo, features, pretrained, outsiders)


def agents_of(env_id: str) -> GameAgents:
    """What is registered for an id. A built-in game's folder here has the name of its folder among the games."""
    if env_id not in _REGISTERED and (folder := built_in_folder(env_id)):
        package = f"{__package__}.games.{folder}"
        if find_spec(package):
            importlib.import_module(package)
    return _REGISTERED.get(env_id, GameAgents())


def heuristics_of(env_id: str) -> dict[str, Any]:
    """A game's heuristics, the baseline first and `random` last."""
    return {**agents_of(env_id).heuristics, "random": Random}


def heuristic_names(env_id: str) -> list[str]:
    return list(heuristics_of(env_id))


def features_named(env_id: str, name: str) -> Features:
    known = {features.name: features for features in agents_of(env_id).features}
    if name not in known:
        raise unknown("set of features", name, known, env_id)
    return known[name]
