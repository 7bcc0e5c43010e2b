"""Successive halving: drop the worst moves after each round, so that most playouts go to those that are close.

The method is that of Karnin, Koren and Somekh (2013). `SuccessiveHalving.eliminate` is where a search makes its choice.
"""

import math
from typing import NamedTuple

import numpy as np

from cardgym.envs.jit.compiler import Array

from .candidates import Candidate

_ROUNDS = ((1 / 8, 4), (1 / 4, 3), (1 / 2, 2), (1, 1))  # the share of the worlds played by its end, and its survivors
_FEWEST_WORLDS = 16  # with fewer, a standard error says too little to drop a move by
# The agent's prior counts for this many standard errors for each unit of log-probability, down to a floor. So it
# decides between close moves, and gives way to any move that is surely better.
_PRIOR_WEIGHT, _LEAST_PROBABILITY = 0.25, 0.01
_HOPELESS = 1.5  # standard errors behind the leader


class Round(NamedTuple):
    """The worlds from `first` up to `end`, and how many candidates may go on after them."""

    first: int
    end: int
    survivors: int


def rounds_of(worlds: int) -> list[Round]:
    schedule: list[Round] = []
    for share, survivors in _ROUNDS:
        if (end := math.ceil(share * worlds)) >= min(_FEWEST_WORLDS, worlds):
            schedule.append(Round(schedule[-1].end if schedule else 0, end, survivors))
    return [each._replace(survivors=1) if each.end == worlds else each for each in schedule if each.first < each.end]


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
        self._payoffs, self._leader = np.zeros((len(candidates), 0)), 0

    @property
    def is_decided(self) -> bool:
        return len(self.left) == 1

    @property
    def best(self) -> Candidate:
        return self.candidates[self._leader]

    def eliminate(self, payoffs: Array, weights: Array, survivors: int) -> None:
        """Add a round's payoffs `(those left, worlds)`, and keep the best. `weights` are for all the worlds so far."""
        self._payoffs = payoffs = np.hstack([self._payoffs, payoffs])
        means, left = payoffs @ weights, self.left
        deviations = payoffs - means[:, None]

        def errors_against(other: int) -> Array:
            """The candidates meet the same worlds, so only their differences are noisy."""
            return np.asarray(np.sqrt((deviations - deviations[other]) ** 2 @ weights**2))

        # Rounded, so that among equals the agent's likeliest leads.
        scores = np.round(means + _PRIOR_WEIGHT * errors_against(0) * (self._priors[left] - self._priors[left[0]]), 9)
        ranking = np.argsort(-scores, kind="stable")[:survivors]
        errors = errors_against(ranking[0])
        hopeful = scores + _HOPELESS * errors >= scores[ranking[0]]
        kept = np.sort(ranking[hopeful[ranking]])
        self.values += np.nan_to_num(means[left == self._leader][0] - self.values[self._leader])
        self.values[left], self.errors[left], self._leader = means, errors, int(left[ranking[0]])
        self.left, self._payoffs = left[kept], payoffs[kept]

    def improved_probabilities(self) -> Array:
        """The agent's probabilities, moved toward the better values as far as those are sure: a target to learn."""
        gains = np.nan_to_num(np.round(self.values - self.values[self._leader], 9) / np.maximum(self.errors, 1e-9))
        weights = np.exp((logits := self._priors + gains / (2 * _PRIOR_WEIGHT)) - logits.max())
        return np.asarray(weights / weights.sum())
