"""Solving HighCard, and the run that it leaves."""

import math
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardgym.envs.errors import InputError, check_int
from cardgym.envs.registry import load_game

from ..evaluation.match import Progress
from ..evaluation.reports import solver_curve
from ..files import write_whole
from ..games.high_card.cfr import DiscountedCfr
from ..games.high_card.solved import SolvedAgent
from ..games.high_card.tree import build_tree, has_tree
from ..games.high_card.walk import plan_of, values_and_best
from ..runs import folder as runs
from ..runs.curves import METRICS, Row, metrics_text
from ..runs.outputs import refuse_taken

MAX_ITERATIONS = 100_000_000
USUAL_ITERATIONS = 10_000
USUAL_WORK = 100_000_000  # choices times iterations
_SECONDS_BETWEEN_SAVES = 60
_CURVE_RATIO = 1.25  # between the iterations at one point of the curve and the next


@dataclass(frozen=True)
class Solution:
    """`run` is the folder, and an agent spec. `nash_conv` and `values` are those of the agent as it is stored."""

    run: str
    nash_conv: float
    values: list[float]
    iterations: int
    seconds: float
    finished: bool  # False if Ctrl-C stopped it
    guaranteed: bool  # whether more iterations must lead to an equilibrium: only with two seats


def solve(
    env_id: str,
    iterations: int | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **rules: Any,
) -> Solution:
    """Approach an equilibrium of one round of HighCard with discounted CFR. With three seats there is no guarantee.

    `iterations` is 10,000 by default, and fewer for a large tree. The run goes to the new folder `out`, by default
    `runs/<id>/<time>-s<seed>`; nothing is random, so that name is all that `seed` decides. Ctrl-C stops it early,
    and keeps the agent so far.
    """
    game, seed, began = load_game(env_id, **rules), check_int("seed", seed, 0, 2**63 - 1), time.monotonic()
    if not has_tree(game):
        raise InputError(
            "the solver takes only HighCard-v0 with players=2 or 3 and rounds=1. "
            "For any other game, try cardgym train --algo selfplay"
        )
    iterations = None if iterations is None else check_int("iterations", iterations, 1, MAX_ITERATIONS)
    refuse_taken(wanted := None if out is None else Path(out))
    tree = build_tree(game)
    iterations = iterations or min(USUAL_ITERATIONS, int(round(USUAL_WORK / tree.choices, -2)))
    solver, folder = DiscountedCfr(tree), runs.new_folder(wanted, game.id, seed)
    try:
        settings = {"env": game.id, "algo": "cfr", "iterations": iterations, "seed": seed, "rules": game.rules}
        runs.write_settings(folder, settings)
        agent = _iterate(solver, iterations, folder, began, progress)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    done = solver.iterations
    del solver  # its arrays make room for the check
    values, best = values_and_best(tree, plan_of(agent, tree))
    nash_conv, seconds = max(0.0, sum(best) - sum(values)), time.monotonic() - began
    return Solution(str(folder), nash_conv, values, done, seconds, done == iterations, game.players == 2)


def _iterate(
    solver: DiscountedCfr, iterations: int, folder: Path, began: float, progress: Progress | None
) -> SolvedAgent:
    rows: list[Row] = []

    def measure() -> None:
        if not rows or rows[-1]["steps"] < solver.iterations:
            seconds = time.monotonic() - began
            rows.append({"steps": solver.iterations, "seconds": seconds, "nash_conv": solver.nash_conv()})

    saved_at = time.monotonic()
    try:
        while solver.iterations < iterations:
            solver.iterate()
            if not rows or solver.iterations >= math.ceil(rows[-1]["steps"] * _CURVE_RATIO):
                measure()
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_SAVES:
                measure()
                _save(solver, rows, folder)
                saved_at = time.monotonic()
            if progress:
                progress(solver.iterations / iterations)
    except KeyboardInterrupt:
        pass
    measure()
    return _save(solver, rows, folder)


def _save(solver: DiscountedCfr, rows: list[Row], folder: Path) -> SolvedAgent:
    game, agent = solver.tree.game, SolvedAgent.following(solver.tree, solver.average)
    agent.save(folder)
    write_whole(folder / METRICS, metrics_text(rows))
    write_whole(folder / "curve.png", solver_curve(rows, f"{game.id}, {game.players} seats, discounted CFR"))
    return agent
