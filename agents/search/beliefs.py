"""Importance weights for sampled worlds: the likelihood, in each, of the other seats' moves under the base agent.

Few worlds explain a whole hand's moves, and computing one weight costs half as much as a playout. So a small trial
sample is weighed first, and a ridge regression on its hidden cards learns to predict the log weight. That prediction is
the proposal which picks, from a large sample, the worlds to weigh exactly. A poor prediction adds variance, but no
bias.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from cardgym.envs import Position
from cardgym.envs.core.chance import seed_key
from cardgym.envs.core.game import Game
from cardgym.envs.infostate.samplers import sampler_of
from cardgym.envs.jit.bits import count_legal
from cardgym.envs.jit.compiler import Array, RowKernel

from ..agent import Agent
from ..priority_sampling import priority_sample
from .worlds import NO_ACTION, BatchAction, History, Worlds, draw_histories, dtype_of, side_by_side

# For each world that is played out, this many are drawn, and this many are weighed exactly.
DRAWN = 16
WEIGHED = 2
# The others do not play exactly like the agent, so the likelihood of an action with probability `p` is
# `((1 - _RANDOM_SHARE) * p + _RANDOM_SHARE / legal actions) ** _TRUST`.
_RANDOM_SHARE = 0.1
_TRUST = 0.6
_RIDGE = 6.0
_LARGEST_TRIAL = 256  # a larger trial sample predicts no better
_LEAST_LOG = -600  # a floor, so that no weight underflows to 0


class Sample(NamedTuple):
    """Importance weights and random draws for a set of worlds, from which a subset of any size can be sampled.

    The method is priority sampling, so a smaller subset is a prefix of a larger one.
    """

    own_weights: Array
    draws: Array

    @classmethod
    def of(cls, log_weights: Array, random: np.random.Generator) -> "Sample":
        return cls(np.exp(np.maximum(log_weights - log_weights.max(), _LEAST_LOG)), random.random(len(log_weights)))

    def rows(self, count: int) -> Array:
        """Return the indexes of the worlds in the sample of this size."""
        return priority_sample(self.own_weights, self.draws, count)[0]

    def weights(self, count: int) -> Array:
        """Return the weights of the worlds in the sample of this size. They sum to 1."""
        kept, factors = priority_sample(self.own_weights, self.draws, count)
        weights = self.own_weights[kept] * factors
        return np.asarray(weights / weights.sum())


def sample_weighted_worlds(
    agent: Agent, positions: Sequence[Position], seeds: Sequence[int], count: int
) -> tuple[Worlds, list[Sample]]:
    """Return `count` worlds for each position, in one batch, and a `Sample` with each position's weights."""
    game = positions[0].game
    weighed = WEIGHED * count
    generators = [np.random.default_rng(seed) for seed in seeds]
    # If drawing a world replays the hand, it costs as much as weighing it, so a proposal would save nothing.
    if sampler_of(game).is_cheap and agent.form == "plain":
        fits, powers = _fit_guesses(agent, positions, seeds, min(count, _LARGEST_TRIAL))
        histories, corrections = zip(*map(_promising, positions, seeds, fits, generators, repeat(count)), strict=True)
        worlds, logs = _weigh(agent, positions, histories)
        logs = logs * powers + corrections
    else:
        worlds, logs = _weigh(agent, positions, draw_histories(positions, seeds, weighed))
        logs *= _tempering(game, logs)
    samples = [Sample.of(row, random) for row, random in zip(logs, generators, strict=True)]
    rows = [number * weighed + sample.rows(count) for number, sample in enumerate(samples)]
    return worlds.take(np.concatenate(rows)), samples


def _fit_guesses(
    agent: Agent, positions: Sequence[Position], seeds: Sequence[int], count: int
) -> tuple[list[Array], Array]:
    """Fit each position's proposal distribution on a trial sample of worlds.

    Return the regression coefficients, and the tempering exponents.

    The trial worlds are then discarded, since reusing worlds that the proposal was fitted to would bias the result.
    """
    trials = draw_histories(positions, [seed_key(seed, "trial") for seed in seeds], count)
    worlds, logs = _weigh(agent, positions, trials)
    powers = _tempering(positions[0].game, logs)
    return list(map(_fit, np.split(worlds.batch.reveal(), len(positions)), logs * powers)), powers


def _tempering(game: Game, logs: Array) -> Array:
    """Return, for each row of log-likelihoods, the exponent of at most 1 that tempers the likelihoods.

    In a long hand no sampled world explains all the moves, and the least bad one would get all the weight. So the
    exponent is lowered until the effective sample size reaches the game's `min_effective_share`.
    """
    powers = np.ones((len(logs), 1))
    least_share = game.search_defaults.min_effective_share
    while least_share:
        weights = np.exp(powers * (logs - logs.max(axis=1, keepdims=True)))
        effective = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
        too_few = effective < least_share * logs.shape[1]
        if not too_few.any():
            break
        powers[too_few] *= 0.8
    return powers


