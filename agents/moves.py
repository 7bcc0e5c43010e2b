"""Whole moves from agents, which choose one action at a time."""

import heapq
from itertools import count

from cardgym.agents.agent import Agent
from cardgym.agents.trained import TrainedAgent
from cardgym.envs import Table
from cardgym.envs.engine.compiler import Array

_NEGLIGIBLE = 0.0005


def hand_played(before: Table, after: Table) -> Table:
    """The hand in which the move from `before` to `after` was made, though the next may be dealt already."""
    return after.last_hand() if after.hands_finished > before.hands_finished else after


def _move_between(before: Table, after: Table) -> str | None:
    """The move that leads from one table to the other; `None` while it is half made."""
    made = hand_played(before, after).log()[len(before.log()) :]
    return made[0].text if made else None


def _observation(agent: Agent, table: Table) -> Array:
    """An agent that was loaded for single hands is shown each hand of a longer episode as the only one."""
    obs = table.observe()
    if agent.game.hands_per_episode == 1:
        table.game.as_single_hand(obs)
    return obs


def after_move(agent: Agent, table: Table) -> Table:
    """A new table, on which the agent has made a whole move for the seat to act."""
    after = table.clone()
    while _move_between(table, after) is None:
        after.step(agent.act(_observation(agent, after), after.mask()))
    return after


def likeliest_moves(agent: Agent, table: Table, most: int) -> list[tuple[str, float]]:
    """The agent's likeliest whole moves with their probabilities; a network's own, even if it plays only the first.

    Each further action can only make a move less likely, so a best-first search finds them in order.
    """
    found: list[tuple[str, float]] = []
    order = count()
    waiting: list[tuple[float, int, Table, int | None]] = [(-1.0, next(order), table, None)]
    while waiting and len(found) < most:
        minus_chance, _, position, action = heapq.heappop(waiting)
        if found and -minus_chance < _NEGLIGIBLE:
            break
        if action is not None:
            position = position.clone()
            position.step(action)
        if move := _move_between(table, position):
            found.append((move, -minus_chance))
            continue
        ask = agent.preferences if isinstance(agent, TrainedAgent) else agent.probabilities
        chances = ask(_observation(agent, position)[None], position.mask()[None])[0]
        for action in chances.nonzero()[0].tolist():
            heapq.heappush(waiting, (minus_chance * float(chances[action]), next(order), position, action))
    return found
