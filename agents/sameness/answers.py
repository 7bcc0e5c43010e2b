"""Recognising a user's Python object by its *answers*: its outputs for fixed inputs.

A run stores no code. It calls a fresh copy of each reward function and agent on turns from a fixed random game, and
stores a summary of the answers. An object that is passed to `resume` must give the same summary. So an edit that keeps
the behaviour is accepted, and a changed attribute or global is refused. A random object is called several times, and
gets a margin for its noise. For an object that changes while the run goes on, the stored range is widened.
"""

import dataclasses
import os
import random
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from cardgym.envs import Position, Table, TableBatch
from cardgym.envs.core.game import Game
from cardgym.envs.jit.compiler import Array

from ..agent import AgentSpec
from ..kinds.trained import TrainedAgent
from ..llm.agent import TextAgent
from ..loader import agent_for, agent_names
from ..pool import Pool, PoolAgent, name_of
from ..runs.folder import AnswerRange
from ..search.agent import Search
from .fresh_copy import fresh_copy

# Stored runs depend on these numbers, and on the inputs and summaries below.
_GROUPS = 16  # a summary has one weighted mean for each group of inputs
_TABLES, _STEPS = 16, 256
_FINAL_TURNS, _OTHER_TURNS = 256, 768
_MOST_NUMBERS = 64  # a longer summary, such as a large pool's, is folded to this length

_CALLS = 5  # on one copy, to measure its noise
_NOISE_MARGIN = 4  # times the largest spread among those calls
_ROUNDING_MARGIN = 1e-4  # relative: another CPU gives other last digits
_MOST_RANGES = 8


class _Turns(NamedTuple):
    """Transitions from random play. The first five arrays are the arguments of a reward function."""

    rewards: Array
    obs: Array
    actions: Array
    next_obs: Array
    done: Array
    mask: Array


class Answers(NamedTuple):
    """A summary of an object's outputs for fixed inputs, with each number's tolerance for noise and rounding."""

    values: Array
    margins: Array
    drift: bool = False  # whether repeated calls moved the answers steadily, as annealing does and noise does not

    def lie_within(self, ranges: Sequence[AnswerRange]) -> bool:
        """Return whether these outputs lie within any of the stored ranges."""
        return any(
            len(each.low) == len(each.high) == len(self.values)
            and bool(((each.low <= self.values) & (self.values <= each.high)).all())
            for each in ranges
        )

    def added_to(self, ranges: Sequence[AnswerRange]) -> list[AnswerRange]:
        """Return the stored ranges, widened to include these outputs."""
        if self.lie_within(ranges):
            return list(ranges)
        low, high = self.values - self.margins, self.values + self.margins
        others = []
        for each in ranges:
            if len(each.low) == len(each.high) == len(low):
                low, high = np.minimum(low, each.low), np.maximum(high, each.high)
            else:
                others.append(each)
        return [*others[: _MOST_RANGES - 1], AnswerRange(low.tolist(), high.tolist())]


def reward_answers(reward: Callable[..., Any], game: Game, tables: int) -> Answers:
    """Return a summary of a reward function's outputs for fixed transitions.

    Each call has `tables` rows, as in training.
    """
    turns = _fixed_turns(game)

    def ask(copy: Callable[..., Any]) -> Array:
        answers = []
        for first in range(0, len(turns.done), tables):
            rows = np.arange(first, first + tables) % len(turns.done)
            answer = copy(*(column[rows] for column in turns[:5]))
            answers.append(np.asarray(answer, np.float64).reshape(tables))
        return np.concatenate(answers)[: len(turns.done)]

    with _asking():
        return _summary(partial(ask, fresh_copy(reward)))
    return constant_answers(reward)


def agent_answers(spec: AgentSpec, game: Game) -> Answers:
    """Return a summary of an agent's outputs for fixed inputs.

    For a pool or a search, it joins the summaries of the agents inside with the pool's or the search's own parameters.
    """
    if isinstance(spec, str) and spec.lower() in ("snapshots", *agent_names(game.id)):
        return constant_answers(spec.lower())
    with _asking():
        agent = spec if isinstance(spec, Pool) else agent_for(spec, game)
        player = getattr(agent, "player", agent)
        if isinstance(player, Pool | PoolAgent):
            members = [agent_answers(member, game) for member in player.members]
            return _joined([constant_answers(tuple(player.weights)), *members])
        if isinstance(player, Search):
            return _joined([constant_answers(player.effort_in(game)), agent_answers(player.agent, game)])
        if isinstance(player, TextAgent):  # each answer would cost a call to a language model
            return constant_answers((player.name, player.lang, player.retries))
        is_network = isinstance(agent, TrainedAgent) or hasattr(spec, "predict")  # asking one changes nothing
        return _summary(partial(_ask_agent, agent if is_network else fresh_copy(agent), game))
    return constant_answers(spec)


def constant_answers(value: object) -> Answers:
    """Return a summary of an object that cannot be called on known inputs, made from its name and its constants."""
    numbers = np.nan_to_num(np.array(list(_constants(value, depth=0)), np.float64))
    return _joined([Answers(numbers, 1e-12 * np.abs(numbers))])


def _constants(value: object, depth: int) -> Iterator[float]:
    parts: Sequence[object] = ()
    if isinstance(value, int | float) and abs(value) < 1e300:
        yield float(value)
    elif isinstance(value, str | os.PathLike):
        yield _text_as_number(os.fspath(value))
    elif isinstance(value, np.ndarray | np.generic):
        yield _text_as_number(str(zlib.crc32(value.tobytes())) if value.dtype != object else "")
    elif isinstance(value, list | tuple):
        parts = value
    elif isinstance(value, dict):
        parts = sorted(value.items(), key=lambda item: str(item[0]))
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, MethodType):
        parts = [value.__func__, value.__self__]
    else:
        yield _text_as_number(name_of(value))
        parts = _attributes(value)
    if depth < 8:  # an object may refer to itself
        for part in parts:
            yield from _constants(part, depth + 1)


