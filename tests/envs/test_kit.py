"""A user's game: registering it, its fallbacks, and each fault that `check_game` must find."""

import ast
import inspect
import re
import sys
from itertools import count
from pathlib import Path
from types import ModuleType

import gymnasium as gym
import numpy as np
import pytest
from registries import temporary_games

from cardgym.agents import registry as agents_registry
from cardgym.envs import (
    ENV_IDS,
    InputError,
    Position,
    Table,
    TableBatch,
    check_game,
    env_ids,
    kit,
    register,
    registry,
    rules_text,
)
from cardgym.envs.cards import show_cards
from cardgym.envs.kit import state_dtype
from cardgym.envs.payoffs import lowest_payoff

KUHN = (Path(__file__).parents[2] / "examples" / "kuhn_poker" / "kuhn_poker.py").read_text("utf-8")
NUMBERS = count()


@pytest.fixture
def kuhn(tmp_path, monkeypatch):
    """Register the example as `Planted-v0`, with some of its text replaced."""
    monkeypatch.setattr(agents_registry, "_REGISTERED", dict(agents_registry._REGISTERED))

    def load(*changes):
        source = KUHN.replace("KuhnPoker-v0", "Planted-v0")
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in source
            source = source.replace(old, new, 1)
        (path := tmp_path / f"planted{next(NUMBERS)}.py").write_text(source, "utf-8")
        monkeypatch.setitem(sys.modules, "planted", module := ModuleType("planted"))
        exec(compile(source, path, "exec"), vars(module))
        return module

    with temporary_games():
        yield load


def test_a_registered_game_keeps_the_contract_and_works_in_gymnasium(kuhn):
    kuhn()
    check_game("Planted-v0", episodes=20)
    assert env_ids()[-1] == "Planted-v0" and "Planted-v0" not in ENV_IDS
    assert gym.make("Planted-v0").reset(seed=0)[0].shape == gym.make_vec("Planted-v0", 2).reset(seed=0)[0].shape[1:]


@pytest.mark.parametrize(
    ("moves", "paid"),
    [("pass pass", 1), ("bet pass", 1), ("bet bet", 2), ("pass bet pass", -1), ("pass bet bet", 2)],
)
def test_kuhn_pokers_payoffs(kuhn, moves, paid):
    kuhn()
    table = Table("Planted-v0", hands=["KS", "JS"])
    for move in moves.split():
        table.play(move)
    assert table.done and table.payoffs.tolist() == [paid, -paid]


def test_the_fallbacks(kuhn):
    kuhn()
    table = Table("Planted-v0", hands=["KS", "JS"])
    table.play("过")
    assert table.describe(1).splitlines()[1:] == [
        "seat 0: 1 hidden card",
        "seat 1: JS",
        "moves: seat 0 pass",
        "seat 1 to act",
    ]
    assert "轮到座位 1" in table.describe(1, "zh")
    assert rules_text("Planted-v0", "zh").splitlines()[:2] == [
        "Planted",
        "The smallest poker: three cards, two seats and one bet.",
    ]
    assert show_cards(np.flatnonzero(TableBatch.from_tables([table]).reveal())) == "KS"
    assert lowest_payoff(table.game) == -2
    samples = Position("Planted-v0", 1, "JS", moves=["pass"]).sample(400, 0)
    assert 160 < samples.reveal()[:, 51].sum() < 240 and (samples.obs == table.observe()).all()


def test_a_field_may_have_the_name_of_one_of_numpys_attributes():
    state = np.zeros(1, state_dtype(round=np.int8, size=(np.int8, 2)))[0]
    state.round = 3
    assert (state.round, state.size.tolist()) == (3, [0, 0])


def test_a_board_is_hidden_until_it_is_seen(kuhn):
    seen = "seat) + self.dealt_board(state.deck)[: state.turns]\n\n"
    kuhn('"JS QS KS"', '"JS QS KS JH"\n    board = 1', "deck, seat)\n\n", f"deck, {seen}")
    check_game("Planted-v0", episodes=20)
    table = Table("Planted-v0", hands=["KS", "JS", "JH"])
    assert "board: 1 hidden card" in table.describe(0)
    assert len(set(table.position().sample(50, 0).states["deck"][:, 2])) == 3
    table.play("pass")
    assert "board: JH" in Table.from_record(table.record()).describe(0)
    assert Position("Planted-v0", 1, "JS", "JH", ["pass"]).describe() == table.describe(1)
    with pytest.raises(InputError, match=r"move 1.*board is missing"):
        Position("Planted-v0", 1, "JS", moves=["pass"])


