"""Advice: what each good move at a position is worth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cardgym.envs import Position
from cardgym.envs.core.chance import seed_key
from cardgym.envs.core.game import Game
from cardgym.envs.jit.compiler import Array
from cardgym.envs.phrase import Phrase

from ..agent import Agent, AgentSpec
from ..kinds.by_moves import tally_of
from ..loader import agent_for
from .agent import as_base, search_in
from .beliefs import sample_weighted_worlds
from .candidates import (
    MANY_MOVES,
    Candidate,
    check_to_act,
    is_late,
    payoffs_of,
    rated_moves,
    seed_at,
    without_variants,
    worlds_in,
)
from .worlds import Worlds

WITHOUT_HISTORY = Phrase(
    "Without the earlier moves, every split of the unseen cards counts alike, so this advice is weaker. Payoffs count "
    "the stake so far as 1.",
    "没有之前的走法，没见过的牌只能按平均情况来猜，所以建议会弱一些。得分按当前倍数为 1 计算。",
)
_TAIL = 0.025  # on each side of a 95% margin


@dataclass(frozen=True)
class Advice:
    """One move, and what it is worth to the seat that makes it.

    Attributes:
        move: The move, as `Table.play` takes it.
        probability: How likely the agent is to make it. A network's own, even if it plays only its likeliest move.
            It is 0 for all moves if a language model names no legal one.
        payoff: The hand's expected payoff, if the agent plays on in every seat. In a Guandan match, its levels.
        win_rate: The chance that this payoff is above 0.
        cost: The expected payoff that the move gives up against the best, for which it is 0.
        margin: The 95% margin of `cost`, for the luck of the sampled worlds. More worlds narrow it.
    """

    move: str
    probability: float
    payoff: float
    win_rate: float
    cost: float
    margin: float

    @property
    def is_mistake(self) -> bool:
        """Whether another move is clearly better: the cost is above its margin."""
        return self.cost > self.margin


def advise(
    position: Position,
    agent: AgentSpec = "pretrained",
    seed: int | None = 0,
    *,
    worlds: int | None = None,
    include: Sequence[str] = (),
) -> list[Advice]:
    """Play the good moves at a position out, in worlds that are sampled and weighed as `Search` does it.

    Every legal move is tried if there are at most 20, or late in a hand; otherwise the agent's likeliest 20 are, and a
    quick trial ranks those that it would never make. Of Guandan's many ways to fill one kind and rank, the cheapest
    is tried.

    Args:
        position: What the seat to act knows, from `table.position()` or typed in.
        agent: Any agent spec. It is imagined in every seat; `X+search` counts as `X`.
        seed: The same seed gives the same advice.
        worlds: In how many worlds each move is played out: at most 8,192. The default is 512, or 128 with two decks.
        include: Legal moves to try in any case.

    Returns:
        The moves that were tried, by expected payoff, the best first. Among equals, the agent's likeliest is first.

    Example:
        >>> from cardgym.envs import Table
        >>> best = advise(Table("DouDizhuPlay-v0", hands=["3BR", "4", "5"]).position(), "smallest")[0]
        >>> best.move, best.payoff, best.win_rate
        ('BR', 4.0, 1.0)
    """
    check_to_act(position)
    base, worlds = advisor_for(agent, position.game, worlds)
    wanted = [list(position.actions_of(move)) for move in ([include] if isinstance(include, str) else include)]
    seeds = [seed_at(position, seed_key(seed, "search"))]
    base.seed(seeds[0])
    [moves] = rated_moves(base, [position], seeds)
    sampled, [sample] = sample_weighted_worlds(base, [position], seeds, worlds)
    tried = _shortlist(position, without_variants(position, moves), sampled, sample.weights(math.ceil(worlds / 16)))
    moves = [move for move in moves if move in tried or list(move.actions) in wanted]
    payoffs, weights = _payoffs(sampled, moves, worlds), sample.weights(worlds)
    if tally := tally_of(base):
        tally.warn(base.name)
    # Rounded, so that a sure thing reads as one, and so that moves which come to the same are equal.
    means, wins = np.round(payoffs @ weights, 9), np.round((payoffs > 0) @ weights, 9)
    figures = np.stack([means, wins, means.max() - means, _margins(payoffs[means.argmax()] - payoffs, weights)], axis=1)
    advice = [Advice(move.move, move.probability, *row) for move, row in zip(moves, figures.tolist(), strict=True)]
    return sorted(advice, key=lambda each: each.cost)


def _payoffs(worlds: Worlds, moves: list[Candidate], count: int) -> Array:
    """`(moves, count)`: each move's payoff in each of the first worlds."""
    return payoffs_of(worlds, moves, np.tile(np.arange(count), (len(moves), 1)))


def _shortlist(position: Position, moves: list[Candidate], worlds: Worlds, trial_weights: Array) -> list[Candidate]:
    """The agent's likeliest moves. Where it does not rank enough of them, a trial in the first few worlds does."""
    if len(moves) <= MANY_MOVES or is_late(position):
        return moves
    if moves[MANY_MOVES].probability > 0:
        return moves[:MANY_MOVES]
    means = _payoffs(worlds, moves, len(trial_weights)) @ trial_weights
    ranking = sorted(range(len(moves)), key=lambda at: (-moves[at].probability, -means[at]))
    return [moves[at] for at in ranking[:MANY_MOVES]]


def _margins(losses: Array, weights: Array) -> Array:
    """The 95% margin of each move's cost, from what it loses against the best move in each world."""
    costs = losses @ weights
    # The jackknife: how far a cost moves when one world is left out.
    errors = np.linalg.norm((losses - costs[:, None]) * weights / np.maximum(1 - weights, 1e-9), axis=1)
    # The best of many noisy means is too high, so the margins must hold for all the moves at once (Bonferroni).
    standard_errors = NormalDist().inv_cdf(1 - _TAIL / max(len(losses) - 1, 1))
    # A few worlds may all agree by luck. This share of worlds could have been missed, and might favour the move.
    missed = 1 - _TAIL ** (weights @ weights)
    return np.asarray(np.maximum(standard_errors * errors, missed * (np.abs(losses).max(axis=1) + costs)))


def advisor_for(spec: AgentSpec, game: Game, worlds: int | None) -> tuple[Agent, int]:
    """The agent that plays the worlds out, as a copy that may be seeded; and how many worlds."""
    agent = agent_for(spec, game)
    if search := search_in(agent):
        return search.base(game).fork(), worlds_in(game, search.worlds if worlds is None else worlds)
    return as_base(agent), worlds_in(game, worlds)
