"""`cardgym evaluate`."""

from dataclasses import dataclass, field

from cardgym.agents import evaluate

from .flags import GameFlags, one_or_each
from .output import SCORE_HEADINGS, harmless, print_json, print_table, progress_bar, score_cells


@dataclass(kw_only=True)
class Args(GameFlags):
    """Measure an agent: each deal is played once from every seat."""

    agent: str
    """A name (random, baseline, pretrained, a heuristic), a run's folder, or package.module:name."""
    opponents: list[str] = field(default_factory=lambda: ["baseline"])
    """One agent for all the other seats, or one for each, in turn order."""
    deals: int = 10_000
    """How many deals to play."""
    seed: int = 0
    """It decides the deals, and the agents' random choices."""
    json: bool = False
    """Print one JSON object."""


def run(args: Args) -> None:
    game = args.game()
    with progress_bar("evaluating") as show:
        result = evaluate(
            args.agent, game.id, one_or_each(args.opponents), args.deals, args.seed, progress=show, **game.rules
        )
    if args.json:
        print_json(result)
        return
    print(
        harmless(f"{args.agent} against {' and '.join(args.opponents)} in {game.id}, {result.deals:,} deals"),
        end="\n\n",
    )
    rows = [(side, *score_cells(score)) for side, score in zip(game.sides, result.by_seat, strict=True)]
    whole_sides = len(game.sides) < game.players
    print_table(["as", *SCORE_HEADINGS], [*rows, ("mean (WP, ADP)" if whole_sides else "mean", *score_cells(result))])
