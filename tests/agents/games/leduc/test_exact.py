"""Exact values in Leduc poker, beside those of OpenSpiel's own game."""

import pytest

from cardgym.agents import exploitability, load_agent, solve
from cardgym.envs import Table

LEDUC = "Leduc-v0"
CARDS = ["JS", "JH", "QS", "QH", "KS", "KH"]  # in the order of OpenSpiel's numbers

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("spec", ["random", "honest", "pretrained"])
def test_an_agent_has_open_spiels_nash_conv(spec):
    assert exploitability(spec, LEDUC).nash_conv == pytest.approx(open_spiel_nash_conv(spec), abs=1e-6)


def test_the_bundled_agent_is_near_an_equilibrium():
    assert exploitability("pretrained", LEDUC).nash_conv < 0.05


def test_it_is_solved_though_its_observation_has_no_suits(tmp_path):
    solution = solve(LEDUC, 500, tmp_path / "run")
    assert solution.nash_conv < 0.005 and solution.values[0] == pytest.approx(-0.0856, abs=5e-4)  # its known value
    assert solution.nash_conv == pytest.approx(open_spiel_nash_conv(solution.run), abs=1e-9)
