import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"

pytestmark = pytest.mark.slow


@pytest.fixture
def example(capsys, monkeypatch):
    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("name", "steps"), [("own_network.py", "60000"), ("masked_ppo.py", "20000")])
def test_an_example_learns_to_beat_random_play(example, name, steps):
    assert float(re.search(r"random: ([\d.]+)", example(name, "--steps", steps))[1]) > 0.45  # an equal wins a third


def test_a_study_of_two_settings_by_three_seeds_takes_fifteen_lines(example):
    assert len((EXAMPLES / "seed_study.py").read_text().splitlines()) <= 15
    table = re.findall(r"entropy (\S+) +win rate (\S+) \[(\S+), (\S+)\]", example("seed_study.py", "1"))
    assert [row[0] for row in table] == ["0.01", "0.2"]
    assert all(float(low) <= float(mean) <= float(high) for _, mean, low, high in table)
    assert len(list(Path("runs").glob("*/*/s?"))) == 6 and Path("study.png").read_bytes().startswith(b"\x89PNG")
