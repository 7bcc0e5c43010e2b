"""The games as other libraries expect them. Each view is written once, for any game."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .aec import CardAECEnv


def aec_env(env_id: str, render_mode: str | None = None, **rules: Any) -> "CardAECEnv":
    """PettingZoo's turn-based view of a game, with agents `player_0`, `player_1` and so on.

    Args:
        env_id: The game's id.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        **rules: The game's options.
    """
    from .aec import CardAECEnv  # PettingZoo takes time to import

    return CardAECEnv(env_id, render_mode, **rules)
