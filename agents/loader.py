"""From an agent spec to an agent."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, quoted, unknown
from cardgym.envs.registry import load_game

from .agent import Agent
from .custom import CustomAgent, FunctionAgent
from .registry import agents_of, heuristic_names, heuristics_of
from .trained import IncompatibleAgent, TrainedAgent, load_trained


def load_agent(spec: Any, env_id: str, seed: int | None = None, **rules: Any) -> Agent:
    """The agent that `spec` names, for a game under these rules.

    A spec is a name (`random`, `baseline`, `pretrained`, a heuristic), a run's folder, `package.module:name`, or the
    object itself: an agent, an SB3 model, a class, or a function `(obs, mask) -> action` of one row.

    >>> from cardgym.envs import Table
    >>> table = Table("ClimbCards-v0", hands=["3S KD", "3H RJ", "4C 5C"])
    >>> table.action_name(load_agent("largest", "ClimbCards-v0").act(table.observe(0), table.mask()))
    'KD'
    """
    agent = agent_for(spec, load_game(env_id, **rules))
    if seed is not None:
        agent.seed(seed)
    return agent


def agent_names(env_id: str) -> list[str]:
    return ["baseline", *heuristic_names(env_id), "pretrained"]


def agent_for(spec: Any, game: Game) -> Agent:
    """`load_agent` for a game that is already loaded."""
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec, game, getattr(spec, "__name__", type(spec).__name__))
    text, heuristics = os.fspath(spec), heuristic_names(game.id)
    if isinstance(spec, str):
        if text.lower() in ("baseline", *heuristics):
            return load_heuristic(heuristics[0] if text.lower() == "baseline" else text.lower(), game)
        if text.lower() == "pretrained":
            return load_pretrained(game)
    if os.path.isdir(folder := os.path.expanduser(text)):
        return load_trained(Path(folder), game)
    if re.fullmatch(r"\w[\w.]*:[\w.]+", text):
        return _from_object(_imported(text), game, text)
    if os.path.exists(folder):
        raise InputError(f"{quoted(text, 200)} is a file: an agent is the whole folder of a training run")
    if "/" in text or os.sep in text:
        raise InputError(f"there is no folder {quoted(text, 200)}")
    raise InputError(f"{unknown('agent', text, agent_names(game.id), game.id)}; or a run's folder; or module:name")


def load_heuristic(name: str, game: Game) -> Agent:
    agent: Agent = heuristics_of(game.id)[name](game)
    agent.name = name
    return agent


def load_pretrained(game: Game, as_start: bool = False) -> TrainedAgent:
    """The bundled agent: the one in `<id>-<value>` if a rule has that value, or else the one in `<id>`."""
    if (bundled := agents_of(game.id).pretrained) is None:
        raise InputError(f"{game.id} has no pretrained agent. Train one: cardgym train --env {game.id}")
    special = [bundled / f"{game.id}-{value}" for value in game.rules.values() if isinstance(value, str)]
    try:
        return load_trained(next(filter(Path.is_dir, special), bundled / game.id), game, "pretrained", as_start)
    except IncompatibleAgent as error:
        flags = " ".join(["--env", game.id, *rule_flags(game)])
        raise IncompatibleAgent(f"{error}. Train one for these rules: cardgym train {flags} --algo selfplay") from None


def rule_flags(game: Game) -> list[str]:
    """The `--rule` flags that give a game's options."""
    defaults, flags = type(game)().rules, []
    for name, value in game.rules.items():
        if value != defaults[name]:
            flags += ["--rule", f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"]
    return flags


def load_opponents(specs: Any, game: Game) -> list[Agent]:
    """An agent for each other seat, from one spec or a list with one for each."""
    others = game.players - 1
    if not isinstance(specs, list | tuple):
        return [agent_for(specs, game)] * others
    if len(specs) != others:
        raise InputError(f"opponents must be one agent, or {others}, one for each other seat: not {len(specs)}")
    return [agent_for(spec, game) for spec in specs]


def _imported(spec: str) -> Any:
    module, name = spec.split(":")
    sys.path.insert(0, folder := os.getcwd())  # a console script does not look in the current folder
    try:
        importlib.invalidate_caches()
        found: Any = importlib.import_module(module)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import the agent {spec}: {error}") from None
    finally:
        sys.path.remove(folder)
    for part in name.split("."):
        if not hasattr(found, part):
            raise unknown("name", part, [known for known in dir(found) if known[0] != "_"][:50], module)
        found = getattr(found, part)
    return found


def _from_object(player: Any, game: Game, name: str) -> Agent:
    if isinstance(player, type):
        try:
            player = player()
        except TypeError as error:
            raise InputError(f"the agent class {name} must take no arguments: {error}") from None
    if isinstance(player, Agent) and hasattr(player, "game"):
        made_for, wanted = ((g.id, g.layout.sizes(), g.action_set) for g in (player.game, game))
        if made_for != wanted:
            raise IncompatibleAgent(f"the agent {player.name} was loaded for {player.game!r}, not for {game!r}")
        if type(player).__module__.startswith("cardgym."):
            return player
    if hasattr(player, "act"):
        return CustomAgent(game, player, name)
    if hasattr(player, "policy") and hasattr(player, "predict"):
        from .sb3 import ModelAgent

        return ModelAgent(game, player)
    if callable(player):
        return FunctionAgent(game, player, name)
    raise InputError(f"{quoted(player)} is not an agent: it needs act(obs, mask), or to be a function (obs, mask)")
