"""Chinese card games for reinforcement learning. Importing this package registers its ids with Gymnasium."""

from cardgym.envs.registry import register_with_gymnasium as _register

__version__ = "0.1.0"

_register()
