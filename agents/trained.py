"""Trained agents and their stored form: weights as safetensors, described in JSON. Nothing is unpickled."""

import os
import pkgutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, check_bool, quoted
from cardgym.envs.registry import env_ids

from .agent import Agent, masked_softmax, one_hot, sample
from .files import read_json, write_json, write_whole
from .registry import agents_of

FORMAT = 1
DESCRIPTION, WEIGHTS = "agent.json", "agent.safetensors"
# The kinds that every game has. They are imported only when one is read, since some need torch.
_KINDS = {
    "mlp": "networks.mlp:MlpAgent",
    "selfplay": "networks.shape:agent_of",
    "sb3": "exported:ExportedAgent",
    "tabular": "tabular:TabularAgent",
}
_HOW_TO_REGISTER = (
    ". That game is not registered here: import the module that registers it, install it as a plugin, or pass "
    "--import MODULE"
)


class IncompatibleAgent(InputError):
    """An agent that was made for another id, layout or set of actions."""


class TrainedAgent(Agent):
    """Plays its likeliest action, or samples if `details["samples"]` says so."""

    kind: ClassVar[str]
    reads_raw_observations = True

    def __init__(self, game: Game, weights: dict[str, Array], details: dict[str, Any]) -> None:
        super().__init__(game)
        self.weights, self.details = weights, details
        self.samples = check_bool("samples", details["samples"])

    @property
    def uses_chance(self) -> bool:
        return self.samples

    def logits(self, obs: Array, mask: Array) -> Array:
        """A score for each action; minus infinity for an illegal one."""
        raise NotImplementedError

    def preferences(self, obs: Array, mask: Array) -> Array:
        """The network's own probabilities, even where the agent plays only the likeliest."""
        return masked_softmax(self._finite_logits(obs, mask), mask)

    def preference_for(self, obs: Array, mask: Array, actions: Array) -> Array:
        """Of `preferences`, that for one legal action in each row."""
        return np.asarray(self.preferences(obs, mask)[np.arange(len(actions)), actions])

    def _finite_logits(self, obs: Array, mask: Array) -> Array:
        """Observations that are not finite, or are huge, overflow a network. Its action must still be legal."""
        logits = self.logits(obs, mask)
        if np.isfinite(logits.max(axis=1)).all():
            return logits
        return np.where(mask, np.nan_to_num(logits.astype(np.float32)), -np.inf)

    def choose(self, obs: Array, mask: Array) -> Array:
        if self.samples:
            return sample(self.preferences(obs, mask), self.random)
        return np.asarray(self._finite_logits(obs, mask).argmax(axis=1))

    def distribution(self, obs: Array, mask: Array) -> Array:
        return self.preferences(obs, mask) if self.samples else one_hot(self.choose(obs, mask), mask.shape[1])

    def save(self, folder: str | os.PathLike[str]) -> None:
        game, folder = self.game, Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {quoted(str(folder), 200)}: {error.strerror}") from None
        made_for = {"env": game.id, "rules": game.rules, "layout": game.layout.sizes(), "actions": game.action_set}
        write_whole(folder / WEIGHTS, safetensors.numpy.save(self.weights))
        write_json(folder / DESCRIPTION, {"format": FORMAT, "kind": self.kind, **made_for, "details": self.details})


def describe_rules(rules: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in rules.items())


def _check_fit(name: str, description: dict[str, Any], game: Game, as_start: bool) -> None:
    rules, layout = description["rules"], description["layout"]
    changed = [rule for rule, value in game.rules.items() if rule in rules and rules[rule] != value]
    was, now = (describe_rules({rule: source[rule] for rule in changed}) for source in (rules, game.rules))
    made_for = f"the agent {name} was made for {quoted(description['env'])[1:-1]}"
    same_layout = list(layout.items()) == list(game.layout.sizes().items())
    if description["env"] != game.id and not (as_start and same_layout):
        advice = "" if description["env"] in env_ids() else _HOW_TO_REGISTER
        raise IncompatibleAgent(f"{made_for}, not for {game.id}{advice}")
    if not same_layout or description["actions"] != game.action_set:
        raise IncompatibleAgent(
            f"{made_for} with {was or 'another layout'} (observations of {sum(layout.values())} numbers, "
            f"{description['actions']}), not with {now or 'this one'} ({game.layout.size} numbers, {game.action_set})"
        )
    if changed and not as_start:
        warnings.warn(f"{made_for} with {was}, but plays with {now}", stacklevel=2)


def _builder(kind: str, game: Game) -> Callable[..., Any]:
    """A stored file only picks among these: it never names a module."""
    if kind in (own := agents_of(game.id).kinds):
        return own[kind]
    if kind not in _KINDS:
        raise ValueError(f"its kind, {quoted(kind)}, is none of {', '.join([*_KINDS, *own])}")
    build: Callable[..., Any] = pkgutil.resolve_name(f"{__package__}.{_KINDS[kind]}")
    return build


def load_trained(folder: Path, game: Game, name: str | None = None, as_start: bool = False) -> TrainedAgent:
    """The agent in a run's folder. `as_start` is for further training, where any id with the same shapes will do."""
    if not os.path.isfile(folder / DESCRIPTION):
        raise InputError(f"{folder} is not a training run: it has no {DESCRIPTION}")
    description = read_json(folder / DESCRIPTION, FORMAT)
    try:
        _check_fit(name or str(folder), description, game, as_start)
        build = _builder(description["kind"], game)
        weights = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise ValueError("its weights are not all finite")
        agent: TrainedAgent = build(game, weights, description["details"])
    except IncompatibleAgent:
        raise
    except (
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
        safetensors.SafetensorError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise InputError(f"the agent in {folder} is damaged: {cause}") from None
    agent.name = name or str(folder)
    return agent
