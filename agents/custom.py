"""Users' own players behind the agent interface. What they return is checked, since kernels trust it."""

from typing import Any

import numpy as np

from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, quoted

from .agent import Agent, one_hot


def situation(game: Game, obs: Array, mask: Array) -> str:
    """A turn in words, from what the agent was shown."""
    fields = []
    for name, place in game.layout.slices.items():
        values = obs[place]
        if len(values) > 8 and values.any():
            fields.append(f"{name} is not 0 at {np.flatnonzero(values).tolist()}")
        elif values.any():
            fields.append(f"{name}=[{', '.join(f'{value:.4g}' for value in values)}]")
    return f"In {game.id} its legal actions were {np.flatnonzero(mask).tolist()}, and it saw: {'; '.join(fields)}"


class CustomAgent(Agent):
    """An object with `act(obs, mask)` for batches, and perhaps `probabilities` and `seed`."""

    def __init__(self, game: Game, player: Any, name: str) -> None:
        self.game, self.player, self.name = game, player, name
        self._has_probabilities = hasattr(player, "probabilities")
        if isinstance(player, Agent):  # a user's subclass, perhaps made with no arguments
            if not player.defines("act", "choose", "distribution"):
                raise InputError(f"the agent {quoted(name)} must define act, choose or distribution")
            player.game = getattr(player, "game", game)
            self._has_probabilities = player.defines("probabilities", "distribution")

    def seed(self, seed: int | None) -> None:
        if callable(getattr(self.player, "seed", None)):
            self.player.seed(seed)

    def _answer(self, obs: Array, mask: Array) -> Any:
        return self.player.act(obs, mask)

    def _fault(self, what: str, obs: Array, mask: Array, row: int = 0) -> InputError:
        return InputError(f"the agent {quoted(self.name)} {what}. {situation(self.game, obs[row], mask[row])}")

    def _numbers(self, answer: Any, what: str, shape: tuple[int, ...], obs: Array, mask: Array) -> Array:
        try:
            numbers = np.asarray(answer)
        except (ValueError, TypeError):
            numbers = np.asarray(None)
        if numbers.dtype.kind not in "iuf":
            raise self._fault(f"returned {quoted(answer)}, not {what}", obs, mask)
        if numbers.shape != shape:
            raise self._fault(f"returned {what} of shape {numbers.shape}, not {shape}", obs, mask)
        if np.isnan(numbers).any():
            raise self._fault(f"returned NaN among its {what}", obs, mask, int(np.argwhere(np.isnan(numbers))[0, 0]))
        return numbers

    def choose(self, obs: Array, mask: Array) -> Array:
        actions = self._numbers(self._answer(obs.astype(np.float32), mask.copy()), "actions", (len(mask),), obs, mask)
        legal = (one_hot(actions, mask.shape[1]) * mask).any(axis=1)
        if not legal.all():
            row = int(legal.argmin())
            raise self._fault(f"chose the illegal action {actions[row]}", obs, mask, row)
        return actions.astype(np.int64)

    def distribution(self, obs: Array, mask: Array) -> Array:
        if not self._has_probabilities:
            return self._deterministic(obs, mask)
        answer = self.player.probabilities(obs.astype(np.float32), mask.copy())
        chances = self._numbers(answer, "probabilities", mask.shape, obs, mask).astype(np.float64)
        faults = {
            "gave an illegal action a probability": ((chances > 1e-6) & (mask == 0)).any(axis=1),
            "returned probabilities that are negative, or do not sum to 1": (chances < 0).any(axis=1)
            | (np.abs(chances.sum(axis=1) - 1) > 1e-3),
        }
        for what, rows in faults.items():
            if rows.any():
                raise self._fault(what, obs, mask, int(rows.argmax()))
        chances *= mask != 0
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def _deterministic(self, obs: Array, mask: Array) -> Array:
        """Take a player with no `probabilities` as deterministic, and ask again to see that it is."""
        actions = self.choose(obs, mask)
        for _ in range(max(1, 32 // max(1, len(actions)))):
            if (changed := self.choose(obs, mask) != actions).any():
                what = "answers the same turn differently, so it needs a probabilities(obs, mask) method"
                raise self._fault(what, obs, mask, int(changed.argmax()))
        return one_hot(actions, mask.shape[1])


class FunctionAgent(CustomAgent):
    """A function `(obs, mask) -> action` of one row."""

    def _answer(self, obs: Array, mask: Array) -> Any:
        return [self.player(*turn) for turn in zip(obs, mask, strict=True)]
