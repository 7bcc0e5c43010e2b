import re
import runpy
import sys
from pathlib import Path

import pytest

from cardgym.envs import Table

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(capsys, monkeypatch, tmp_path):
    """Run an example as a script, and return what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(name, *flags):
        monkeypatch.setattr(sys, "argv", [name, *flags])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_hand_written_agent_beats_random_play(example):
    assert float(re.search(r"random: (\S+)", example("own_agent.py"))[1]) > 0.45  # an equal would win a third


@pytest.mark.parametrize(("rival", "move"), [("3H 4H", "3S"), ("3H", "KD")])
def test_the_hand_written_agent_blocks_a_last_card(rival, move):
    blocker = runpy.run_path(str(EXAMPLES / "own_agent.py"))["blocker"]
    table = Table("ClimbCards-v0", hands=["3S 9C KD", "4C 5C", rival])
    assert table.action_name(blocker(table.observe(), table.mask())) == move


@pytest.mark.filterwarnings("ignore:an illegal action")
def test_plain_sb3_trains_and_is_evaluated(example):
    printed = example("stable_baselines.py", "--steps", "512")
    assert 0 < float(re.fullmatch(r"win rate after 512 steps: (\S+)\n", printed)[1]) < 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:an illegal action")
def test_agents_with_memory_are_evaluated(example):
    by_hand, model = map(float, re.findall(r"wins (\S+)", example("recurrent_agent.py", "--steps", "512")))
    assert by_hand > 0.45 and 0 < model < 1


def test_the_pettingzoo_loop_pays_the_landlord_against_both_peasants(example):
    landlord, one, other = (float(line.split()[1]) for line in example("pettingzoo_loop.py").splitlines())
    assert landlord == -2 * one == -2 * other != 0


@pytest.mark.slow
def test_a_search_of_ones_own_beats_random_play(example):
    assert float(re.fullmatch(r"win rate against random: (\S+)\n", example("own_search.py"))[1]) > 0.45
