"""`python train.py --env ClimbCards-v0` here and in another installation: the time, and the win rates reached.

python benchmarks/first_training.py --other /path/to/the/other/bin/python
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import tyro

from cardgym.agents import evaluate

OPPONENTS = ("smallest", "largest", "random")
ENV_ID = "ClimbCards-v0"


@dataclass
class Args:
    other: Path | None = None
    """The Python of an installation to compare with, such as the release."""
    seeds: tuple[int, ...] = (0,)
    deals: int = 100_000


def timed_run(python: str, folder: str, *flags: str) -> tuple[str, float, float]:
    """The run's folder, and the wall-clock and CPU seconds of the whole command."""
    before = os.times()
    began = time.perf_counter()
    command = [python, "-m", "cardgym", "train", "--json", *flags]
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return os.path.join(folder, json.loads(printed)["run"]), time.perf_counter() - began, cpu


def main(args: Args) -> None:
    print(f"| installation | seed | seconds | CPU seconds | {' | '.join(OPPONENTS)} |\n|---|{'--:|' * 6}")
    pythons = {"this": sys.executable} | ({"other": str(args.other.absolute())} if args.other else {})
    with tempfile.TemporaryDirectory() as folder:
        for name, python in pythons.items():
            timed_run(python, folder, "--env", ENV_ID, "--steps", "1")  # so that no kernel is compiled on the clock
            for seed in args.seeds:
                run, seconds, cpu = timed_run(python, folder, "--env", ENV_ID, "--seed", str(seed))
                rates = [f"{evaluate(run, ENV_ID, other, args.deals, seed=1).win_rate:.3f}" for other in OPPONENTS]
                print(f"| {name} | {seed} | {seconds:.0f} | {cpu:.0f} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
