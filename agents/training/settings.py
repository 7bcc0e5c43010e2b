"""What a run can be told, from flags or a TOML file."""

import dataclasses
import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cardgym.envs.engine.compiler import MAX_THREADS
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, check_choice, check_float, check_int, quoted, unknown
from cardgym.envs.registry import load_game

from ..files import read_text
from .defaults import ALGOS, default_algo, defaults


def _setting(check: Callable[..., Any], *limits: Any) -> Any:
    return dataclasses.field(default=None, metadata={"check": lambda name, value: check(name, value, *limits)})


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {quoted(value)}")
    return value


def _specs(name: str, value: Any) -> list[str]:
    return [_text(name, spec) for spec in (value if isinstance(value, list | tuple) else [value])]


@dataclass
class Settings:
    """A setting that is left out takes its default for the game and the algorithm."""

    env: str | None = _setting(_text)
    """The environment's id, such as ClimbCards-v0."""
    algo: str | None = _setting(check_choice, ALGOS)
    """ppo, a2c, dqn or selfplay. The default is selfplay for Dou Dizhu and ppo for the rest."""
    opponents: list[str] | None = _setting(_specs)  # noqa: RUF009
    """One agent spec, or one for each other seat. Self-play only measures against them."""
    init: str | None = _setting(_text)
    """Self-play: start from this run's agent, or from `pretrained`."""
    seed: int | None = _setting(check_int, 0, 2**63 - 1)
    """The same seed, steps and threads give the same agent."""
    steps: int | None = _setting(check_int, 1, 10**15)
    """Stop after this many decisions, rounded up to a whole update."""
    minutes: float | None = _setting(check_float, 0.001, 10**6)
    """Stop after this time, or at --steps if that is given too and comes first."""
    threads: int | None = _setting(check_int, 1, MAX_THREADS)
    """Threads for the tables and for torch, in each process."""
    device: str | None = _setting(_text)
    """cpu, cuda or cuda:N."""
    tables: int | None = _setting(check_int, 1, 2**24)
    """Tables played at once, in each process."""
    rollout: int | None = _setting(check_int, 1, 4096)
    """Decisions at each table between updates."""
    batch_size: int | None = _setting(check_int, 2, 2**24)
    """ppo, dqn: decisions in a minibatch. In self-play a minibatch is one step of every table."""
    epochs: int | None = _setting(check_int, 1, 1000)
    """Passes over each rollout; for dqn, minibatches after each."""
    width: int | None = _setting(check_int, 4, 8192)
    """Units in a hidden layer."""
    layers: int | None = _setting(check_int, 1, 16)
    """Hidden layers; in self-play, residual layers after the first."""
    learning_rate: float | None = _setting(check_float, 1e-9, 1)
    """At the start; it falls to 0."""
    muon_rate: float | None = _setting(check_float, 1e-9, 1)
    """Self-play: the same for the hidden matrices, which Muon trains."""
    entropy: float | None = _setting(check_float, 0, 10)
    """The weight of the entropy bonus at the start."""
    final_entropy: float | None = _setting(check_float, 0, 10)
    """Its weight at the end."""
    magnet: float | None = _setting(check_float, 0, 10)
    """Self-play: the weight of the pull toward a slowly moving copy of the policy."""
    barrier: float | None = _setting(check_float, 0, 10)
    """Self-play: the weight of a log barrier, which keeps every legal action from dying out."""
    gamma: float | None = _setting(check_float, 0, 1)
    """The discount."""
    gae_lambda: float | None = _setting(check_float, 0, 1)
    """How far advantages look ahead before they trust the critic."""
    clip: float | None = _setting(check_float, 0.001, 10)
    """PPO's clip range."""
    value_weight: float | None = _setting(check_float, 0, 100)
    """The weight of the critic's loss."""
    reward_scale: float | None = _setting(check_float, 1e-9, 1e6)
    """What the learner multiplies payoffs by. Reports are never scaled."""
    buffer_size: int | None = _setting(check_int, 1, 10**9)
    """dqn: decisions kept for replay."""


_CHECKS = {field.name: field.metadata["check"] for field in dataclasses.fields(Settings)}
RESUMABLE = ("steps", "minutes", "threads", "device")


def checked(given: dict[str, Any]) -> dict[str, Any]:
    """The settings that have a value, each in its range. `rules` holds the game's options."""
    result = {}
    for name, value in given.items():
        if name == "rules":
            if not isinstance(value, dict):
                raise InputError(f"rules must be a table of the game's options, not {quoted(value)}")
            result[name] = value
        elif name not in _CHECKS:
            raise unknown("setting", name, [*_CHECKS, "rules"])
        elif value is not None:
            result[name] = _CHECKS[name](name, value)
    return result


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise InputError("a name stands twice, in different spellings")
    return plain


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, with the game's options under `[rules]`, and perhaps `out`."""
    text = read_text(path)
    try:
        given = _plain_keys(tomllib.loads(text))
        out = {"out": _text("out", given.pop("out"))} if "out" in given else {}
        given = checked(given)
        if "rules" in given:
            # TOML has no None.
            no_none = partial(map, lambda item: None if str(item).lower() == "none" else item)
            rules = _plain_keys(given["rules"])
            given["rules"] = {name: list(no_none(v)) if isinstance(v, list) else v for name, v in rules.items()}
    except (ValueError, RecursionError) as error:
        raise InputError(f"in {path}: {error}") from None
    return given | out


class Plan:
    """Settings with their defaults filled in, as attributes. One that the algorithm does not use is absent."""

    def __init__(self, given: dict[str, Any], processes: int = 1) -> None:
        self._given = given = checked(given)
        if "env" not in given:
            raise InputError("name a game with --env, such as --env ClimbCards-v0; `cardgym list` shows them all")
        self.game: Game = load_game(given["env"], **given.get("rules", {}))
        algo = given.get("algo", default_algo(self.game))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        values = {"env": self.game.id, "algo": algo, "opponents": ["baseline"], "seed": 0, "device": "cpu"}
        values |= {"minutes": None, **defaults(self.game, algo, given.get("device", "cpu"))}
        values["threads"] = max(1, min(values["threads"], cores // processes))
        if "minutes" in given:
            values["steps"] = None
        if idle := [name for name in given if name not in values and name != "rules"]:
            raise InputError(f"the setting {idle[0]} does not apply to {algo}")
        self.values: dict[str, Any] = values | given | {"rules": self.game.rules}
        if "entropy" in given and "final_entropy" not in given:
            self.values["final_entropy"] = given["entropy"] * values["final_entropy"] / values["entropy"]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["values"][name]
        except KeyError:
            raise AttributeError(name) from None

    def adopt(self, values: dict[str, Any], source: str) -> None:
        """Take settings that something else decides, unless the user asked for others."""
        for name, value in values.items():
            if self._given.get(name, value) != value:
                raise InputError(f"{name} must be {value}, as in the agent of {source}, not {self._given[name]}")
        self.values |= values

    @property
    def opponent_specs(self) -> Any:
        return self.opponents[0] if len(self.opponents) == 1 else self.opponents

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the run that is done, which the schedules follow."""
        by_steps = steps / self.steps if self.steps else 0
        return min(1.0, max(by_steps, seconds / (60 * self.minutes) if self.minutes else 0))

    def entropy_at(self, progress: float) -> float:
        return float(self.entropy + (self.final_entropy - self.entropy) * progress)
