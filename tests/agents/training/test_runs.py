"""Stopping, resuming and reopening runs."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

from cardgym.agents import load_agent
from cardgym.agents.runs.curves import read_metrics
from cardgym.agents.training import logger
from cardgym.agents.training.checkpoint import Checkpoint
from cardgym.agents.training.distributed import Distributed, TrainingError
from cardgym.agents.training.loop import train
from cardgym.agents.training.sb3_learners import Ppo
from cardgym.agents.training.selfplay import SelfPlay
from cardgym.agents.training.settings import Plan
from cardgym.envs import InputError, TableBatch

ALGOS = ["ppo", "a2c", "dqn", "selfplay"]
TINY = {"env": "ClimbCards-v0", "tables": 32, "rollout": 4, "width": 16, "threads": 1, "steps": 512}
STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr(logger, "draw_curves", lambda *_: b"")


@pytest.fixture
def run(tmp_path):
    train(TINY, tmp_path / "run")
    return tmp_path / "run"


def weights(folder):
    return (folder / "agent.safetensors").read_bytes()


@pytest.mark.parametrize("algo", ALGOS)
def test_the_same_seed_gives_the_same_agent(tmp_path, algo):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train(TINY | {"algo": algo, "seed": seed}, tmp_path / name)
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


@pytest.mark.parametrize("algo", ALGOS)
def test_ctrl_c_saves_and_resume_needs_no_other_flag(tmp_path, algo, cli):
    def interrupt(status):
        if status.steps == 128:
            signal.raise_signal(signal.SIGINT)

    assert train(TINY | {"algo": algo}, tmp_path / "run", report=interrupt).steps == 256
    assert Checkpoint.load(tmp_path / "run").steps == 256
    assert json.loads(cli("train", "--resume", "run", "--json").stdout)["steps"] == 512
    assert [row["steps"] for row in read_metrics(tmp_path / "run")] == [0, 256, 512]


@pytest.mark.parametrize("algo", ["ppo", "selfplay"])
def test_a_killed_run_resumes_with_its_optimiser_and_schedule(tmp_path, monkeypatch, algo):
    class Killed(BaseException):
        pass

    def kill(status):
        if status.steps == 256:
            raise Killed

    monkeypatch.setattr(logger, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(Killed):
        train(TINY | {"algo": algo}, tmp_path / "run", report=kill)
    saved, seen = Checkpoint.load(tmp_path / "run").tensors, []
    learner = {"ppo": Ppo, "selfplay": SelfPlay}[algo]
    update = learner.update
    monkeypatch.setattr(learner, "update", lambda self, at: seen.append((at, self.state())) or update(self, at))
    train({}, resume=tmp_path / "run")
    assert [at for at, _ in seen] == [0.5, 0.75]
    assert any(name.startswith("optimiser") for name in saved)
    torch.testing.assert_close(seen[0][1], saved, rtol=0, atol=0)


def test_a_resumed_run_gets_new_deals():
    plan = Plan(TINY | {"algo": "selfplay"})
    assert not np.array_equal(SelfPlay(plan, Distributed(), 0).batch.obs, SelfPlay(plan, Distributed(), 256).batch.obs)
    assert not np.array_equal(SelfPlay(plan, Distributed(), 0).batch.obs, TableBatch("ClimbCards-v0", 32, seed=0).obs)
    plan = Plan(TINY)
    assert not np.array_equal(Ppo(plan, 0).model.env.reset(), Ppo(plan, 256).model.env.reset())


def test_only_the_budget_and_the_hardware_change_on_resuming(run):
    for change in ({"width": 32}, {"rules": {"players": 2}}):
        with pytest.raises(InputError, match="cannot change"):
            train(change, resume=run)
    assert train({"steps": 640, "env": "ClimbCards-v0"}, resume=run).steps == 640


def test_a_full_disk_stops_the_run_and_keeps_the_checkpoint(run, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = weights(run)
    with pytest.raises(TrainingError, match="No space left"):
        train({"steps": 1024}, resume=run, report=lambda _: monkeypatch.setattr(os, "fsync", full))
    assert weights(run) == before and Checkpoint.load(run).steps == 512
    assert not list(run.glob(".*"))


@pytest.mark.parametrize("algo", ALGOS)
def test_nan_stops_the_run_and_keeps_the_checkpoint(tmp_path, monkeypatch, algo):
    def poison(parameters, *_):
        for parameter in parameters:
            parameter.grad = torch.full_like(parameter, torch.nan)

    def report(status):
        if status.steps == 256:
            monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", poison)

    monkeypatch.setattr(logger, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(TrainingError, match="NaN"):
        train(TINY | {"algo": algo}, tmp_path / "run", report=report)
    assert Checkpoint.load(tmp_path / "run").steps == 256


def test_a_damaged_or_newer_run_is_refused_and_left_alone(run, cli, tmp_path):
    evaluate = ["evaluate", "--env", "ClimbCards-v0", "--agent", "copy"]
    resume = ["train", "--resume", "copy"]
    cases = [
        ("agent.json", lambda b: b[:50], evaluate, "damaged"),
        ("agent.json", lambda b: b.replace(b'"format": 1', b'"format": 2'), evaluate, "format 2, newer"),
        ("agent.json", lambda b: b.replace(b'"details"', b'"detail"'), evaluate, "lacks 'details'"),
        ("agent.safetensors", lambda b: b[:-9], evaluate, "damaged"),
        ("settings.json", lambda b: b"[]", resume, "damaged"),
        ("settings.json", lambda b: b.replace(b'"format": 1', b'"format": 2'), resume, "format 2, newer"),
        ("settings.json", lambda b: b.replace(b'"width": 16', b'"width": 32'), resume, "does not fit"),
        ("checkpoint.safetensors", lambda b: b[:-9], resume, "damaged"),
        ("checkpoint.safetensors", lambda b: b.replace(b'format\\": 1', b'format\\": 2'), resume, "format 2, newer"),
    ]
    for name, spoil, command, message in cases:
        copy = shutil.copytree(run, tmp_path / "copy", dirs_exist_ok=True)
        (copy / name).write_bytes(spoil((run / name).read_bytes()))
        before = {path: path.read_bytes() for path in copy.iterdir()}
        result = cli(*command)
        assert result.returncode == 2 and message in result.stderr, (name, result.stderr)
        assert before == {path: path.read_bytes() for path in copy.iterdir()}


def test_an_agent_is_refused_for_another_game_and_warns_of_other_rules(run):
    with pytest.raises(InputError, match=r"made for ClimbCards-v0, not for Niuniu-v0"):
        load_agent(run, "Niuniu-v0")
    with pytest.raises(InputError, match=r"hand_size=5.*hand_size=4"):
        load_agent(run, "ClimbCards-v0", hand_size=4)
    with pytest.warns(UserWarning, match=r"forced_play=False.*forced_play=True"):
        load_agent(run, "ClimbCards-v0", forced_play=True)


def test_other_bet_sizes_are_other_actions(tmp_path):
    train(TINY | {"env": "HighCard-v0", "rules": {"bet_sizes": [10, 20]}}, tmp_path / "run")
    with pytest.raises(InputError, match=r"\[10, 20\].*\[10, 30\]"):
        load_agent(tmp_path / "run", "HighCard-v0", bet_sizes=(10, 30))


@pytest.mark.parametrize("name", ["run-1-ppo", "run-1-selfplay"])
def test_a_run_of_format_1_still_plays_the_same_and_resumes(tmp_path, name):
    run = shutil.copytree(STORED / name, tmp_path / name)
    then = json.loads((run / "played.json").read_text())
    batch, agent = TableBatch(then["env"], 8, seed=0), load_agent(run, then["env"])
    for actions in then["actions"]:
        assert agent.act(batch.obs, batch.mask).tolist() == actions
        batch.step(actions)
    steps = Checkpoint.load(run).steps
    assert train({"steps": steps + 1}, resume=run).steps > steps
