"""One agent against opponents, on numbered deals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardgym.envs import Table, TableBatch
from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import check_int
from cardgym.envs.registry import load_game
from cardgym.envs.views.seating import play_turns

from ..agent import Agent
from ..loader import agent_for, load_opponents
from .intervals import Interval, mean_interval, rate_interval

MAX_DEALS = 10_000_000
TABLES = 8192

Progress = Callable[[float], None]  # called with the share of the work that is done
Recorder = Callable[[dict[str, Any]], None]  # called with each episode's record


@dataclass(frozen=True)
class Score:
    """A win rate and a mean payoff. With fewer than 20 deals the intervals are `None`."""

    win_rate: float
    win_rate_ci95: Interval | None
    payoff: float
    payoff_ci95: Interval | None


@dataclass(frozen=True)
class Evaluation(Score):
    """The score over all seats, and for each seat (in DouDizhuPlay-v0: as the landlord, and as both peasants)."""

    deals: int
    by_seat: list[Score]


def evaluate(
    agent: Any,
    env_id: str,
    opponents: Any = "baseline",
    deals: int = 10_000,
    seed: int = 0,
    *,
    progress: Progress | None = None,
    record: Recorder | None = None,
    **rules: Any,
) -> Evaluation:
    """Play each of `deals` deals once from every seat. `agent` and `opponents` are agent specs.

    The seed decides the deals, and the agents' random choices. `progress` is called with the share of the work that
    is done, and `record` with the record of each episode.

    >>> result = evaluate("smallest", "ClimbCards-v0", opponents="largest", deals=20_000)
    >>> round(result.win_rate, 1), len(result.by_seat)
    (0.7, 3)
    """
    game = load_game(env_id, **rules)
    return summarise(
        play_deals(game, agent_for(agent, game), load_opponents(opponents, game), deals, seed, progress, record)
    )


def summarise(payoffs: Array) -> Evaluation:
    """The figures for what `play_deals` returns."""
    scale = payoff_scale(payoffs)
    by_seat = [score_of(*per_deal(column[:, None]), scale) for column in payoffs.T]
    return Evaluation(**vars(score_of(*per_deal(payoffs), scale)), deals=len(payoffs), by_seat=by_seat)


def per_deal(payoffs: Array) -> tuple[Array, Array]:
    """Each deal's share of wins and its mean payoff, over the sides: the deal is the independent unit."""
    return (payoffs > 0).mean(axis=1), payoffs.mean(axis=1)


def score_of(wins: Array, paid: Array, scale: float) -> Score:
    return Score(float(wins.mean()), rate_interval(wins), float(paid.mean()), mean_interval(paid, scale))


def payoff_scale(payoffs: Array) -> float:
    """How much one deal can matter, as far as these show: the range of the payoffs, or their size, or 1."""
    low, high = float(payoffs.min()), float(payoffs.max())
    return max(high - low, high, -low, 1.0)


def part_of(progress: Progress | None, part: int, parts: int, length: int = 1) -> Progress | None:
    """The progress of `length` of several equal parts of the work, from this one on."""
    return None if progress is None else lambda share: progress((part + share * length) / parts)


def play_deals(
    game: Game,
    agent: Agent,
    opponents: Sequence[Agent],
    deals: int,
    seed: int,
    progress: Progress | None = None,
    record: Recorder | None = None,
    sides: Sequence[tuple[int, ...]] = (),
) -> Array:
    """The agent's payoff `(deals, sides)`: on the seed's first deals, from the game's sides or from these."""
    sides = sides or list(game.sides.values())
    deals, seed = check_int("deals", deals, 1, MAX_DEALS), check_int("seed", seed, 0)
    agents = list(dict.fromkeys([agent, *opponents]))
    for number, each in enumerate(agents):
        each.seed(seed_key(seed, "evaluation", number))
    dtype = np.int8 if game.layout.fits_int8 else np.float32
    batch = TableBatch(game.id, min(deals, TABLES), seed, dtype=dtype, **game.rules)
    results = np.zeros((deals, len(sides)))
    for first in range(0, deals, batch.size):
        numbers = np.minimum(first + np.arange(batch.size), deals - 1)
        count = min(batch.size, deals - first)
        for column, side in enumerate(sides):
            players = [
                agent if seat in side else opponents[(seat - side[0]) % game.players - 1]
                for seat in range(game.players)
            ]
            seating = np.tile([agents.index(player) for player in players], (batch.size, 1))
            seating[count:] = -1
            batch.deal(numbers=numbers)
            played: list[list[int]] = [[] for _ in range(count if record else 0)]
            for where, actions, payoffs in play_turns(batch, agents, seating):
                results[first : first + count, column] += payoffs[:count, side].sum(axis=1)
                for table in np.flatnonzero(where) if record else ():
                    played[table].append(int(actions[table]))
            if record:
                _record(game, seed, first, played, record)
            if progress:
                progress((first + count * (column + 1) / len(sides)) / deals)
    return results


def _record(game: Game, seed: int, first: int, played: list[list[int]], record: Recorder) -> None:
    table = Table(game.id, seed, **game.rules)
    for number, actions in enumerate(played, first):
        table.deal(number=number)
        for action in actions:
            table.step(action)
        record(table.record())