def _promising(
    position: Position, seed: int, fit: Array, random: np.random.Generator, count: int
) -> tuple[History, Array]:
    """Sample the worlds that the regression `fit` predicts to be likely.

    Return them, and the log importance correction for each.
    """
    dtype = dtype_of(position.game)
    weighed = WEIGHED * count
    hidden = position.sample(DRAWN * count, seed, dtype=dtype).reveal()
    with _one_blas_thread():
        guesses = hidden.astype(np.float32) @ fit
    sample = Sample.of(guesses.astype(np.float64), random)
    rows = sample.rows(weighed)
    batch, actions = position.history(DRAWN * count, seed, dtype=dtype)
    return (batch.take(rows), actions[:, rows]), np.log(sample.weights(weighed)) - guesses[rows]


def _fit(hidden: Array, logs: Array) -> Array:
    """Return the ridge regression coefficients of the log-likelihoods on the worlds' hidden cards."""
    centred = hidden - hidden.mean(axis=0)
    with _one_blas_thread():
        spread = centred.T @ centred + _RIDGE * np.eye(hidden.shape[1])
        return np.linalg.solve(spread, centred.T @ (logs - logs.mean())).astype(np.float32)


def _one_blas_thread() -> AbstractContextManager[object]:
    """Keep NumPy's matrix products on one thread. These are small, so more threads would only wait for a busy core."""
    return _thread_pools().limit(limits=1, user_api="blas")


_thread_pools = cache(ThreadpoolController)  # finding the libraries takes longer than a product


@RowKernel
def count_choices(i: int, mask: Array, counts: Array) -> None:
    counts[i] = count_legal(mask[i])


def _weigh(agent: Agent, positions: Sequence[Position], histories: Sequence[History]) -> tuple[Worlds, Array]:
    """Replay the worlds up to their positions. Return them, and the log-likelihood in each of the other seats' actions.

    The log-likelihoods have one row for each position.
    """
    histories, sealed, agreeing = zip(*map(_with_sealed_choices, repeat(agent), positions, histories), strict=True)
    worlds, actions = Worlds.joined(agent, histories)
    size = worlds.batch.size
    own_seats = np.repeat([position.seat for position in positions], size // len(positions))
    logs = np.where(np.concatenate(agreeing), 0, _TRUST * np.log(_RANDOM_SHARE))
    choices = np.zeros(size, np.int64)
    for row, seen in zip(actions, side_by_side(sealed) == 0, strict=True):
        count_choices(size, worlds.batch.mask, choices)
        informative = seen & (row != NO_ACTION) & (worlds.batch.to_act != own_seats) & (choices > 1)
        # An agent by moves is not asked: it would need one call for each world and move, and has no probabilities.
        if agent.form == "moves" or not informative.any():
            worlds.follow(row[None])
            continue
        chances = worlds.chances(BatchAction(row, informative))
        logs[informative] += _TRUST * np.log((1 - _RANDOM_SHARE) * chances + _RANDOM_SHARE / choices[informative])
        worlds.step(BatchAction(row, row != NO_ACTION))
    return worlds, logs.reshape(len(positions), -1)


def _with_sealed_choices(agent: Agent, position: Position, history: History) -> tuple[History, Array, Array]:
    """Return the history with each sealed action replaced by the agent's own choice in that world.

    Also return flags for the sealed actions, and flags for the worlds in which those choices agree with all that the
    seat has seen. A sealed move can be partly visible, for example through whose turn is next. A world that disagrees
    keeps its random actions.
    """
    batch, drawn = history
    sealed = np.isin(np.arange(len(drawn)), position.sealed_steps)
    agreeing = np.ones(batch.size, bool)
    rows = np.arange(batch.size)
    if sealed.any():
        worlds = Worlds(agent, batch.take(rows))
        chosen = drawn.copy()
        for row, is_sealed in zip(chosen, sealed, strict=True):
            if is_sealed and agreeing.any():
                row[:] = worlds.choices()
                worlds.step(BatchAction(row, agreeing))
            else:
                agreeing &= worlds.batch.mask[rows, row] != 0
                worlds.follow(np.where(agreeing, row, NO_ACTION)[None])
            agreeing &= worlds.playing
        agreeing &= (worlds.batch.to_act == position.seat) & (worlds.batch.obs == position.observe()).all(axis=1)
        history = batch, np.where(agreeing, chosen, drawn)
    return history, np.broadcast_to(sealed[:, None], drawn.shape), agreeing
