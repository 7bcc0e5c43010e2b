"""What `Position.sample` and a searched move cost on one core, by CPU time, beside stepping a batch in the same run."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import tyro

from cardgym.agents import Search, advise, load_agent
from cardgym.agents.search.candidates import rated_moves, worth_searching
from cardgym.cli.output import print_table
from cardgym.envs import Position, Table, TableBatch

TABLES = 4096


@dataclass
class Args:
    env: str = "DouDizhuPlay-v0"
    agent: str = "pretrained"
    """The base agent. It plays the deals, and every turn that needs a search is timed."""
    worlds: int | None = None
    deals: int = 3
    seed: int = 0


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def positions_of(args: Args) -> list[Position]:
    table, agent, positions = Table(args.env, args.seed), load_agent(args.agent, args.env, args.seed), []
    for number in range(args.deals):
        table.deal(number=number)
        moves_made = -1
        while not table.done:
            if moves_made < (moves_made := len(table.log())) and len(table.legal_moves()) > 1:
                positions.append(table.position())
            table.step(agent.act(table.observe(), table.mask()))
    return positions


def main(args: Args) -> None:
    torch.set_num_threads(1)
    choices, search = positions_of(args), Search(args.agent, args.worlds)
    base = search.base(choices[0].game)
    worlds, late_only = search.effort_in(choices[0].game)
    # Where the agent is sure of its move there is no search, and such turns would flatter the mean.
    positions = [
        each for each in choices if len(worth_searching(each, rated_moves(base, [each], [0])[0], late_only)) > 1
    ]
    search.moves(positions[:4])  # compiles
    batch, random = TableBatch(args.env, TABLES, args.seed), load_agent("random", args.env, args.seed)
    step = statistics.median(seconds(lambda: batch.step(random.act(batch.obs, batch.mask))) for _ in range(50)) / TABLES

    rows = [("a random step of a batch's table", step)]
    for dtype in (np.float32, np.int8) if batch.game.layout.fits_int8 else (np.float32,):
        drawing = statistics.mean(seconds(partial(each.sample, TABLES, 0, dtype=dtype)) for each in positions)
        rows.append((f"a sampled table, {dtype.__name__}", drawing / TABLES))
    alone = sorted(seconds(partial(search.move, position)) for position in positions)
    rows += [
        ("a searched move, on its own: mean", statistics.mean(alone)),
        ("median", statistics.median(alone)),
        ("slowest", alone[-1]),
        ("a searched move, among many: mean", seconds(partial(search.moves, positions)) / len(positions)),
        (
            "advice: mean",
            statistics.mean(seconds(partial(advise, each, base, worlds=args.worlds)) for each in positions[::8]),
        ),
    ]
    print(f"{search.name} in {args.env}: {len(positions)} of {len(choices)} choices searched, {worlds} worlds\n")
    cells = [(name, f"{cost * 1e3:.3g}", f"{1 / cost:,.1f}", f"{cost / step:,.1f}") for name, cost in rows]
    print_table(["work", "ms", "a second", "in steps"], cells)


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
