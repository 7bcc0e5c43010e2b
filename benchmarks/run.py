"""Measure cardgym beside its peers, and print the ratios as Markdown. It needs the `peers` extra and a quiet CPU."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import ours
import peers
import tyro
from timing import rates

from cardgym.envs import ENV_IDS, InputError, Table, TableBatch

Part = Literal["engine", "pgx", "single", "sizes", "training", "threads", "processes", "gpu"]


@dataclass
class Args:
    parts: tuple[Part, ...] = ("engine", "pgx", "single", "sizes", "training", "threads", "processes", "gpu")
    """What to measure."""
    seconds: float = 2.0
    """For each row."""
    workers: int = 2
    """The most threads or processes."""


def show(unit: str, found: Mapping[str, float], *against: str) -> None:
    print(f"| | {unit} a second | " + " | ".join(f"times {name}" for name in against) + " |")
    print("|---|" + "--:|" * (1 + len(against)))
    for name, rate in found.items():
        ratios = (rate / found[peer] for peer in against)
        print(f"| {name} | {rate:,.0f} | " + " | ".join(f"{x:,.{2 if x < 10 else 0}f}" for x in ratios) + " |")
    print(flush=True)


def engine(args: Args) -> None:
    works = {"OpenSpiel": peers.open_spiel(), "RLCard": peers.rlcard(), "DouZero": peers.douzero()}
    for env_id in ENV_IDS:
        if Table(env_id).game.layout.fits_int8:
            works[f"{env_id}, 1,024 tables, int8"] = ours.batch_play(env_id, dtype=np.int8)
        works[f"{env_id}, 1,024 tables, float32"] = ours.batch_play(env_id)
        works[f"{env_id}, one env"] = ours.episodes(env_id, count_moves=True, opponents="random")
    show("whole moves", rates(works, args.seconds), "OpenSpiel", "RLCard", "DouZero")


def pgx(args: Args) -> None:
    if not (find_spec("pgx") and hasattr(os, "sched_setaffinity")):
        print("Pgx was not measured: it needs Linux, and pip install pgx\n")
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # XLA's threads take this over as they start
    works = {f"Leduc-v0, {each.__name__}": ours.batch_play("Leduc-v0", dtype=each) for each in (np.int8, np.float32)}
    show("moves at 1,024 tables,", rates({"Pgx": peers.pgx_leduc()} | works, args.seconds), "Pgx")
    os.sched_setaffinity(0, cores)


def single(args: Args) -> None:
    works = {env_id: ours.episodes(env_id) for env_id in ("Blackjack-v1", *ENV_IDS)}
    show("steps", rates(works, args.seconds), "Blackjack-v1")


def sizes(args: Args) -> None:
    works = {f"{n:,} tables": ours.batch_play("DouDizhuPlay-v0", n, np.int8) for n in (1024, 10_000, 100_000)}
    show("whole moves", rates(works, args.seconds), "1,024 tables")
    agents = {name: ours.batch_play("DouDizhuPlay-v0", dtype=np.int8, agent=name) for name in ("smallest", "planner")}
    show("decisions", rates(agents, args.seconds), "smallest")
    for env_id, dtype in product(("DouDizhu-v0", "Guandan-v0"), (np.int8, np.float32)):
        buffers = [a for a in vars(TableBatch(env_id, 1000, dtype=dtype)).values() if isinstance(a, np.ndarray)]
        size = sum(a.nbytes for a in buffers if a.base is None) // 1000
        print(f"A table of {env_id} with {dtype.__name__}: {size} bytes")
    print()


def training(args: Args) -> None:
    works = {"RLCard with MaskablePPO": peers.rlcard_training()}
    works |= {f"--algo {algo}": ours.training(algo) for algo in ("ppo", "selfplay")}
    show("decisions", rates(works, args.seconds), "RLCard with MaskablePPO")


def threads(args: Args) -> None:
    counts = {f"{n} thread{'s' * (n > 1)}": n for n in sorted({1, 2, args.workers})}
    show(
        "engine decisions",
        rates({k: ours.engine_steps(65_536, n) for k, n in counts.items()}, args.seconds),
        "1 thread",
    )
    core = {name: ours.training("selfplay", threads=n) for name, n in counts.items()}
    show("self-play decisions", rates(core, args.seconds), "1 thread")


def processes(args: Args) -> None:
    found = {}
    for count in sorted({1, 2, args.workers}):
        with tempfile.TemporaryDirectory() as folder:
            launch = ["torch.distributed.run", "--nproc-per-node", str(count), "--rdzv-backend", "c10d"]
            launch += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "cardgym", "train"]
            flags = ["--env", "DouDizhuPlay-v0", "--threads", "1", "--minutes", str(args.seconds / 6), "--json"]
            command = [sys.executable, "-m", *launch, *flags, "--out", str(Path(folder, "run"))]
            run = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        found[f"{count} process{'es' * (count > 1)}"] = run["steps"] / run["seconds"]
    show("self-play decisions, with the curve's games,", found, "1 process")


def gpu(args: Args) -> None:
    try:
        on_gpu = ours.engine_steps(2**20, device="cuda")
    except InputError as error:
        print(f"The GPU was not measured: {error}\n")
        return
    import torch

    card = torch.cuda.get_device_name()
    show("engine decisions", rates({"1 thread": ours.engine_steps(65_536), card: on_gpu}, args.seconds), "1 thread")
    core = {"1 thread": ours.training("selfplay"), card: ours.training("selfplay", device="cuda")}
    show("self-play decisions", rates(core, args.seconds), "1 thread")


if __name__ == "__main__":
    chosen = tyro.cli(Args, description=__doc__)
    for part in chosen.parts:
        globals()[part](chosen)
