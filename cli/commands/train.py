"""`cardgym train`."""

import shlex
import sys
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardgym.agents import evaluate
from cardgym.agents.loader import rule_flags
from cardgym.agents.registry import agents_of, heuristic_names
from cardgym.agents.training.settings import Plan, Settings, read_config

from .. import INTERRUPTED
from ..flags import Rules, parse_rules
from ..output import SCORE_HEADINGS, escape, print_json, print_table, progress_bar, score_cells

if TYPE_CHECKING:
    from cardgym.agents.training.loop import Status

FINAL_DEALS = 10_000


@dataclass
class Args(Settings):
    """Train an agent. A setting that is left out takes its default for the game and the algorithm."""

    rule: Rules = field(default_factory=list)
    """An option of the game, such as players=2 or bet_sizes=10,20. It can be repeated."""
    config: Path | None = None
    """A TOML file of settings, with the game's options under [rules]. Flags win over it."""
    out: Path | None = None
    """The run's folder, which must be new. The default is runs/<id>/<time>-s<seed>."""
    resume: Path | None = None
    """Go on with the run in this folder."""
    json: bool = False
    """Print one JSON object."""


def run(args: Args) -> int:
    given = read_config(args.config) if args.config else {}
    out = args.out or (Path(given["out"]) if "out" in given else None)
    given.pop("out", None)
    given |= {setting.name: value for setting in fields(Settings) if (value := getattr(args, setting.name)) is not None}
    given["rules"] = given.get("rules", {}) | parse_rules(args.rule)
    if not args.resume:
        Plan(given)  # a mistake is told before torch takes its seconds to load

    from cardgym.agents.training.distributed import TrainingError
    from cardgym.agents.training.loop import train

    try:
        with progress_bar("training") as show:
            status = train(given, out, args.resume, lambda now: show(now.progress, _note(now)))
    except TrainingError as error:
        print(f"error: {escape(str(error))}", file=sys.stderr)
        return 1
    if status is None:
        return 0
    finished = status.progress >= 1
    results = _results(status) if finished else {}
    if args.json:
        summary = {"run": str(status.folder), "steps": status.steps, "seconds": status.seconds}
        print_json(summary | {"finished": finished, "results": results})
    else:
        _print_ending(status, results)
    return 0 if finished else INTERRUPTED


def _note(status: "Status") -> str:
    speed = status.steps / status.seconds if status.seconds else 0
    return (
        f"{status.steps / 1e6:.1f}M steps, {speed:,.0f}/s, win rate {status.win_rate:.3f}, payoff {status.payoff:+.2f}"
    )


def _deals(plan: Plan) -> int:
    return max(20, FINAL_DEALS // int(plan.game.rules.get("rounds", 1)))


def _results(status: "Status") -> dict[str, Any]:
    plan = status.plan
    names = [name for name in heuristic_names(plan.env) if name not in agents_of(plan.env).outsiders]
    return {name: evaluate(status.folder, plan.env, name, _deals(plan), **plan.rules) for name in names}


def _print_ending(status: "Status", results: dict[str, Any]) -> None:
    plan, folder = status.plan, str(status.folder)
    print(f"{status.steps:,} steps in {status.seconds:.0f} s. The agent and its learning curve: {escape(folder)}\n")
    if not results:
        print(f"Stopped early. To go on:\n  {escape(shlex.join(['cardgym', 'train', '--resume', folder]))}")
        return
    print_table(["against", *SCORE_HEADINGS], [(name, *score_cells(score)) for name, score in results.items()])
    again = ["cardgym", "evaluate", "--env", plan.env, *rule_flags(plan.game), "--agent", folder]
    again += ["--opponents", next(iter(results)), "--deals", str(_deals(plan))]
    print(f"\nTo evaluate it again:\n  {escape(shlex.join(again))}")
