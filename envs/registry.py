"""The ids, and the games behind them."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from .engine.game import Game
from .errors import unknown

if TYPE_CHECKING:
    from .views.aec import CardAECEnv

_GAMES = {
    "ClimbCards-v0": "climb_cards:ClimbCards",
    "HighCard-v0": "high_card:HighCard",
    "Niuniu-v0": "niuniu:Niuniu",
    "NiuniuBanker-v0": "niuniu_banker:NiuniuBanker",
    "DouDizhu-v0": "doudizhu:DouDizhu",
    "DouDizhuPlay-v0": "doudizhu:DouDizhuPlay",
}
ENV_IDS = tuple(_GAMES)


def game_class(env_id: str) -> type[Game]:
    if env_id not in ENV_IDS:
        raise unknown("environment", env_id, ENV_IDS)
    module, name = _GAMES[env_id].split(":")
    found: type[Game] = getattr(importlib.import_module(f".games.{module}", __package__), name)
    return found


def built_in_folder(env_id: str) -> str | None:
    """The name of a built-in game's folder; `None` for any other id."""
    return _GAMES[env_id].partition(":")[0] if env_id in _GAMES else None


def load_game(env_id: str, /, **rules: Any) -> Game:
    """The game of an id, under checked options."""
    game = game_class(env_id)
    options = [field.name for field in game.option_fields()]
    for name in rules:
        if name not in options:
            raise unknown("rule", name, options, env_id)
    return game(**rules)


def layout(env_id: str, **rules: Any) -> dict[str, slice]:
    """Each observation field's name and its slice of the vector.

    >>> layout("ClimbCards-v0")["hand"]
    slice(0, 75, None)
    """
    return dict(load_game(env_id, **rules).layout.slices)


def aec_env(env_id: str, render_mode: str | None = None, **rules: Any) -> "CardAECEnv":
    """PettingZoo's turn-based view of a game, with agents `player_0`, `player_1` and so on."""
    from .views.aec import CardAECEnv

    return CardAECEnv(env_id, render_mode, **rules)


def register_with_gymnasium() -> None:
    for env_id in ENV_IDS:
        if env_id not in gymnasium.registry:
            gymnasium.register(
                env_id,
                entry_point="cardgym.envs.views.single:CardEnv",
                vector_entry_point="cardgym.envs.views.vector:CardVectorEnv",
                kwargs={"env_id": env_id},
            )
