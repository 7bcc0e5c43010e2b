"""A sample of the turns of the whole run, from which the average policy learns."""

import numpy as np

from cardgym.envs.core.game import Game
from cardgym.envs.jit.compiler import Array

MOST_BYTES, MOST_TURNS = 2**27, 2**19
_POWER = 2  # a turn counts as this power of its time in the run, so that the first blunders fade


class Reservoir:
    """Each turn is an observation and the policy's probabilities there, which are 0 only at illegal actions."""

    def __init__(self, game: Game, dtype: type, random: np.random.Generator) -> None:
        room = min(MOST_BYTES // (np.dtype(dtype).itemsize * game.layout.size + 4 * game.actions), MOST_TURNS)
        self.obs: Array = np.empty((room, game.layout.size), dtype)
        self.chances = np.empty((room, game.actions), np.float32)
        self.random, self.held, self.offered = random, 0, 0

    @property
    def is_full(self) -> bool:
        return self.held == len(self.obs)

    def offer(self, obs: Array, mask: Array, chances: Array) -> None:
        """Reservoir sampling: a new turn takes a random one's place, ever more rarely."""
        self.offered += len(obs)
        kept = np.flatnonzero(self.random.random(len(obs)) * self.offered < (_POWER + 1) * len(self.obs))
        places = self.random.integers(len(self.obs), size=len(kept))
        free = min(len(self.obs) - self.held, len(kept))
        places[:free], self.held = self.held + np.arange(free), self.held + free
        self.obs[places], self.chances[places] = obs[kept], np.maximum(chances[kept], 1e-30) * mask[kept]

    def draw(self, count: int) -> tuple[Array, Array, Array]:
        """Observations, masks and probabilities."""
        places = self.random.integers(self.held, size=count)
        chances = self.chances.take(places, axis=0)
        return self.obs.take(places, axis=0), (chances > 0).view(np.int8), chances
