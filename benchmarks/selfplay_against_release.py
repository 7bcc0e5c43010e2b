"""Another installation's default Dou Dizhu run for wins, head to head with one here that gets half of its time.

python benchmarks/selfplay_against_release.py /path/to/the/other/bin/python
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro
from first_training import timed_run

from cardgym.agents import Run, evaluate
from cardgym.cli.output import SCORE_HEADINGS, print_table, score_cells

ENV_ID = "DouDizhuPlay-v0"


@dataclass
class Args:
    python: tyro.conf.Positional[Path]
    """The other installation's interpreter."""
    seed: int = 0
    deals: int = 100_000


def main(args: Args) -> None:
    other, flags = str(args.python.absolute()), ("--env", ENV_ID, "--rule", "scoring=win", "--seed", str(args.seed))
    with tempfile.TemporaryDirectory() as folder:
        for python in (other, sys.executable):
            timed_run(python, folder, *flags, "--steps", "1")  # so that no kernel is compiled on the clock
        theirs, their_seconds, _ = timed_run(other, folder, *flags)
        _, start_and_end, _ = timed_run(sys.executable, folder, *flags, "--steps", "1")
        minutes = (their_seconds / 2 - start_and_end) / 60
        ours, our_seconds, _ = timed_run(sys.executable, folder, *flags, "--minutes", str(minutes))
        runs = [("other", theirs, their_seconds), ("this", ours, our_seconds)]
        cells = [(name, f"{Run(run).steps:,}", f"{seconds:.0f}") for name, run, seconds in runs]
        print_table(["installation", "decisions", "seconds, the whole command"], cells)
        score = evaluate(ours, ENV_ID, theirs, args.deals, seed=1, scoring="win")
        print_table([f"{args.deals:,} deals", *SCORE_HEADINGS], [("this against the other", *score_cells(score))])


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
