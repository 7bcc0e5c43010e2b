"""Short ways to set up a position: given moves, random play and random options."""

import importlib
import random
from pathlib import Path

from hypothesis import strategies as st

from cardgym.envs import Table

SEEDS = st.integers(0, 2**32)
_FOUND = [
    importlib.import_module(f"games.{path.parent.name}.options")
    for path in sorted(Path(__file__).parent.glob("envs/games/*/options.py"))
]
OPTIONS = {env_id: options for options in _FOUND for env_id in options.RULES}  # each id's `options.py`
RULES = {env_id: options.RULES[env_id] for env_id, options in OPTIONS.items()}


def after(env_id, hands, *moves, seed=0, **rules):
    """The table after these moves."""
    table = Table(env_id, seed, hands, **rules)
    for move in moves:
        table.play(move)
    return table


def random_play(table, seed):
    """Play random actions to the end, and yield each once it is made."""
    chooser = random.Random(seed)
    while not table.done:
        table.step(action := chooser.choice(table.legal_actions()))
        yield action


def deals(table):
    """The `hands=` of each hand dealt so far."""
    return table.record()["chance"]["hands"]


def everything_about(table):
    """A value that differs for tables in different positions."""
    views = [table.observe(seat).tolist() for seat in range(table.game.players)]
    return table.to_act, table.legal_actions(), table.payoffs.tolist(), views, table.describe(), table.record()
