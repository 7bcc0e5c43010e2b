"""What exact exploitability and solving ask of a game's tree. A game may register one that is faster than the usual."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from cardgym.envs.errors import InputError

from .agent import Agent

if TYPE_CHECKING:
    from .kinds.trained import TrainedAgent

# How discounted CFR (Brown and Sandholm, 2019) weighs earlier positive regrets, negative regrets and strategies.
ALPHA, BETA, GAMMA = 1.5, 0.0, 2.0


class NoTree(InputError):
    """A game whose tree cannot be listed, most often because it is past the limit."""


class Solver(Protocol):
    """An iterative search for an equilibrium."""

    iterations: int

    def iterate(self) -> None: ...

    def nash_conv(self) -> float:
        """That of the average strategy so far."""

    def agent(self) -> "TrainedAgent":
        """The average strategy so far."""


class GameTree(Protocol):
    """Every way that an episode can go, under one set of options."""

    @property
    def cost(self) -> float:
        """The work of one iteration, in steps of some 50 numbers. It decides the default number of iterations.

        A tree may put off its building until this is read, and raise `NoTree` only then. It should then have a
        quick `estimated_cost()`, by which a training run decides whether it can afford the tree.
        """

    def values_and_best(
        self, agent: Agent, progress: Callable[[float], None] | None = None
    ) -> tuple[list[float], list[float]]:
        """Each seat's expected payoff when the agent holds all the seats, and that of its best response."""

    def solver(self) -> Solver: ...
