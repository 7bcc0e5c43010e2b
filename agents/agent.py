"""The agent interface."""

from typing import Any

import numpy as np

from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError


class Agent:
    """A policy that sees only observations and masks, and keeps no memory between calls.

    `load_agent` returns one. A subclass overrides `choose` if it is deterministic, `distribution` if it samples, or
    both. They take checked batches; `act` and `probabilities` are the forgiving forms for users.
    """

    name = "agent"
    game: Game

    def __init__(self, game: Game | None = None) -> None:
        """With no game, it gets the one that it is loaded for."""
        if game is not None:
            self.game = game
        self.seed(None)

    @classmethod
    def defines(cls, *methods: str) -> bool:
        """Whether a subclass overrides any of these."""
        return any(getattr(cls, method) is not getattr(Agent, method) for method in methods)

    def seed(self, seed: int | None) -> None:
        """Start the agent's random choices again."""
        self.random = np.random.default_rng(seed_key(seed, "agent"))

    def choose(self, obs: Array, mask: Array) -> Array:
        """One action for each row."""
        return sample(self.distribution(obs, mask), self.random)

    def distribution(self, obs: Array, mask: Array) -> Array:
        """Each row's probabilities, as `float64`."""
        return one_hot(self.choose(obs, mask), mask.shape[1])

    def act(self, obs: Any, mask: Any) -> Any:
        """Legal actions for a batch `(n, obs), (n, actions)`, or one integer for one row."""
        actions = self.choose(*self._batch(obs, mask))
        return actions if np.ndim(mask) == 2 else int(actions[0])

    def probabilities(self, obs: Any, mask: Any) -> Array:
        """The distribution that `act` draws from, in the shape of the mask."""
        return self.distribution(*self._batch(obs, mask)).reshape(np.shape(mask))

    def _batch(self, obs: Any, mask: Any) -> tuple[Array, Array]:
        obs, mask, game = np.asarray(obs), np.asarray(mask), self.game
        if mask.shape[-1:] != (game.actions,) or mask.ndim > 2 or obs.shape != (*mask.shape[:-1], game.layout.size):
            raise InputError(
                f"{game.id} has observations of {game.layout.size} numbers and masks of {game.actions}, "
                f"but the agent was given shapes {obs.shape} and {mask.shape}"
            )
        obs = np.ascontiguousarray(obs, np.int8 if obs.dtype == np.int8 else np.float32)
        mask = np.ascontiguousarray(mask if mask.dtype == np.int8 else mask != 0, np.int8)
        obs, mask = obs.reshape(-1, game.layout.size), mask.reshape(-1, game.actions)
        self._refuse_empty(mask)
        return obs, mask

    def _refuse_empty(self, mask: Array) -> None:
        if not mask.any(axis=1).all():
            raise InputError(NO_LEGAL_ACTION)


NO_LEGAL_ACTION = "a mask allows no action: the episode is over, or it is not this seat's turn"


def one_hot(actions: Array, size: int) -> Array:
    return (actions[:, None] == np.arange(size)).astype(np.float64)


def sample(probabilities: Array, random: np.random.Generator) -> Array:
    """One draw from each row; never an action whose probability is 0."""
    running = probabilities.cumsum(axis=1)
    return np.asarray((running > random.random((len(running), 1)) * running[:, -1:]).argmax(axis=1))


def masked_softmax(logits: Array, mask: Array) -> Array:
    logits = np.where(mask, logits.astype(np.float64), -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
