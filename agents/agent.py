"""The agent interface, and what may stand for an agent."""

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, Protocol, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cardgym.envs.core.chance import seed_key
from cardgym.envs.core.game import Game
from cardgym.envs.errors import InputError, quoted
from cardgym.envs.infostate.position import Position
from cardgym.envs.jit.compiler import Array
from cardgym.envs.runner.players import AgentRunner, CompiledPolicy

from .training_deals import NO_DEALS

Form: TypeAlias = Literal["plain", "memory", "moves", "pool"]
AgentState: TypeAlias = Array | tuple[Array, ...]  # an agent's `state`: a row for each row of `obs`
DealAndActions: TypeAlias = tuple[Sequence[int], Sequence[int]]  # the dealt part of `state.deck`, and the actions since

NO_LEGAL_ACTION = "a mask allows no action: the episode is over, or it is not this seat's turn"
_NOT_PLAIN = {"memory": "has a memory", "moves": "plays by moves", "pool": "is a pool"}


class Agent:
    """A player for one game, as `load_agent` returns it. It is shown only what its seat may know.

    To write a plain agent, override `choose` if it is deterministic, `distribution` if it samples, or both. They take
    checked batches; `act` and `probabilities` are the forgiving forms for users.

    Args:
        game: The game with its options. With none, the agent gets the one that it is loaded for.

    Attributes:
        name: What messages and results call it.
        form: `"plain"`; `"memory"` if it has `initial_state` and `act` takes a state; `"moves"` if it has `move` in
            place of `act`; or `"pool"`.
        random: The generator behind its random choices.

    Example:
        >>> from cardgym.agents import load_agent
        >>> class Lowest(Agent):
        ...     def choose(self, obs, mask):
        ...         return mask.argmax(axis=1)
        >>> load_agent(Lowest, "Niuniu-v0").act(np.zeros(83), np.ones(10))
        0
    """

    name = "agent"
    game: Game
    form: Form = "plain"
    training_deals: Array = NO_DEALS  # marks of the recorded deals that it learned from
    reads_raw_observations: ClassVar[bool] = False  # so `act` warns of ones that are out of bounds

    def __init__(self, game: Game | None = None) -> None:
        if game is not None:
            self.game = game
        self.seed(None)

    def seed(self, seed: int | None) -> None:
        """Start the agent's random choices again. `None` takes a fresh seed."""
        self.random = np.random.default_rng(seed_key(seed, "agent"))

    def act(self, obs: ArrayLike, mask: ArrayLike) -> Any:
        """Choose legal actions.

        Args:
            obs: One observation, or a batch `(n, obs)`.
            mask: The legal actions' flags: one row, or `(n, actions)`.

        Returns:
            An `int` for one row, or an array of `n` actions.
        """
        actions = self.choose(*self._batch(obs, mask))
        return actions if np.ndim(mask) == 2 else int(actions[0])

    def probabilities(self, obs: ArrayLike, mask: ArrayLike) -> Array:
        """The distribution that `act` draws from for the same arguments, in the shape of the mask."""
        return self.distribution(*self._batch(obs, mask)).reshape(np.shape(mask))

    def snapshot(self) -> Self:
        """A frozen copy: further training of the model behind this agent does not change it.

        Returns:
            An agent that shares nothing with this one. A function is not copied, nor is what it refers to.
        """
        try:
            return copy.deepcopy(self, {id(self.game): self.game})
        except (TypeError, RuntimeError, copy.Error) as error:
            raise InputError(f"the agent {quoted(self.name)} cannot be copied: {error}") from None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Store a trained agent in a folder, which is then an agent spec. Any other says why it cannot be stored.

        Args:
            folder: It is made if need be. An agent that is already there is replaced.
        """
        raise InputError(
            f"the agent {quoted(self.name)} cannot be saved: it is code, and an agent's folder holds only weights. "
            "Use its name, or module:name, as the spec"
        )

    def choose(self, obs: Array, mask: Array) -> Array:
        """One action for each row of a checked batch."""
        self.require_plain("act(obs, mask)")
        return sample(self.distribution(obs, mask), self.random)

    def distribution(self, obs: Array, mask: Array) -> Array:
        """The probabilities for each row of a checked batch, as `float64`."""
        self.require_plain("probabilities(obs, mask)")
        return one_hot(self.choose(obs, mask), mask.shape[1])

    # The rest is for cardgym's own code, and may change.

    @classmethod
    def defines(cls, *methods: str) -> bool:
        """Whether a subclass overrides any of these."""
        return any(getattr(cls, method) is not getattr(Agent, method) for method in methods)

    @property
    def uses_chance(self) -> bool:
        """Whether the seed can change its play."""
        return True

    def compiled_policy(self) -> CompiledPolicy | None:
        """`choose` as a kernel, if there is one: a single environment then makes its replies in one compiled call."""
        return None

    def require_plain(self, purpose: str) -> None:
        """Refuse, by name, an agent whose choice does not follow from one observation."""
        if self.form != "plain":
            raise InputError(
                f"the agent {quoted(self.name)} {_NOT_PLAIN[self.form]}, but {purpose} is only for agents that "
                "choose from one observation"
            )

    def distribution_in_tree(self, obs: Array, mask: Array, histories: Iterable[DealAndActions]) -> Array:
        """`distribution` for turns of a game's tree. Each comes with one history that leads to it."""
        self.require_plain("exact exploitability (without --trained)")
        return self.distribution(obs, mask)

    def fork(self) -> Self:
        """A light copy that can be seeded without changing this one's choices."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def for_playouts(self) -> "Agent":
        """A `fork` for a search to imagine. It may trade the last digits of a network's outputs for speed."""
        return self.fork()

    def runner(self, size: int) -> AgentRunner:
        """The agent with all that it must keep for `size` tables."""
        return AgentRunner(self)

    def _batch(self, given_obs: ArrayLike, given_mask: ArrayLike) -> tuple[Array, Array]:
        obs, mask, game = _numbers("obs", given_obs), _numbers("mask", given_mask), self.game
        if mask.shape[-1:] != (game.actions,) or mask.ndim > 2 or obs.shape != (*mask.shape[:-1], game.layout.size):
            raise InputError(
                f"{game.id} has observations of {game.layout.size} numbers and masks of {game.actions}, "
                f"but the agent was given shapes {obs.shape} and {mask.shape}"
            )
        obs = np.ascontiguousarray(obs, np.int8 if obs.dtype == np.int8 else np.float32)
        mask = np.ascontiguousarray(mask if mask.dtype == np.int8 else mask != 0, np.int8)
        obs, mask = obs.reshape(-1, game.layout.size), mask.reshape(-1, game.actions)
        mask = self._checked_mask(mask)
        if self.reads_raw_observations:
            self._warn_if_outside(obs[:1])  # a normalised batch shows in any row, and all would cost too much
        return obs, mask

    def _checked_mask(self, mask: Array) -> Array:
        """As flags of 0 and 1, with at least one in each row."""
        if mask.view(np.uint8).max(initial=0) > 1:
            mask = (mask != 0).view(np.int8)
        if not mask.any(axis=1).all():
            raise InputError(NO_LEGAL_ACTION)
        return mask

    def _warn_if_outside(self, obs: Array) -> None:
        if not ((obs >= 0) & (obs <= self.game.layout.high)).all():
            warnings.warn(
                f"the agent {quoted(self.name)} was given observations outside the bounds of {self.game.id}'s layout, "
                "and will play badly. Give it the environment's own, not normalised ones.",
                stacklevel=4,
            )