def _attributes(value: Any) -> list[object]:
    """Return a dataclass's fields, or the numbers and text that a function or another object holds."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    if not isinstance(value, FunctionType):
        return [item for item in getattr(value, "__dict__", {}).values() if isinstance(item, int | float)]
    held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            held.append(cell.cell_contents)
    return [item for item in held if isinstance(item, int | float | str)]


def _text_as_number(text: str) -> float:
    return zlib.crc32(text.encode(errors="replace")) / 2**32


@contextmanager
def _asking() -> Iterator[None]:
    """Call a user's object safely: restore the global random generators afterwards, and ignore warnings and errors.

    If the object fails, the error is reported later, when it is really used.
    """
    with ExitStack() as cleanup:
        cleanup.callback(random.setstate, random.getstate())
        cleanup.callback(np.random.set_state, np.random.get_state())
        if "torch" in sys.modules:
            cleanup.enter_context(sys.modules["torch"].random.fork_rng(devices=[]))
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            yield


def _ask_agent(agent: Any, game: Game) -> Array:
    if agent.form == "moves":
        return np.array([_text_as_number(agent.move(position)) for position in _fixed_positions(game)])
    turns = _fixed_turns(game)
    obs, mask = turns.obs[::4].copy(), turns.mask[::4].copy()
    action_values = _weights(game.actions)
    if agent.form == "memory":
        actions, _ = agent.act(obs, mask, agent.initial_state(len(obs)))
        return np.asarray(action_values[actions])
    if isinstance(agent, TrainedAgent):  # on another CPU, its likeliest action may change at a near tie
        return np.asarray(agent.preferences(obs, mask) @ action_values + agent.samples)
    return np.asarray(agent.probabilities(obs, mask) @ action_values)


def _summary(ask: Callable[[], Array]) -> Answers:
    calls = np.array([ask() for _ in range(_CALLS)])
    if not np.isfinite(calls).all():
        raise ValueError("an answer is not finite")
    groups = np.array_split(calls * _weights(calls.shape[1]), _GROUPS, axis=1)
    means = np.stack([group.mean(axis=1) for group in groups], axis=1)
    sizes = np.array([np.abs(group).mean() for group in groups])
    spread = float(np.ptp(means, axis=0).max())
    changes = np.diff(means, axis=0)
    is_monotonic = ((changes >= 0).all(axis=0) | (changes <= 0).all(axis=0)).all()
    return Answers(means[0], _NOISE_MARGIN * spread + _ROUNDING_MARGIN * sizes, drift=bool(spread and is_monotonic))


def _joined(parts: Sequence[Answers]) -> Answers:
    values = np.concatenate([part.values for part in parts])
    margins = np.concatenate([part.margins for part in parts])
    if len(values) <= _MOST_NUMBERS:
        return Answers(values, margins)
    places, weights = np.arange(len(values)) % _MOST_NUMBERS, _weights(len(values))
    return Answers(np.bincount(places, weights * values), np.bincount(places, weights * margins))


def _weights(count: int) -> Array:
    """Return fixed, unequal weights from 0.5 to 1.5, so that swapping two answers changes their weighted mean."""
    return 0.5 + np.random.RandomState(0).random_sample(count)  # NumPy never changes this generator's stream


@lru_cache(maxsize=2)
def _fixed_turns(game: Game) -> _Turns:
    """Return fixed transitions from random play. Those with a reward or an episode's end come first."""
    batch = TableBatch(game.id, _TABLES, 0, **game.rules)
    draws = np.random.RandomState(0)
    tables = np.arange(_TABLES)
    # Each seat's latest decision. Until it has made one, the first turn of the table stands in.
    obs, mask = np.stack([batch.obs] * game.players), np.stack([batch.mask] * game.players)
    actions = mask.argmax(axis=2)
    parts = []
    for _ in range(_STEPS):
        acting = batch.to_act.copy()
        obs[acting, tables] = batch.obs
        mask[acting, tables] = batch.mask
        actions[acting, tables] = (batch.mask * (1 + draws.random_sample(batch.mask.shape))).argmax(axis=1)
        payoffs, done = batch.step(actions[acting, tables], redeal=False)
        for seat in range(game.players):
            rows = (acting == seat) | (payoffs[:, seat] != 0)
            columns = (payoffs[:, seat], obs[seat], actions[seat], batch.observe(seat), done, mask[seat])
            parts.append([column[rows] for column in columns])
        batch.deal(where=done)
    turns = _Turns(*map(np.concatenate, zip(*parts, strict=True)))
    is_final = turns.done | (turns.rewards != 0)
    final = draws.permutation(np.flatnonzero(is_final))[:_FINAL_TURNS]
    others = draws.permutation(np.flatnonzero(~is_final))[:_OTHER_TURNS]
    return _Turns(*(column[np.concatenate([final, others])] for column in turns))


def _fixed_positions(game: Game) -> Iterator[Position]:
    """Yield a position from each of a few random games, each some moves deeper than the last."""
    draws = np.random.RandomState(0)
    for number in range(_GROUPS):
        table = Table(game.id, seed=number, **game.rules)
        position = table.position()
        for _ in range(number):
            moves = table.legal_moves()
            table.play(moves[draws.randint(len(moves))])
            if table.done:
                break
            position = table.position()
        yield position
