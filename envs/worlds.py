"""Whole tables that agree with what a seat knows.

Each is dealt at random and plays the hand's actions again. One in which an action is illegal, or the seat would have
seen anything else, is dropped, so the rest are uniform given all the evidence.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .batch import TableBatch
from .dealing import deal_hidden
from .engine.compiler import Array, RowKernel
from .engine.drivers import PREPARED, SKIP
from .engine.state import Rules, State
from .errors import InputError
from .knowledge import Knowledge, Step
from .story import Story

MOST_MISSES = 2_000_000  # deals in a row that disagree, before the position is taken to be impossible
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 16, 32_768


class NoWorld(InputError):
    """No deal agrees with what a seat is said to know."""


class Worlds(NamedTuple):
    """Tables as rows of bytes, as dealt and as they are now, and the actions `(steps, tables)` between the two."""

    dealt: Array
    now: Array
    actions: Array


def draw_worlds(knowledge: Knowledge, size: int, random: np.random.Generator, patience: int = MOST_MISSES) -> Worlds:
    parts: list[Worlds] = []
    found = tried = misses = 0
    while found < size:
        wanted = (size - found) * (tried + 1) // (found + 1)
        attempt = min(max(wanted, _FEWEST_AT_ONCE), _MOST_AT_ONCE)
        parts.append(try_worlds(knowledge, prepared_states(knowledge, knowledge.carried, attempt, random), random))
        found, tried = found + len(parts[-1].now), tried + attempt
        if (misses := 0 if len(parts[-1].now) else misses + attempt) > patience:
            raise NoWorld(f"none of {misses:,} random deals agrees with all that seat {knowledge.seat} has seen")
    dealt, now, actions = zip(*parts, strict=True)
    return Worlds(np.concatenate(dealt)[:size], np.concatenate(now)[:size], np.concatenate(actions, axis=1)[:, :size])


def exchanged_worlds(knowledge: Knowledge, one_world: bytes, size: int, random: np.random.Generator) -> Array:
    """`draw_worlds(...).now` with no replay, for a game that has the kernel `exchange`."""
    game, octets = knowledge.game, prepared_states(knowledge, one_world, size, random)
    _exchanging(game.kernels.exchange)(size, octets.view(game.state_dtype)[:, 0], game.packed_rules)
    return octets


@cache
def _exchanging(exchange: Callable[[State, Rules], None]) -> RowKernel:
    def exchange_cards(i: int, states: Array, rules: Array) -> None:
        exchange(states[i], rules[0])

    return RowKernel(exchange_cards, exchange.__module__)


def story_of(knowledge: Knowledge, worlds: Worlds, row: int = 0) -> Story:
    story = Story(knowledge.game, worlds.dealt[row].tobytes())
    for step, action in zip(knowledge.steps, worlds.actions[:, row].tolist(), strict=True):
        story.add(action, step.cards)
    return story


def prepared_states(knowledge: Knowledge, state: bytes, size: int, random: np.random.Generator) -> Array:
    """Copies of a state, each with its own key and hidden cards."""
    octets = np.tile(np.frombuffer(state, np.int8), (size, 1))
    states = octets.view(knowledge.game.state_dtype)[:, 0]
    states["key"], states["episodes"] = random.integers(2**63, size=size), 1
    if not deal_hidden(knowledge, octets, random):
        raise NoWorld("the cards that are left cannot be dealt so as to agree with the moves")
    return octets


def try_worlds(knowledge: Knowledge, prepared: Array, random: np.random.Generator) -> Worlds:
    """Those of these deals that agree."""
    batch = TableBatch._of_states(knowledge.game, prepared, how=PREPARED)
    dealt, agrees = batch._octets.copy(), np.ones(batch.size, bool)
    actions, rows = np.empty((len(knowledge.steps), batch.size), np.int64), np.arange(batch.size)
    for number in range(len(knowledge.steps) + 1):
        if knowledge.evidence is not None:
            seen = knowledge.evidence[number]
            agrees &= (batch.to_act == seen[-1]) & (batch.observe(knowledge.seat) == seen[:-1]).all(axis=1)
        if number < len(knowledge.steps):
            actions[number] = chosen = _actions(knowledge.steps[number], batch, random)
            agrees &= (chosen >= 0) & (batch.mask[rows, chosen] != 0)
            batch._step_within_hand(np.where(agrees, chosen, SKIP))
    return Worlds(dealt[agrees], batch._octets[agrees], actions[:, agrees])


def _actions(step: Step, batch: TableBatch, random: np.random.Generator) -> Array:
    if step.action is not None:
        return np.full(batch.size, step.action)
    if step.name is not None:
        return batch.game.actions_named(batch._states, batch.mask, step.name)
    return np.asarray((batch.mask * (1 + random.random(batch.mask.shape))).argmax(axis=1))
