"""Chinese card games for reinforcement learning. Importing this package registers its ids with Gymnasium."""

from cardgym.envs.registry import register_with_gymnasium as _register
from cardgym.envs.views.players import load_opponents_with as _load_opponents_with

__version__ = "0.1.0"

_load_opponents_with("cardgym.agents.loader:load_opponents")
_register()