@pytest.mark.slow
def test_actions_that_depend_on_the_hand_are_sampled_by_name(kuhn):
    """A seat's bet is its action 0 with the jack, and its action 1 with another card."""
    named = """actions = 2

    def action_name(self, state, action):
        return ("pass", "bet")[action ^ int(state.deck[state.to_act] < 44)]
"""
    swapped = "    action ^= state.deck[seat] < 44\n    state.moves["
    kuhn('action_names = ("pass", "bet")\n', named, "    state.moves[", swapped)
    check_game("Planted-v0", episodes=10)
    table = Table("Planted-v0", hands=["QS", "KS"])
    table.play("bet")
    assert 60 < table.position().sample(200, 0).reveal()[:, 43].sum() < 140


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    players = 2\n", "", "lacks players"),
        ("    layout = LAYOUT\n", "", "lacks layout"),
        ("    hand_size = 1\n", "", "lacks hand_size"),
        ("    state_dtype = STATE\n", "", "lacks state_dtype"),
        ('    id = "Planted-v0"\n', "", "lacks id"),
        ("    kernels = ", "    rules_ = ", "lacks kernels"),
        ("legal=legal, ", "", "lacks the kernel legal"),
        ("    action_names = ", "    names = ", "lacks action_names"),
        ("def seen", "def sees", "lacks seen"),
        ("@kernel\ndef payoffs", "def payoffs", "kernel payoffs .* marked @kernel"),
        ("seat: int, obs: Array", "obs: Array", r"observe .* must take \(state, rules, seat, obs\)"),
        ('id = "Planted-v0"', 'id = "HighCard-v0"', "HighCard-v0 is already taken by .*HighCard"),
        ('id = "Planted-v0"', 'id = "CartPole-v1"', "already taken by another Gymnasium"),
        ('id = "Planted-v0"', 'id = "my game"', "a name and a version"),
        ('"JS QS KS"', '"JS " * 65', r"needs state_dtype.deck=65"),
        ("hand_size = 1", "hand_size = 2", "deals 4 cards from a deck of 3"),
        ("turns=", "deck=np.int8, turns=", "field deck already"),
        ('Field("seat"', 'Field("card"', "two fields called card"),
        ('Field("seat"', 'Field("own seat"', "must be a Python identifier"),
        ("    players = 2\n", "    players = 2\n    sides = {'both': (0, 2)}\n", "sides .* seats from 0 to 1"),
        ("    players = 2\n", "    players = 2\n    move_kinds = {'a': [0], 'b': [0]}\n", "each at most once"),
        ("    players = 2\n", "    players = 2\n    search_defaults = {'worlds': 8}\n", "must be a SearchDefaults"),
    ],
)
def test_a_missing_or_wrong_part_is_named(kuhn, old, new, cause):
    with pytest.raises(InputError, match=cause):
        kuhn(old, new)
    assert "Planted-v0" not in env_ids()


def test_only_a_game_class_can_be_registered():
    with pytest.raises(InputError, match="subclass of"):
        register(Table("Niuniu-v0").game)


def test_an_unknown_id_says_how_to_register_it():
    with pytest.raises(InputError, match=r"unknown environment 'os:system'.*calls register.*--import"):
        Table.from_record(Table("Niuniu-v0").record() | {"env": "os:system"})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("moves=(np.int8, 3)", "moves=(np.int8, 2)", r"apply goes out of bounds at line \d+ of .*`state.moves\["),
        ("at_seat + seat]", "at_seat + seat + 1]", r"observe goes out of bounds at line"),
        ("mask[PASS] = mask[BET] = 1", "mask[BET] = state.turns == 0", "mask is empty.*seat 1.*The moves: bet$"),
        ("at_seat + seat] = 1", "at_seat + seat] = 2", "outside its bounds: the field seat holds 2"),
        ("at_seat + seat] = 1", "at_seat + seat] = 0.5", "needs whole=False"),
        ("out[loser] -= 1 +", "out[loser] -= 2 +", "do not sum to zero. The deal: hands="),
        pytest.param("    seat, other =", "    return\n    seat, other =", "never ends", marks=pytest.mark.slow),
        ("    seat, other =", "    state.deal_again = 1\n    seat, other =", "never ends: deal_again"),
        ("both_passed else other", "both_passed else 2", "to_act is 2"),
        ("    mask[PASS]", "    state.bets[0] += 1\n    mask[PASS]", "changes the state"),
        ("bluffing = True", "lowest_payoff = -1", "below lowest_payoff"),
        pytest.param("state.deck[seat]", "state.deck[1 - seat]", "hidden card.*field card", marks=pytest.mark.slow),
        pytest.param(
            "    bluffing = True",
            "    def is_sealed(self, state, number):\n        return state.to_act != OVER",
            "sealed move.*field moves",
            marks=pytest.mark.slow,
        ),
        (
            "    bluffing = True",
            "    def scene(self, state, viewer, log):\n        return super().scene(state, None, log)",
            "scene shows seat . a hidden card",
        ),
    ],
)
def test_check_game_finds_a_planted_fault(kuhn, old, new, cause):
    kuhn(old, new)
    with pytest.raises(InputError, match=cause):
        check_game("Planted-v0", episodes=30)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["mask[0] = state.pot", "mask[0] = len(np.zeros(2))", "mask[0] = 'one'"])