class PlainPlayer(Protocol):
    def act(self, obs: Array, mask: Array, /) -> ArrayLike: ...


class PlayerWithMemory(Protocol):
    def initial_state(self, n: int, /) -> Any: ...

    def act(self, obs: Array, mask: Array, state: Any, /) -> tuple[ArrayLike, Any]: ...


class PlayerByMoves(Protocol):
    def move(self, position: Position, /) -> str: ...


class Model(Protocol):
    """A Stable-Baselines3 algorithm."""

    policy: Any

    def predict(self, *arguments: Any, **keywords: Any) -> Any: ...


class PoolOfSpecs(Protocol):
    @property
    def members(self) -> Sequence["AgentSpec"]: ...


AgentSpec: TypeAlias = (
    str
    | os.PathLike[str]
    | Agent
    | PlainPlayer
    | PlayerWithMemory
    | PlayerByMoves
    | Model
    | PoolOfSpecs
    | type
    | Callable[[Array, Array], SupportsIndex]
)
"""A name, a folder, `module:name`, a `Pool`, an SB3 model, a function of one row, or an object or class that plays."""


def _numbers(name: str, given: ArrayLike) -> Array:
    try:
        if (numbers := np.asarray(given)).dtype.kind in "biuf":
            return numbers
        return numbers.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers, not {quoted(given)}") from None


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
