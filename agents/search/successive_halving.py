"""Drop the worst moves after each round, so that most playouts go to those that are close.

It is a kind of successive halving (Karnin, Koren and Somekh, 2013), in which a move also stops as soon as more worlds
are unlikely to be worth their time. `SuccessiveHalving.eliminate` is where a search makes its choice.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cardgym.envs.jit.compiler import Array

from .candidates import Candidate

_ROUNDS = ((1 / 16, 5), (1 / 4, 3), (1, 1))  # the share of the worlds played by its end, and its most survivors
_FEWEST_WORLDS = 16  # with fewer, a standard error says too little to drop a move by
# The agent's prior counts for this many standard errors for each unit of log-probability, down to a floor. So it
# decides between close moves, and gives way to any move that is surely better.
_PRIOR_WEIGHT, _LEAST_PROBABILITY = 0.15, 0.01
_WORTH_KNOWING = 0.002  # of a typical payoff: what a move must be expected to gain on the leader, if all were known


class Round(NamedTuple):
    """So many more worlds, and how many candidates may go on after them."""

    worlds: int
    survivors: int


def rounds_of(worlds: int) -> list[Round]:
    schedule, played = [], 0
    for share, survivors in _ROUNDS:
        if (end := math.ceil(share * worlds)) >= min(_FEWEST_WORLDS, worlds) and end > played:
            schedule.append(Round(end - played, 1 if end == worlds else survivors))
            played = end
    return schedule


class SuccessiveHalving:
    """The candidates at one position, the agent's likeliest first.

    Attributes:
        left: The numbers of those that are still in.
        values: Each one's expected payoff; NaN before any round. One that was dropped keeps its distance to the leader.
        errors: The standard error of that distance.
    """

    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates, self.left = candidates, np.arange(len(candidates))
        self.values, self.errors = np.full(len(candidates), np.nan), np.zeros(len(candidates))
        self._priors = np.log([max(candidate.probability, _LEAST_PROBABILITY) for candidate in candidates])
        self._payoffs, self._weights, self._leader = np.zeros((len(candidates), 0)), np.zeros(0), 0

    @property
    def best(self) -> Candidate:
        return self.candidates[self._leader]

    def eliminate(self, payoffs: Array, weights: Array, survivors: int) -> None:
        """Add a round's payoffs `(candidates left, worlds)` and its worlds' weights, and keep the best."""
        self._payoffs = payoffs = np.hstack([self._payoffs, payoffs])
        self._weights = np.append(self._weights, weights * weights.sum() / (weights @ weights))  # its effective size
        weights, left = self._weights / self._weights.sum(), self.left
        means = payoffs @ weights
        deviations, typical = payoffs - means[:, None], math.sqrt((payoffs**2 @ weights).mean())

        def errors_against(other: int) -> Array:
            """The candidates meet the same worlds, so only their differences are noisy."""
            return np.asarray(np.sqrt((deviations - deviations[other]) ** 2 @ weights**2))

        # Rounded, so that among equals the agent's likeliest leads.
        scores = np.round(means + _PRIOR_WEIGHT * errors_against(0) * (self._priors[left] - self._priors[left[0]]), 9)
        ranking = np.argsort(-scores, kind="stable")[:survivors]
        errors = np.hypot(errors_against(ranking[0]), typical * (weights @ weights))  # the next world may be unlike all
        hopes = np.array(list(map(_expected_gain, scores - scores[ranking[0]], errors)))
        kept = np.sort(ranking[(hopes[ranking] > _WORTH_KNOWING * typical) | (ranking == ranking[0])])
        self.values += np.nan_to_num(means[left == self._leader][0] - self.values[self._leader])
        self.values[left], self.errors[left], self._leader = means, errors, int(left[ranking[0]])
        self.left, self._payoffs = left[kept], payoffs[kept]

    def improved_probabilities(self) -> Array:
        """The agent's probabilities, moved toward the better values as far as those are sure: a target to learn."""
        gains = np.nan_to_num((self.values - self.values[self._leader]) / np.maximum(self.errors, 1e-9))
        weights = np.exp((logits := self._priors + gains / (2 * _PRIOR_WEIGHT)) - logits.max())
        return np.asarray(weights / weights.sum())


def _expected_gain(mean: float, error: float) -> float:
    """The mean of the positive part of a normal variable."""
    normal = NormalDist()
    return mean * normal.cdf(mean / error) + error * normal.pdf(mean / error) if error else 0.0
