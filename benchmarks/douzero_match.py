"""Play an agent against DouZero in DouDizhuPlay-v0, each deal from both sides, and print its ADP and WP."""

import time
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro

from cardgym.agents import Search, evaluate
from cardgym.cli.output import SCORE_HEADINGS, print_table, progress_bar, score_cells
from cardgym.envs import InputError


@dataclass
class Args:
    folder: tyro.conf.Positional[Path]
    """Holds DouZero's landlord, landlord_up and landlord_down, as .ckpt or .safetensors."""
    agent: str = "pretrained"
    """Any agent spec, such as pretrained+search."""
    worlds: int | None = None
    """Search over the agent with this many worlds."""
    deals: int = 4000
    seed: int = 0
    threads: int = 1


def main(args: Args) -> None:
    torch.set_num_threads(args.threads)
    agent = args.agent if args.worlds is None else Search(args.agent.removesuffix("+search"), args.worlds)
    began = time.process_time()
    with progress_bar("playing") as show:
        result = evaluate(agent, "DouDizhuPlay-v0", args.folder, args.deals, args.seed, progress=show)
    minutes = (time.process_time() - began) / 60
    name = agent if isinstance(agent, str) else f"{agent.name} with {agent.worlds} worlds"
    print(f"{name} against {args.folder}: {args.deals:,} deals, seed {args.seed}, {minutes:.1f} core-minutes\n")
    scores = zip(["landlord", "peasants", "mean (WP, ADP)"], [*result.by_seat, result], strict=True)
    print_table(["as", *SCORE_HEADINGS], [(side, *score_cells(score)) for side, score in scores])


if __name__ == "__main__":
    try:
        main(tyro.cli(Args, description=__doc__))
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
