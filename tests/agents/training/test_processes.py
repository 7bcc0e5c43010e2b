"""Training across processes, on 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from cardgym.agents import evaluate
from cardgym.agents.runs.checkpoint import Checkpoint

# The train command, which also leaves each process's first deals and last weights; process 1 can be made to die.
WORKER = """
import os, sys, torch
from cardgym.agents.training import logger
from cardgym.agents.training.selfplay.trainer import SelfPlay
from cardgym.cli import main

rank, update, seen = os.environ["RANK"], SelfPlay.update, {"updates": 0}
def watched(self, progress):
    seen.setdefault("deals", torch.tensor(self.shards[0].batch.obs))
    if rank == "1" and "DIE" in os.environ and seen["updates"] == 2:
        os._exit(9)
    result = update(self, progress)
    seen.update(weights=self.network.state_dict(), updates=seen["updates"] + 1)
    return result
SelfPlay.update = watched
logger.SECONDS_BETWEEN_CHECKPOINTS = 0 if "DIE" in os.environ else 30
status = main(["train", *sys.argv[1:]])
torch.save(seen, f"seen{rank}.pt")
sys.exit(status)
"""
FLAGS = ["--env", "ClimbCards-v0", "--algo", "selfplay", "--tables", "256", "--width", "32", "--threads", "1", "--json"]
FLAGS += ["--rollout", "16"]
POOL = ["--pool", "snapshots", "--pool-share", "0.1", "--snapshots", "2"]
LAUNCH = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--rdzv-backend", "c10d"]
LAUNCH += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "worker.py"]
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="torch for Windows lacks libuv; with USE_LIBUV=0, two processes hang under Wine"
)


@pytest.mark.slow
def test_two_processes_train_one_agent_on_different_deals(python, cli, tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    flags = [*FLAGS, *POOL, "--centre-inputs", True]
    result = python(*LAUNCH, *flags, "--steps", 163_840, "--minutes", 5, "--out", "run", env=LOOPBACK)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["steps"] == 163_840  # printed once
    first, second = (torch.load(tmp_path / f"seen{rank}.pt") for rank in range(2))
    assert first["updates"] == second["updates"] == 20
    assert not torch.equal(first["deals"], second["deals"])
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert evaluate(tmp_path / "run", "ClimbCards-v0", "random", deals=2000).win_rate_ci95[0] > 0.45
    alone = cli("train", "--resume", "run", "--steps", 163_841, "--json")
    assert json.loads(alone.stdout)["steps"] == 163_840 + 256 * 16


OTHER_ALGORITHMS = """
import os, torch
import hidden_cards_loss
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.algorithms import algorithm_named
from cardgym.agents.training.distributed import Distributed

weights = {}
with Distributed().joined():
    for algo in ("guess-cards", "dmc"):
        torch.manual_seed(0)
        settings = settings_from({"env": "ClimbCards-v0", "algo": algo, "tables": 4, "rollout": 2, "threads": 1})
        trainer = algorithm_named(algo).load()(settings, 0)
        weights[algo] = [trainer.update(0)[0] for _ in range(8)], trainer.network.state_dict()
torch.save(weights, f"seen{os.environ['RANK']}.pt")
"""


@pytest.mark.slow
def test_processes_keep_the_same_weights_with_an_extra_loss_and_in_dmc(python, tmp_path):
    (tmp_path / "worker.py").write_text(OTHER_ALGORITHMS)
    shutil.copy(Path(__file__).parents[3] / "examples" / "hidden_cards_loss.py", tmp_path)
    result = python(*LAUNCH, env=LOOPBACK)
    assert result.returncode == 0, result.stderr
    first, second = (torch.load(tmp_path / f"seen{rank}.pt") for rank in range(2))
    assert "guess.weight" in first["guess-cards"][1] and first["dmc"][1]["policy.head.weight"].any()
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def two_processes(tmp_path, second_flags=(), **environment):
    """Without torchrun, which would end a survivor itself. Returns their exit statuses and their errors."""
    with socket.socket() as scratch:
        scratch.bind(("127.0.0.1", 0))
        team = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(scratch.getsockname()[1])}
    command = [sys.executable, "-c", WORKER, *FLAGS, "--minutes", "5", "--out", "run"]
    shared = os.environ | LOOPBACK | team | environment
    processes = [
        subprocess.Popen(words, cwd=tmp_path, env=shared | {"RANK": str(rank)}, stderr=subprocess.PIPE, text=True)
        for rank, words in enumerate([command, [*command, *second_flags]])
    ]
    try:
        errors = [process.communicate(timeout=240)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [process.returncode for process in processes], errors


@pytest.mark.slow
def test_processes_that_were_started_with_different_settings_are_refused(tmp_path):
    statuses, errors = two_processes(tmp_path, ["--seed", "1"])
    assert statuses == [2, 2] and not (tmp_path / "run").exists()
    assert all("process 0 has seed=0, but process 1 has 1" in error for error in errors)


@pytest.mark.slow
def test_when_one_process_dies_the_other_ends_and_the_checkpoint_is_whole(tmp_path):
    statuses, errors = two_processes(tmp_path, DIE="1")
    assert statuses == [1, 9]
    assert "lost touch" in errors[0] and "Traceback" not in errors[0]
    assert Checkpoint.load(tmp_path / "run").steps == 2 * 2 * 256 * 16
