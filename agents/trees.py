"""What exact exploitability and solving ask of a game's tree. A game may register one that is faster than the usual."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from cardgym.envs.errors import InputError

from .agent import Agent


class TreeTooLarge(InputError):
    """A game whose tree is past the limit."""


class Solver(Protocol):
    """An iterative search for an equilibrium."""

    iterations: int

    def iterate(self) -> None: ...

    def nash_conv(self) -> float:
        """That of the average strategy so far."""

    def save(self, folder: Path) -> Agent:
        """Store the average strategy as an agent, and return that."""


class GameTree(Protocol):
    """Every way that an episode can go, under one set of options."""

    @property
    def choices(self) -> int:
        """Its size, by which the default number of iterations is chosen."""

    def values_and_best(
        self, agent: Agent, progress: Callable[[float], None] | None = None
    ) -> tuple[list[float], list[float]]:
        """Each seat's expected payoff when the agent holds all the seats, and that of its best response."""

    def solver(self) -> Solver: ...
