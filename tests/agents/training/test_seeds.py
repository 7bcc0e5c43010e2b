"""Several seeds."""

import json
import signal
import statistics
from pathlib import Path

import pytest

from cardgym.agents import Run, evaluate, plot_runs, train, train_seeds
from cardgym.agents.runs.across_seeds import student
from cardgym.agents.training import seeds
from cardgym.envs import InputError

C = "ClimbCards-v0"
TINY = {"tables": 32, "rollout": 4, "width": 16, "threads": 1, "steps": 256}
FLAGS = ["--env", C, *(word for name, value in TINY.items() for word in (f"--{name}", value))]


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setattr(seeds, "cores", lambda: 1)


def weights(run):
    return Path(run, "agent.safetensors").read_bytes()


@pytest.mark.parametrize(("freedom", "tabled"), [(1, 12.706), (2, 4.303), (4, 2.776), (9, 2.262), (99, 1.984)])
def test_students_t_is_as_in_the_tables(freedom, tabled):
    assert student(freedom) == pytest.approx(tabled, abs=6e-4)


def test_the_command_gives_the_mean_and_an_interval_across_the_seeds(cli):
    result = json.loads(cli("train", *FLAGS, "--seeds", 4, 2, 9, "--out", "study", "--json").stdout)
    assert result["runs"] == [str(Path("study", name)) for name in ("s4", "s2", "s9")]
    assert weights("study/s2") == weights(train(C, seed=2, **TINY))
    payoffs = [evaluate(run, C, deals=seeds.FINAL_DEALS).payoff for run in result["runs"]]
    mean, margin = statistics.mean(payoffs), 4.3027 * statistics.stdev(payoffs) / 3**0.5
    assert [result["payoff"], *result["payoff_ci95"]] == pytest.approx([mean, mean - margin, mean + margin], abs=1e-4)
    assert result["win_rate_ci95"][0] <= result["win_rate"] <= result["win_rate_ci95"][1]
    assert "a run for each seed" in cli("train", "--resume", "study").stderr


def test_a_seed_that_fails_stops_no_other():
    with pytest.warns(UserWarning, match="seed 0 failed"):
        study = train_seeds(C, [0, 1], callback=lambda run: 1 / run.settings.seed, **TINY)
    assert [run.settings.seed for run in study] == [1] and study.failed == {0: "division by zero"}
    assert study.payoff == study.scores[0].payoff and study.payoff_ci95 is None


def test_what_cannot_go_to_a_worker_is_named():
    with pytest.raises(InputError, match="reward cannot be sent to another process"):
        train_seeds(C, [0, 1], workers=2, reward=lambda rewards, *_: rewards, **TINY)


def test_ctrl_c_stops_all_the_seeds():
    with pytest.raises(KeyboardInterrupt):
        train_seeds(
            C, [0, 1], "study", callback=lambda run: signal.raise_signal(signal.SIGINT), **TINY | {"steps": 999}
        )
    assert [path.name for path in Path("study").iterdir()] == ["s0"] and Run("study/s0").steps == 256


PLUGIN = """
import os, multiprocessing
from torch import nn
from cardgym.agents import register_network

@register_network
def in_a_worker(inputs, width):
    return nn.Linear(inputs, width)

def seed_1_dies(run):
    if run.settings.seed == 1 and multiprocessing.parent_process():
        os._exit(7)
"""


@pytest.mark.slow
def test_side_by_side_gives_the_same_weights_and_survives_a_process_that_dies(monkeypatch):
    Path("seeds_plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(Path.cwd())
    import seeds_plugin

    settings = TINY | {"algo": "selfplay", "network": "in_a_worker", "callback": seeds_plugin.seed_1_dies}
    with pytest.warns(UserWarning, match=r"seed 1 failed.*status 7"):
        study = train_seeds(C, [1, 2], workers=2, imports=["seeds_plugin"], **settings)
    assert weights(study.runs[0]) == weights(train(C, seed=2, **settings))
    plot_runs({"one": study, "folder": study.folder}, "curves.svg")
    assert "folder" in Path("curves.svg").read_text()
