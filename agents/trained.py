"""Trained agents and their stored form: weights as safetensors, described in JSON. Nothing is unpickled."""

import importlib
import warnings
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, check_bool, quoted

from .agent import Agent, masked_softmax, one_hot, sample
from .files import read_json, write_json, write_whole

FORMAT = 1
DESCRIPTION, WEIGHTS = "agent.json", "agent.safetensors"
_KINDS = {
    "mlp": "networks.mlp:MlpAgent",
    "selfplay": "networks.selfplay:SelfPlayAgent",
    "solved": "games.high_card.solved:SolvedAgent",
}


class IncompatibleAgent(InputError):
    """An agent that was made for another id, layout or set of actions."""


class TrainedAgent(Agent):
    """Plays its likeliest action, or samples if `details["samples"]` says so."""

    kind: ClassVar[str]

    def __init__(self, game: Game, weights: dict[str, Array], details: dict[str, Any]) -> None:
        super().__init__(game)
        self.weights, self.details = weights, details
        self.samples = check_bool("samples", details["samples"])

    def logits(self, obs: Array, mask: Array) -> Array:
        """A score for each action; minus infinity for an illegal one."""
        raise NotImplementedError

    def preferences(self, obs: Array, mask: Array) -> Array:
        """The network's own probabilities, even where the agent plays only the likeliest."""
        return masked_softmax(self.logits(obs, mask), mask)

    def choose(self, obs: Array, mask: Array) -> Array:
        if self.samples:
            return sample(self.preferences(obs, mask), self.random)
        return np.asarray(self.logits(obs, mask).argmax(axis=1))

    def distribution(self, obs: Array, mask: Array) -> Array:
        return self.preferences(obs, mask) if self.samples else one_hot(self.choose(obs, mask), mask.shape[1])

    def save(self, folder: Path) -> None:
        game = self.game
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
        raise IncompatibleAgent(f"{made_for}, not for {game.id}")
    if not same_layout or description["actions"] != game.action_set:
        raise IncompatibleAgent(
            f"{made_for} with {was or 'another layout'} (observations of {sum(layout.values())} numbers, "
            f"{description['actions']}), not with {now or 'this one'} ({game.layout.size} numbers, {game.action_set})"
        )
    if changed and not as_start:
        warnings.warn(f"{made_for} with {was}, but plays with {now}", stacklevel=2)


def load_trained(folder: Path, game: Game, name: str | None = None, as_start: bool = False) -> TrainedAgent:
    """The agent in a run's folder. `as_start` is for further training, where any id with the same shapes will do."""
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} is not a training run: it has no {DESCRIPTION}")
    description = read_json(folder / DESCRIPTION, FORMAT)
    try:
        _check_fit(name or str(folder), description, game, as_start)
        module, kind = _KINDS[description["kind"]].split(":")
        weights = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise ValueError("its weights are not all finite")
        build = getattr(importlib.import_module(f".{module}", __package__), kind)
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