def test_a_kernel_that_does_not_compile_is_named_with_its_line(kuhn, line):
    kuhn("    mask[PASS]", f"    {line}\n    mask[PASS]")
    with pytest.raises(InputError, match=rf"kernel legal does not compile, at line \d+ of .*: `{re.escape(line)}`"):
        Table("Planted-v0")


@pytest.mark.parametrize(
    ("before", "line", "cure"),
    [
        ("", "mask[0] = state.tunrs", "no field tunrs. Did you mean turns"),
        ("", "state.tunrs = 0", "no field tunrs. Did you mean turns"),
        ("", "mask[0] = state['tunrs']", "no field tunrs. Did you mean turns"),
        ("", "mask[0] = rules.at_saet", "no field at_saet. Did you mean at_seat"),
        ("def one():\n    return 1\n", "mask[0] = one()", "mark one with @kernel"),
        ("ONES = [1, 1]\n", "mask[0] = ONES[state.to_act]", "ONES is a list.*Make it a tuple"),
        ("ONES = {0: 1, 1: 1}\n", "mask[0] = ONES[state.to_act]", "ONES is a dict.*Make it a tuple"),
    ],
)
def test_a_common_slip_in_a_kernel_gets_its_line_and_its_cure(kuhn, before, line, cure):
    kuhn("    mask[PASS]", f"    {line}\n    mask[PASS]", "PASS, BET =", f"{before}PASS, BET =")
    for attempt in (lambda: check_game("Planted-v0", episodes=1), lambda: Table("Planted-v0")):
        with pytest.raises(InputError, match=rf"legal .*line \d+ of .*planted.*`{re.escape(line)}`.*{cure}"):
            attempt()


def test_a_typo_in_a_method_gets_its_line_and_its_cure(kuhn):
    kuhn("self.dealt(state.deck", "self.dealt(state.dekc")
    with pytest.raises(InputError, match=r"seen raises .*planted.*state.dekc.*Did you mean deck"):
        check_game("Planted-v0", episodes=1)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_the_built_in_games_keep_the_contract(env_id):
    check_game(env_id, episodes=6)
    assert rules_text(env_id) != rules_text(env_id, "zh")


def test_the_rules_list_the_options_in_force():
    assert "players=2" in rules_text("HighCard-v0", lang="zh", players=2).splitlines()[-1]
    with pytest.raises(InputError, match="unknown lang 'fr'"):
        rules_text("HighCard-v0", lang="fr")


@pytest.mark.slow
def test_plugins_load_by_entry_point_and_a_broken_one_is_a_warning(python, tmp_path):
    (tmp_path / "kuhn_poker.py").write_text(KUHN, "utf-8")
    (tmp_path / "broken.py").write_text("raise RuntimeError('no luck')")
    (info := tmp_path / "games-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: games\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[cardgym.plugins]\nbroken = broken\nkuhn_poker = kuhn_poker\n")
    for first in ("cardgym", "kuhn_poker"):
        done = python("-c", f"import {first}, gymnasium; print(gymnasium.make('KuhnPoker-v0').action_space)")
        assert done.stdout.strip() == "Discrete(2)", done.stderr
        assert "the plugin broken was not loaded: RuntimeError: no luck" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["mask[0] = len(np.zeros(2))", "mask[0] = [1, 2][0]", "mask[:2] = np.ones(2, np.int8)"]
)
def test_a_kernel_that_makes_an_array_is_told_that_it_cannot(kuhn, line):
    kuhn("    mask[PASS]", f"    {line}\n    mask[PASS]")
    with pytest.raises(InputError, match=rf"`{re.escape(line)}`. A kernel cannot make an array or a list"):
        Table("Planted-v0")


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_built_in_game_imports_only_the_kit(env_id):
    for path in Path(inspect.getfile(registry.game_class(env_id))).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.level > 1 or "cardgym" in (node.module or "")):
                own_sibling = node.level == 2
                assert own_sibling or (node.module, node.level) == ("kit", 3), f"{path.name} imports {node.module}"
                assert own_sibling or {each.name for each in node.names} <= set(kit.__all__)


def test_one_file_uses_numbas_private_names():
    users = [
        path.name
        for path in Path(kit.__file__).parent.rglob("*.py")
        if re.search(r"numba\.core|\._cache\b|_defn|py_func|targetoptions", path.read_text("utf-8"))
    ]
    assert users == ["numba_internals.py"]
