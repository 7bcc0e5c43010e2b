"""Agents that are given a position, and answer with a whole move."""

import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from cardgym.envs import IllegalMove, InputError, Position, Table
from cardgym.envs.core.game import Game
from cardgym.envs.errors import quoted
from cardgym.envs.jit.compiler import Array
from cardgym.envs.runner.players import AgentRunner, DecisionBatch

from ..agent import Agent, DealAndActions, PlayerByMoves, one_hot
from ..pool import PoolAgent


class Fallback(str):
    """A move that was drawn at random, because the player had no answer."""


class GradedMove(str):
    """A move that comes with its player's probabilities for the moves that it weighed, by their actions."""

    chances: dict[tuple[int, ...], float]

    @classmethod
    def among(cls, move: str, chances: dict[tuple[int, ...], float]) -> "GradedMove":
        graded = cls(move)
        graded.chances = chances
        return graded


class Tally(NamedTuple):
    """How often a player, such as a language model, had no legal answer."""

    turns: int = 0
    fallbacks: int = 0
    replies: int = 0
    refused: int = 0

    @property
    def fallback_rate(self) -> float:
        return self.fallbacks / max(self.turns, 1)

    @property
    def refused_rate(self) -> float:
        return self.refused / max(self.replies, 1)

    def warn(self, name: str) -> None:
        """Report any fallback or refused reply."""
        if self.fallbacks or self.refused:
            text = f"the agent {quoted(name)} fell back to a random move in {self.fallbacks:,} of {self.turns:,} turns"
            if self.replies:
                text += f", and {self.refused:,} of its {self.replies:,} replies were refused"
            warnings.warn(text, stacklevel=3)


def total(tallies: Iterable[Tally | None]) -> Tally | None:
    """The sum of the tallies that are not `None`, if there are any."""
    given = [tally for tally in tallies if tally is not None]
    return Tally(*map(sum, zip(*given, strict=True))) if given else None


def tally_of(agent: Agent) -> Tally | None:
    """The counts of a loaded agent since it was forked, with its members' or base's. `None` if it cannot fall back."""
    parts = list(_agents_by_moves(agent))
    bases = [base for part in parts for base in getattr(part.player, "base_agents", ())]
    return total([*(part.tally for part in parts), *map(tally_of, bases)])


def fallback_flags(agent: Agent, tables: int) -> Array:
    """For each table of a batch, whether the agent's action there is part of a fallback.

    Call it once after each `BatchSeats.choose`, with the very agent that is in the lineup.
    """
    flags = np.zeros(tables, bool)
    for part in _agents_by_moves(agent):
        flags[list(part.fallback_tables)] = True
        part.fallback_tables.clear()
    return flags


def graded_actions(agent: Agent, actions: Array) -> Array:
    """A row of probabilities for each table's action: certainty, unless it is part of a `GradedMove`.

    Call it as `fallback_flags`.
    """
    probabilities = one_hot(actions, agent.game.actions)
    for part in _agents_by_moves(agent):
        for table, row in part.graded_tables.items():
            probabilities[table] = row
        part.graded_tables.clear()
    return probabilities


def _agents_by_moves(agent: Agent) -> Iterator["MoveAgent"]:
    if isinstance(agent, PoolAgent):
        for member in agent.members:
            yield from _agents_by_moves(member)
    elif isinstance(agent, MoveAgent):
        yield agent


