"""Every agent against every other, on the same deals."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardgym.envs.errors import InputError, check_int, quoted
from cardgym.envs.registry import load_game

from ..loader import agent_for
from .intervals import Interval
from .match import MAX_DEALS, Progress, Score, part_of, payoff_scale, per_deal, play_deals, score_of

MAX_AGENTS = 32


@dataclass(frozen=True)
class Tournament:
    """Matrices in the order of `agents`: the row's agent holds one side, and the column's all the other seats.

    `overall` is each row's mean, without its game against itself. `ranking` sorts the names by that payoff, best first.
    """

    env: str
    deals: int
    agents: list[str]
    payoff: list[list[float]]
    payoff_ci95: list[list[Interval | None]]
    win_rate: list[list[float]]
    win_rate_ci95: list[list[Interval | None]]
    overall: list[Score]
    ranking: list[str]

    def score(self, row: int, column: int) -> Score:
        matrices: list[list[list[Any]]] = [self.win_rate, self.win_rate_ci95, self.payoff, self.payoff_ci95]
        return Score(*(matrix[row][column] for matrix in matrices))


def tournament(
    agents: Sequence[Any] | Mapping[str, Any],
    env_id: str,
    deals: int = 10_000,
    seed: int = 0,
    *,
    progress: Progress | None = None,
    **rules: Any,
) -> Tournament:
    """Evaluate each agent against each. `agents` is a list of 2 to 32 agent specs, or a dict of them by name.

    >>> tournament(["largest", "smallest"], "ClimbCards-v0", deals=1000).ranking
    ['smallest', 'largest']
    """
    game, deals = load_game(env_id, **rules), check_int("deals", deals, 1, MAX_DEALS)
    specs = _by_name(agents)
    names, players = list(specs), [agent_for(spec, game) for spec in specs.values()]
    size, cells, overall = len(players), [], []
    for row, player in enumerate(players):
        scores, totals, scale = [], np.zeros((2, deals)), 0.0
        for column, opponent in enumerate(players):
            part = part_of(progress, row * size + column, size**2)
            payoffs = play_deals(game, player, [opponent] * (game.players - 1), deals, seed, part)
            wins, paid = per_deal(payoffs)
            scores.append(score_of(wins, paid, payoff_scale(payoffs)))
            if column != row:
                totals += wins, paid
                scale = max(scale, payoff_scale(payoffs))
        cells.append(scores)
        overall.append(score_of(totals[0] / (size - 1), totals[1] / (size - 1), scale))
    order = sorted(range(size), key=lambda row: (-overall[row].payoff, -overall[row].win_rate))
    matrices = {name: [[getattr(cell, name) for cell in scores] for scores in cells] for name in vars(overall[0])}
    return Tournament(game.id, deals, names, **matrices, overall=overall, ranking=[names[row] for row in order])


def _by_name(agents: Any) -> dict[str, Any]:
    if not isinstance(agents, list | tuple | Mapping):
        raise InputError(f"agents must be a list of agents, or a dict of them by name, not {quoted(agents)}")
    if not 2 <= len(agents) <= MAX_AGENTS:
        raise InputError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {len(agents)}")
    if isinstance(agents, Mapping):
        named = [(str(name), spec) for name, spec in agents.items()]
    else:
        named = [(_name(spec), spec) for spec in agents]
    specs: dict[str, Any] = {}
    for name, spec in named:
        if name in specs:
            advice = "name each once" if isinstance(spec, str) else "pass a dict that gives each its own name"
            raise InputError(f"two of the agents are {quoted(name)}: {advice}")
        specs[name] = spec
    return specs


def _name(spec: Any) -> str:
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    return str(getattr(spec, "__name__", None) or getattr(spec, "name", type(spec).__name__))
