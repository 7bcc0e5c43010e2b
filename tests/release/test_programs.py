"""The release's examples, and the Python of its README and docs, still run. Only their budgets were cut."""

import runpy
import sys
from pathlib import Path

import pytest

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.py"))}
SLOW = ("docs_environments", "docs_evaluation", "example_stable_baselines", "readme")


@pytest.mark.filterwarnings("ignore:an illegal action")
@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in PROGRAMS])
def test_a_released_program_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(PROGRAMS[name]), run_name="__main__")
