"""Keeps the games that a test registers out of the other tests."""

from contextlib import contextmanager
from unittest import mock

import gymnasium as gym

from cardgym.envs import registry


@contextmanager
def temporary_games():
    """Forget, on leaving, every game that was registered within: both in cardgym and in Gymnasium."""
    with mock.patch.dict(registry._GAMES), mock.patch.dict(gym.registry):
        yield
