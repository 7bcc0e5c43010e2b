"""The batches and the first start, beside another cardgym that is installed in an environment of its own."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro

from cardgym.envs import ENV_IDS

BATCHES = """
import json, sys, time
from cardgym.agents import load_agent
from cardgym.envs import TableBatch

def rate(env_id):
    batch, agent = TableBatch(env_id, 1024, seed=0), load_agent("random", env_id, seed=0)
    for step in range(600):
        if step == 100:  # the tables are at all stages of a hand
            began = time.perf_counter()
        batch.step(agent.act(batch.obs, batch.mask))
    return 500 * 1024 / (time.perf_counter() - began)

print(json.dumps({env_id: rate(env_id) for env_id in sys.argv[1:]}))
"""
FIRST_MOVE = """
import json, resource, time
began = time.perf_counter()
from cardgym.agents import load_agent
from cardgym.envs import Table

table = Table("DouDizhu-v0", seed=0)
table.step(load_agent("pretrained", "DouDizhu-v0").act(table.observe(), table.mask()))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps({"seconds": time.perf_counter() - began, "peak MB": peak}))
"""


@dataclass
class Args:
    python: tyro.conf.Positional[Path]
    """The other environment's interpreter."""
    rounds: int = 3
    """The two take turns so often, and the figure is the median."""


def measured(python: str, program: str, *arguments: str, cache: str) -> dict[str, float]:
    command, environment = [python, "-P", "-c", program, *arguments], os.environ | {"NUMBA_CACHE_DIR": cache}
    figures: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
    return figures


def main(args: Args) -> None:
    found: dict[str, dict[str, list[float]]] = {}
    pythons = {"other": str(args.python), "this": sys.executable}
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(args.rounds):
            for side, python in pythons.items():
                cache = str(Path(scratch, side))
                parts = {"first move, cold": measured(python, FIRST_MOVE, cache=cache)} if turn == 0 else {}
                parts["first move, warm"] = measured(python, FIRST_MOVE, cache=cache)
                parts["decisions a second, 1,024 tables"] = measured(python, BATCHES, *ENV_IDS, cache=cache)
                for part, figures in parts.items():
                    for name, figure in figures.items():
                        found.setdefault(f"{part}: {name}", {}).setdefault(side, []).append(figure)
    print("| | the other | this | ratio |\n|---|--:|--:|--:|")
    for name, sides in found.items():
        other, this = (statistics.median(sides[side]) for side in pythons)
        print(f"| {name} | {other:,.1f} | {this:,.1f} | {this / other:.2f} |")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
