import csv
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.numpy

from cardgym.agents import evaluate, exploitability, load_agent, solve
from cardgym.envs import Table

SMALL = {"players": 2, "chips": 100, "bet_sizes": (20,), "max_laps": 1}
STORED = Path(__file__).parents[3] / "stored" / "solved-1"


def curve(folder):
    rows = csv.DictReader((Path(folder) / "metrics.csv").read_text().splitlines())
    return {int(row["steps"]): float(row["nash_conv"]) for row in rows}


@pytest.mark.slow
def test_two_seats_are_solved_to_a_hundredth_of_a_chip(cli):
    rules = ("--env", "HighCard-v0", "--rule", "players=2")
    solved = json.loads(cli("solve", *rules, "--iterations", 3000, "--json").stdout)
    checked = json.loads(cli("exploitability", *rules, "--agent", solved["run"], "--json").stdout)
    assert checked["nash_conv"] == pytest.approx(solved["nash_conv"]) and solved["nash_conv"] <= 0.01
    assert curve(solved["run"])[3000] == pytest.approx(solved["nash_conv"], rel=1e-3)
    assert solved["guaranteed"] and Path(solved["run"]).parent == Path("runs/HighCard-v0")
    assert Path(solved["run"], "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_three_seats_come_with_no_guarantee(cli):
    shown = cli("solve", "--rule", "max_laps=2", "--rule", "bet_sizes=20", "--iterations", 200, "--out", "run").stdout
    points = curve("run")
    stored = exploitability("run", "HighCard-v0", max_laps=2, bet_sizes=(20,)).nash_conv
    assert "no guarantee" in shown
    assert stored == pytest.approx(points[200], rel=1e-3) and stored < points[1] / 50


def test_with_only_the_ante_at_stake_nobody_folds(tmp_path):
    result = solve("HighCard-v0", 500, tmp_path / "run", players=2, chips=5)
    assert result.values == pytest.approx([0, 0], abs=1e-4) and result.nash_conv < 1e-4


def test_the_stored_sample_still_plays_an_equilibrium():
    assert exploitability(STORED, "HighCard-v0", **SMALL).nash_conv < 0.01
    table = Table("HighCard-v0", hands=["2D", "AS"], **SMALL)
    table.play("all-in")
    chances = load_agent(STORED, "HighCard-v0", **SMALL).probabilities(table.observe(), table.mask())
    assert chances == pytest.approx([0, 0, 1, 0, 0], abs=1e-3)


def test_the_solved_agent_plays_as_it_was_valued_and_as_an_opponent():
    values = exploitability(STORED, "HighCard-v0", **SMALL).values
    result = evaluate(STORED, "HighCard-v0", STORED, 50_000, **SMALL)
    assert [seat.payoff for seat in result.by_seat] == pytest.approx(values, abs=0.2)
    env = gym.make("HighCard-v0", opponents=str(STORED), seat=0, **SMALL)
    env.reset(seed=0, options={"hands": ["KS", "AS"]})
    assert env.step(2)[1:3] == (-100, True)


def test_the_solved_agent_knows_its_way_in_later_hands():
    rules = SMALL | {"rounds": 2}
    with pytest.warns(UserWarning, match="rounds"):
        agent = load_agent(STORED, "HighCard-v0", **rules)
    first = Table("HighCard-v0", seed=1, **rules)
    first.play("fold")
    alike = Table("HighCard-v0", hands=first.record()["chance"]["hands"][1][::-1], **rules)
    assert (first.to_act, alike.to_act) == (1, 0)
    later, at_first = (agent.probabilities(table.observe(), table.mask()) for table in (first, alike))
    assert later == pytest.approx(at_first) and np.ptp(later) > 0.1


def test_after_a_history_that_it_never_met_the_solved_agent_plays_uniformly(tmp_path):
    run = solve("HighCard-v0", 10, tmp_path / "run", **SMALL | {"chips": 20}).run
    table = Table("HighCard-v0", seed=0, **SMALL)
    table.play("bet 20")
    with pytest.warns(UserWarning, match="chips"):
        chances = load_agent(run, "HighCard-v0", **SMALL).probabilities(table.observe(), table.mask())
    assert chances == pytest.approx([0.25, 0.25, 0.25, 0, 0.25])


def test_ctrl_c_keeps_the_agent_so_far(tmp_path):
    def interrupt(share):
        if share >= 0.1:
            raise KeyboardInterrupt

    result = solve("HighCard-v0", 1000, tmp_path / "run", progress=interrupt, **SMALL)
    assert (result.finished, result.iterations, max(curve(result.run))) == (False, 100, 100)
    assert exploitability(result.run, "HighCard-v0", **SMALL).nash_conv == pytest.approx(result.nash_conv)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rows", lambda rows: rows + 1000),
        ("keys", lambda keys: keys[::-1].copy()),
        ("chances", lambda chances: -chances),
        ("salt", lambda salt: salt[1:]),
    ],
)
def test_a_damaged_table_is_refused(tmp_path, name, damage):
    path = shutil.copytree(STORED, tmp_path / "run") / "agent.safetensors"
    tables = safetensors.numpy.load(path.read_bytes())
    path.write_bytes(safetensors.numpy.save(tables | {name: damage(tables[name])}))
    with pytest.raises(ValueError, match="damaged"):
        load_agent(path.parent, "HighCard-v0", **SMALL)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rule", "players=4"], "players=2 or 3"),
        (["--rule", "rounds=2"], "rounds=1"),
        (["--iterations", "0"], "iterations must be"),
        (["--out", "taken"], "never overwritten"),
        (["--rule", "players=2", "--out", "taken/below"], "cannot make the folder"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(cli, flags, cause):
    Path("taken").write_text("mine")
    done = cli("solve", *flags)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
