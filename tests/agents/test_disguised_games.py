"""Generic code goes by what a game declares, and never by its id, its words or its picture.

Each game here is a built-in one in disguise. Its rules and declarations are the same, so every result must be too.
"""

from dataclasses import astuple, replace
from functools import cached_property
from itertools import islice
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
from registries import temporary_games
from tabletalk import after, random_play

from cardgym.agents import Search, advise, evaluate, solve_endgame
from cardgym.envs import Table, TableBatch, register, registry
from cardgym.envs.kit import Page, Phrase, Place, Scene, SearchDefaults

IDS = ["DouDizhu-v0", "DouDizhuPlay-v0", "GuandanPlay-v0", "ClimbCards-v0", "HighCard-v0"]


def hide(text):
    """No word of the game is left, and all the moves have one heading before a colon."""
    return f"move: {text.encode().hex()}"


def unhide(text):
    return bytes.fromhex(text.removeprefix("move: ")).decode()


def in_disguise(env_id):
    original = registry.game_class(env_id)

    class Disguised(original):
        id = f"Mystery{IDS.index(env_id)}-v0"
        title = Phrase("?")
        page = Page(Phrase("?"), Phrase("?"), [])
        board_name = Phrase("?")
        declining_moves = tuple(map(hide, original.declining_moves))

        @cached_property
        def plain(self):
            return original(**self.rules)

        @property
        def sides(self):
            return {hide(name): seats for name, seats in self.plain.sides.items()}

        @property
        def role_names(self):
            return tuple(map(hide, self.plain.role_names))

        @property
        def move_kinds(self):
            return {hide(name): actions for name, actions in self.plain.move_kinds.items()}

        def action_name(self, state, action):
            return hide(self.plain.action_name(state, action))

        def actions_named(self, states, masks, name):
            return self.plain.actions_named(states, masks, unhide(name))

        def move_name(self, state, actions):
            return hide(self.plain.move_name(state, actions))

        def move_phrase(self, state, actions):
            return Phrase("?")

        def parse_move(self, state, text):
            return self.plain.parse_move(state, unhide(text))

        def scene(self, state, viewer, log):
            return Scene([Place([]) for _ in range(self.players)])

    return register(Disguised).id


@pytest.fixture(scope="module")
def disguises():
    with temporary_games():
        yield {env_id: in_disguise(env_id) for env_id in IDS}


class Fickle:
    """Its probabilities differ from action to action and with the observation, so that it ranks its moves."""

    def distribution(self, obs, mask):
        weights = mask * (1 + (np.arange(mask.shape[1]) * 7 + obs.sum(axis=1, dtype=int)[:, None]) % 11) ** 4.0
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, obs, mask):
        return self.distribution(obs, mask).argmax(axis=1)


def positions(env_id, steps):
    table = Table(env_id, seed=4)
    first = table.position()
    later = [table.position() for _ in islice(random_play(table, 0), steps) if not table.done]
    return [first, *later[-1:]]


@pytest.mark.parametrize("env_id", IDS)
def test_it_is_searched_and_advised_alike(disguises, env_id):
    steps = {"GuandanPlay-v0": 60, "HighCard-v0": 1}.get(env_id, 6)
    for plain, disguised in zip(positions(env_id, steps), positions(disguises[env_id], steps), strict=True):
        [values], [hidden_values] = (Search(Fickle(), 4).values([each]) for each in (plain, disguised))
        assert [(unhide(move), value) for move, value in hidden_values.items()] == list(values.items())
        advice = [replace(each, move=unhide(each.move)) for each in advise(disguised, Fickle(), worlds=4)]
        assert advice == advise(plain, Fickle(), worlds=4)


@pytest.mark.parametrize("env_id", IDS)
def test_it_is_evaluated_alike(disguises, env_id):
    plain, disguised = (evaluate(Fickle(), each, "random", deals=20) for each in (env_id, disguises[env_id]))
    assert (plain.payoff, plain.win_rate) == (disguised.payoff, disguised.win_rate)
    assert list(map(astuple, plain.by_seat)) == list(map(astuple, disguised.by_seat))


@pytest.mark.parametrize("env_id", IDS)
def test_it_is_seated_alike(disguises, env_id):
    def episode(env):
        obs, info = env.reset(seed=1)
        seen, done = [obs.tolist()], False
        while not done:
            obs, reward, done, _, info = env.step(int(info["action_mask"].argmax()))
            seen.append((obs.tolist(), reward))
        return seen

    assert episode(gym.make(disguises[env_id], opponents=Fickle())) == episode(gym.make(env_id, opponents=Fickle()))
    plain, disguised = (TableBatch(each, 1, 0) for each in (env_id, disguises[env_id]))
    assert (plain.teams().tolist(), plain.roles().tolist()) == (disguised.teams().tolist(), disguised.roles().tolist())


def test_its_endgame_has_the_same_teams(disguises):
    plain, disguised = (
        solve_endgame(Table.from_endgame(each, ["5R", "36", "4"], to_act=1))
        for each in ("DouDizhuPlay-v0", disguises["DouDizhuPlay-v0"])
    )
    assert {unhide(move): value for move, value in disguised.items()} == plain
    assert plain["3"] == 1  # the partner goes out on it


def test_its_pass_still_declines(disguises):
    table = after(disguises["ClimbCards-v0"], ["3S 4S", "5S", "6S"], hide("3S"))
    assert {unhide(move.text): move.declines for move in table.choices()} == {"5S": False, "pass": True}


def test_the_search_follows_the_defaults_that_a_game_declares(disguises):
    def searched(defaults):
        with mock.patch.object(registry.game_class(env_id), "search_defaults", defaults):
            return len(
                Search(Fickle()).values([Table(env_id, hands=["3S 4S 5S", "6S 7S 8S", "9S TS JS"]).position()])[0]
            )

    env_id = disguises["ClimbCards-v0"]
    assert searched(SearchDefaults(worlds=2, late_only=True, late_cards=3)) == 3
    assert searched(SearchDefaults(worlds=2, late_only=True, late_cards=2)) == 1
