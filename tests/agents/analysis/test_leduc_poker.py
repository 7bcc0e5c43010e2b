"""A game that was added from the tutorial, beside OpenSpiel's own."""

import runpy
from pathlib import Path

import pytest

from cardgym.agents import exploitability, load_agent, solve
from cardgym.envs import Table, check_game

LEDUC = "LeducPoker-v0"
CARDS = ["JS", "JH", "QS", "QH", "KS", "KH"]  # in the order of OpenSpiel's numbers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def leduc(small_games):
    runpy.run_path(str(Path(__file__).parents[2] / "leduc_poker.py"))


def open_spiel_nash_conv(spec):
    """The agent's probabilities in OpenSpiel's game, judged by OpenSpiel's best response."""
    pyspiel = pytest.importorskip("pyspiel")
    game, agent, policy = pyspiel.load_game("leduc_poker"), load_agent(spec, LEDUC), {}

    def visit(state, cards, actions):
        if not state.is_chance_node() and not state.is_terminal() and state.information_state_string() not in policy:
            unseen = [card for card in CARDS if card not in cards]
            table = Table(LEDUC, hands=(cards + unseen)[:3])
            for action in actions:
                table.step(action)
            assert (table.to_act, table.legal_actions()) == (state.current_player(), state.legal_actions())
            chances = agent.probabilities(table.observe(), table.mask())
            policy[state.information_state_string()] = [(action, chances[action]) for action in state.legal_actions()]
        for action in state.legal_actions():
            if state.is_chance_node():
                visit(state.child(action), [*cards, CARDS[action]], actions)
            else:
                visit(state.child(action), cards, [*actions, action])

    visit(game.new_initial_state(), [], [])
    return pyspiel.nash_conv(game, policy)


def test_it_keeps_the_contract():
    check_game(LEDUC, episodes=20)
    table = Table(LEDUC, hands=["JS", "KS", "JH"])
    for move in ["raise", "call", "raise", "raise", "call"]:
        table.play(move)
    assert table.payoffs.tolist() == [11, -11]


def test_random_play_has_open_spiels_nash_conv():
    assert exploitability("random", LEDUC).nash_conv == pytest.approx(open_spiel_nash_conv("random"), abs=1e-9)


def test_it_is_solved_though_its_observation_has_no_suits(tmp_path):
    solution = solve(LEDUC, 500, tmp_path / "run")
    assert solution.nash_conv < 0.005 and solution.values[0] == pytest.approx(-0.0856, abs=5e-4)  # its known value
    assert solution.nash_conv == pytest.approx(open_spiel_nash_conv(solution.run), abs=1e-9)
