"""From what the user gave to whole settings. The game's defaults win over the algorithm's."""

import os
from dataclasses import fields, replace

from cardgym.envs import ENV_IDS
from cardgym.envs.core.game import Game
from cardgym.envs.errors import InputError, quoted
from cardgym.envs.registry import game_class, load_game

from ..registry import agents_of
from .algorithms import algorithm_named, checked, every_setting
from .settings import Given, Settings

NO_GAME = f"name a game with --env, such as --env {ENV_IDS[0]}; `cardgym list` shows them all"


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def with_algo(given: Given) -> Given:
    """What was given, checked, with the game's own algorithm if none was named."""
    if given.get("env") is None:
        raise InputError(NO_GAME)
    for option in fields(game_class(given["env"])):
        if option.name in given and option.name not in every_setting():
            as_rule = {option.name: given[option.name]}
            raise InputError(f"{option.name} is an option of the game: give it as rules={quoted(as_rule)}")
    algo = _usual_algo(given) if given.get("algo") is None else given["algo"]
    try:
        return checked(given, algo) | {"algo": algo.lower()}
    except InputError as error:
        if given.get("algo") is None and algo == "equilibrium":
            raise InputError(f"{error} (equilibrium is the default with bluffing; --algo ppo is another)") from None
        raise


def _usual_algo(given: Given) -> str:
    """Whoever names opponents wants to beat those. Else a best response would be wide open to bluffs."""
    if registered := agents_of(given["env"]).algo:
        return registered
    names_rivals = any(given.get(name) is not None for name in ("opponents", "pool"))
    bluffing = load_game(given["env"], **checked({"rules": given.get("rules")}, None).get("rules", {})).bluffing
    return "equilibrium" if bluffing and not names_rivals else "ppo"


def defaults(given: Given) -> Settings:
    """The defaults for the game, rules, algorithm and device in `given`, which comes from `with_algo`."""
    kind = algorithm_named(given["algo"]).settings
    game = load_game(given["env"], **kind.rules_for(given))
    games_own = _registered_defaults(game, given["algo"], given.get("device", "cpu"))
    values: Given = kind.defaults_for(game, games_own | dict(given)) | games_own
    usual = kind(**{**values, "env": game.id, "rules": game.rules, "algo": given["algo"]})
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", os.environ.get("WORLD_SIZE", 1)))  # which share the cores
    return replace(usual, threads=max(1, min(usual.threads, cores() // processes)))


def _registered_defaults(game: Game, algo: str, device: str) -> dict[str, object]:
    registered = agents_of(game.id).defaults
    try:
        return checked((registered(game, device) if callable(registered) else registered).get(algo, {}), algo)
    except InputError as error:
        raise InputError(f"in the defaults that are registered for {game.id} and {algo}: {error}") from None


def settings_from(given: Given) -> Settings:
    """Check what was given, and fill in the rest."""
    usual = defaults(given := with_algo(given))
    asked = replace(usual, **{**given, "rules": usual.rules})
    implied: Given = {name: value for name, value in asked.implied(given, usual).items() if name not in given}
    settings = replace(asked, **implied)
    settings.check()
    return settings


def new_settings(given: Given) -> Settings:
    """The same for a new run, in which each setting that is given must have something to do."""
    given = {name: value for name, value in given.items() if value is not None}
    settings = settings_from(given)
    refuse_idle(settings, given)
    return settings


def refuse_idle(settings: Settings, given: Given) -> None:
    for name, needs in settings.idle(given).items():
        if name in given:
            raise InputError(f"the setting {name} needs {needs}")
