"""Short ways to set up a position: given moves, random play and random options."""

import random

from hypothesis import strategies as st

from cardgym.envs import Table

SEEDS = st.integers(0, 2**32)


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


@st.composite
def _climb_cards(draw):
    players = draw(st.integers(2, 6))
    skills = st.tuples(*[st.sampled_from([None, "hearts_as_king", "diamonds_beat_faces"])] * players)
    return {
        "players": players,
        "hand_size": draw(st.integers(1, 54 // players)),
        "forced_play": draw(st.booleans()),
        "skills": draw(skills | st.none()),
    }


@st.composite
def _high_card(draw):
    players, ante = draw(st.integers(2, 6)), draw(st.integers(1, 10))
    stack = st.integers(ante, draw(st.sampled_from([15, 60, 1000])))
    return {
        "players": players,
        "ante": ante,
        "chips": draw(st.tuples(*[stack] * players) | stack),
        "bet_sizes": tuple(sorted(draw(st.sets(st.integers(1, 50), max_size=5)))),
        "max_laps": draw(st.integers(1, 4)),
        "rounds": draw(st.integers(1, 6)),
    }


RULES = {
    "ClimbCards-v0": _climb_cards(),
    "HighCard-v0": _high_card(),
    "Niuniu-v0": st.fixed_dictionaries({"players": st.integers(2, 10), "jokers": st.booleans()}),
    "NiuniuBanker-v0": st.fixed_dictionaries({"players": st.integers(2, 10), "special_hands": st.booleans()}),
    "DouDizhu-v0": st.just({}),
    "DouDizhuPlay-v0": st.fixed_dictionaries({"scoring": st.sampled_from(["points", "win"])}),
}
