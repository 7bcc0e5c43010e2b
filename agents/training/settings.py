"""The settings that every run has. Each algorithm extends them with its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Self

from annotated_types import Interval

from cardgym.envs.core.game import Game
from cardgym.envs.jit.compiler import MAX_THREADS
from cardgym.envs.registry import load_game

from ..agent import AgentSpec
from ..loader import one_or_each
from ..runs.snapshots import MAX_SNAPSHOTS

Given = Mapping[str, Any]  # some settings, by name


def between(low: float, high: float) -> Interval:
    """A setting's range, as in `Annotated[int, between(1, 16)]`."""
    return Interval(ge=low, le=high)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings that every run has, each of which `train` takes by name.

    An algorithm's own settings are a frozen dataclass that extends this one. Each field becomes an argument of `train`
    and a flag of the command, with its docstring as the help. Its value is checked against its type by pydantic, so
    `Annotated[int, annotated_types.Ge(1)]` gives it a range. A number, a bool, text, a `Path`, an `AgentSpec` and a
    tuple of those have flags. A dict is stored too. Any other object, such as a function, is passed again on resuming.

    `cardgym train --env ID --algo ALGO --help` shows an algorithm's settings, with their defaults for that game.
    """

    env: str = ""
    """The environment's id, such as ClimbCards-v0."""
    rules: dict[str, Any] = field(default_factory=dict)
    """The game's options."""
    algo: str = ""
    """ppo, a2c, dqn, selfplay, equilibrium, imitate, or an algorithm that you registered."""
    opponents: tuple[AgentSpec, ...] = ("baseline",)
    """One agent spec, or one for each other seat. The learning curve is measured against them, and ppo, a2c and dqn
    also train against them, unless they have a pool."""
    seed: Annotated[int, between(0, 2**63 - 1)] = 0
    """On a CPU, the same seed, steps and threads give the same agent."""
    steps: Annotated[int, between(1, 10**15)] | None = 4_000_000
    """Stop after this many decisions, rounded up to a whole update."""
    minutes: Annotated[float, between(0.001, 10**6)] | None = None
    """Stop after this time, or at --steps if that is given too and comes first."""
    snapshots: Annotated[int, between(0, MAX_SNAPSHOTS)] = 0
    """Keep this many agents, evenly spaced along the run. The last is the final agent."""
    threads: Annotated[int, between(1, MAX_THREADS)] = 1
    """Threads for the tables and for torch, in each process."""
    device: str = "cpu"
    """cpu, cuda or cuda:N."""

    @cached_property
    def game(self) -> Game:
        """The game under these rules."""
        return load_game(self.env, **self.rules)

    @property
    def opponent_specs(self) -> AgentSpec | list[AgentSpec]:
        """`opponents`, as the environments and `evaluate` take them."""
        return one_or_each(self.opponents)

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent after these steps and seconds."""
        by_steps = steps / self.steps if self.steps else 0
        return min(1.0, max(by_steps, seconds / (60 * self.minutes) if self.minutes else 0))

    # An algorithm may extend the next five, which `defaults.py` calls in this order.

    @classmethod
    def rules_for(cls, given: Given) -> dict[str, Any]:
        """The game's options, where they follow from other settings."""
        return dict(given.get("rules", {}))

    @classmethod
    def defaults_for(cls, game: Game, chosen: Given) -> dict[str, object]:
        """Defaults that depend on the game, or on what the game's own defaults and the user have `chosen`."""
        return {}

    def implied(self, given: Given, usual: Self) -> dict[str, object]:
        """Values that follow from those that are given. `usual` has the defaults."""
        return {"steps": None} if "minutes" in given else {}

    def check(self) -> None:
        """Refuse settings that cannot go together."""

    def idle(self, given: Given) -> dict[str, str]:
        """The settings that the others leave with nothing to do, each with what it needs. They cannot be given."""
        return {}
