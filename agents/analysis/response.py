"""A trained response to an agent, for games whose tree cannot be walked."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError

from ..agent import Agent
from ..evaluation.match import Progress, part_of, play_deals
from ..trained import load_trained
from ..training.errors import TrainingError
from ..training.run import Interrupted, train

lent = SimpleNamespace()  # a run's settings hold only text, so an agent that is an object gets a name here


def train_response(
    spec: Any, agent: Agent, game: Game, settings: dict[str, Any], out: Path | None, progress: Progress | None
) -> tuple[Agent, int]:
    """PPO's answer to the agent in all the other seats, and the steps that it was trained for."""
    with _as_text(spec, agent) as opponent, tempfile.TemporaryDirectory(prefix="cardgym-") as scratch:
        given = {"rules": game.rules, "opponents": [opponent], "out": out or Path(scratch), **settings}
        try:
            status = train(game.id, "ppo", callback=lambda run: progress(run.progress) if progress else None, **given)
        except Interrupted as stop:
            status = stop.run
        except TrainingError as error:
            raise InputError(f"the response could not be trained: {error}") from None
        steps = status.steps
        response = load_trained(status.folder, game, "the trained response")
    response.samples = False  # against a fixed agent, mixing gains nothing
    return response, steps


@contextmanager
def _as_text(spec: Any, agent: Agent) -> Iterator[str]:
    if isinstance(spec, str | os.PathLike):
        yield spec if isinstance(spec, str) else os.path.abspath(spec)
        return
    setattr(lent, name := f"agent_{id(agent)}", agent)
    try:
        yield f"{__name__}:lent.{name}"
    finally:
        delattr(lent, name)


def measure_response(
    game: Game, agent: Agent, response: Agent, deals: int, seed: int, progress: Progress | None
) -> tuple[Array, Array]:
    """Payoffs `(deals, seats)` of the agent against itself, and of the response in each seat, on the same deals.

    Where the response does worse, the agent's own play takes its place. That is decided on other deals, so that the
    gain is not flattered by luck.
    """
    seats, others = [(seat,) for seat in range(game.players)], [agent] * (game.players - 1)

    def both(stage: int) -> list[Array]:
        key = seed_key(seed, "response", stage)
        return [
            play_deals(game, player, others, deals, key, part_of(progress, part, 4), sides=seats)
            for part, player in enumerate((agent, response), 2 * stage)
        ]

    own, responding = both(0)
    helps = responding.mean(axis=0) > own.mean(axis=0)
    own, responding = both(1)
    return own, np.where(helps, responding, own)
