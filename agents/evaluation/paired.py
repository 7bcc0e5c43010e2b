"""Two agents on the same deals, against the same opponents."""

from dataclasses import dataclass
from typing import Any

from cardgym.envs.registry import load_game

from ..loader import agent_for, load_opponents
from .intervals import excludes_zero, mean_interval, rate_interval
from .match import Evaluation, Progress, Recorder, Score, part_of, payoff_scale, per_deal, play_deals, summarise


@dataclass(frozen=True)
class Difference(Score):
    """The first agent's figures less the second's, deal by deal, and whether each interval is clear of zero."""

    win_rate_clear: bool
    payoff_clear: bool


@dataclass(frozen=True)
class Comparison(Evaluation):
    """The first agent's evaluation, with the second's and their difference."""

    versus: Evaluation
    difference: Difference


def compare(
    agent: Any,
    versus: Any,
    env_id: str,
    opponents: Any = "baseline",
    deals: int = 10_000,
    seed: int = 0,
    *,
    progress: Progress | None = None,
    record: Recorder | None = None,
    **rules: Any,
) -> Comparison:
    """Evaluate two agents on the same deals. The luck that they share drops out of the difference.

    The arguments are those of `evaluate`. `record` gets the first agent's episodes, and then the second's.

    >>> difference = compare("smallest", "largest", "ClimbCards-v0", opponents="largest", deals=2000).difference
    >>> difference.win_rate > 0, difference.win_rate_clear
    (True, True)
    """
    game = load_game(env_id, **rules)
    players, others = [agent_for(spec, game) for spec in (agent, versus)], load_opponents(opponents, game)
    first, second = (
        play_deals(game, player, others, deals, seed, part_of(progress, number, 2), record)
        for number, player in enumerate(players)
    )
    wins, paid = (ours - theirs for ours, theirs in zip(per_deal(first), per_deal(second), strict=True))
    of_wins = rate_interval(wins, lowest=-1.0)
    of_paid = mean_interval(paid, max(payoff_scale(first), payoff_scale(second)))
    difference = Difference(
        float(wins.mean()), of_wins, float(paid.mean()), of_paid, excludes_zero(of_wins), excludes_zero(of_paid)
    )
    return Comparison(**vars(summarise(first)), versus=summarise(second), difference=difference)