class MoveAgent(Agent):
    """An object with `move(position)`.

    It may also have:

    - `moves(positions)`, which is then given all the waiting positions at once;
    - `seed(seed)`, and `for_game(game)`, which returns a copy for that game with random choices of its own;
    - running counts: `fallbacks` of the moves that it could not choose, and `refused` of its model's `replies`;
    - `base_agents`: the loaded agents that it asks, whose counts are reported as its own;
    - `probabilities_after(deck, actions)`, for exact exploitability: a row of probabilities at that history's turn.
    """

    form = "moves"

    def __init__(self, game: Game, player: PlayerByMoves, name: str) -> None:
        self.game, self.name = game, name
        self.player = player.for_game(game) if hasattr(player, "for_game") else player
        self.training_deals = getattr(self.player, "training_deals", self.training_deals)
        self.tally = Tally() if hasattr(self.player, "fallbacks") else None
        self.fallback_tables: set[int] = set()
        self.graded_tables: dict[int, Array] = {}

    @property
    def uses_chance(self) -> bool:
        return hasattr(self.player, "seed")

    def seed(self, seed: int | None) -> None:
        if callable(reseed := getattr(self.player, "seed", None)):
            reseed(seed)

    def fork(self) -> Self:
        return type(self)(self.game, self.player, self.name)

    def move(self, position: Position) -> str:
        """The agent's whole move, as text, for the seat to act."""
        return self.moves([position])[0]

    def moves(self, positions: list[Position]) -> list[str]:
        """A move for each position. One that was played at random is a `Fallback`."""
        if callable(getattr(self.player, "moves", None)):
            return self._ask(positions)
        return [move for position in positions for move in self._ask([position])]

    def _ask(self, positions: list[Position]) -> list[str]:
        before = None if self.tally is None else self._running_counts()
        at_once = getattr(self.player, "moves", None)
        moves = at_once(positions) if callable(at_once) else [self.player.move(positions[0])]
        if not isinstance(moves, list | tuple) or len(moves) != len(positions):
            raise InputError(
                f"the agent {quoted(self.name)} returned {quoted(moves)}, not a list of {len(positions)} moves"
            )
        for move in moves:
            if not isinstance(move, str):
                raise InputError(f"the agent {quoted(self.name)} returned {quoted(move)}, not a move as text")
        if before is not None:
            added = Tally(len(moves), *(self._running_counts() - before).tolist())
            self.tally = total([self.tally, added])
            if added.fallbacks > sum(isinstance(move, Fallback) for move in moves):
                return [Fallback(move) for move in moves]  # it does not say which, so none of them may be learned from
        return list(moves)

    def _running_counts(self) -> Array:
        return np.array([getattr(self.player, name, 0) for name in ("fallbacks", "replies", "refused")])

    def distribution_in_tree(self, obs: Array, mask: Array, histories: Iterable[DealAndActions]) -> Array:
        if not callable(tells := getattr(self.player, "probabilities_after", None)):
            return super().distribution_in_tree(obs, mask, histories)
        return np.array([tells(*history) for history in histories])

    def runner(self, size: int) -> AgentRunner:
        return _Moving(self)


class _Moving(AgentRunner):
    """Asks at the start of a move, and hands out its actions one at a time."""

    agent: MoveAgent
    needs_whole_tables = True

    def __init__(self, agent: MoveAgent) -> None:
        super().__init__(agent)
        self._planned: dict[int, list[int]] = {}
        self._at_random: set[int] = set()
        self._graded: dict[int, dict[tuple[int, ...], float]] = {}  # by the actions that are still to come

    def forget(self, tables: Array) -> None:
        for number in tables.tolist():
            self._planned.pop(number, None)

    def watch(self, decisions: DecisionBatch) -> None:
        self.forget(decisions.tables)

    def choose(self, decisions: DecisionBatch) -> Array:
        numbers, undecided = decisions.tables.tolist(), {}
        for number in numbers:
            table = decisions.whole_tables[number]
            if self._planned.get(number):
                continue
            self._at_random.discard(number)
            self._graded.pop(number, None)
            # One legal action may still begin several moves.
            if len(table.legal_actions()) == 1 and len(moves := table.legal_moves()) == 1:
                self._planned[number] = list(table.actions_of(moves[0]))
            else:
                undecided[number] = table
        if undecided:
            chosen = self.agent.moves([table.position() for table in undecided.values()])
            for (number, table), move in zip(undecided.items(), chosen, strict=True):
                self._planned[number] = self._actions_of(move, table)
                if isinstance(move, Fallback):
                    self._at_random.add(number)
                elif isinstance(move, GradedMove):
                    self._graded[number] = move.chances
        self.agent.fallback_tables |= self._at_random.intersection(numbers)
        actions = [self._planned[number].pop(0) for number in numbers]
        for number, action in zip(numbers, actions, strict=True):
            if chances := self._graded.pop(number, None):
                totals = np.bincount([each[0] for each in chances], list(chances.values()), self.agent.game.actions)
                self.agent.graded_tables[number] = totals / totals.sum()
                self._graded[number] = {
                    each[1:]: max(p, 1e-30) for each, p in chances.items() if each[:-1] and each[0] == action
                }
        return np.array(actions, np.int64)

    def _actions_of(self, move: str, table: Table) -> list[int]:
        try:
            return table.prepare(move)
        except IllegalMove as error:
            raise InputError(f"the agent {quoted(self.agent.name)} chose an illegal move: {error}") from None
