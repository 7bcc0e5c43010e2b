"""From a rollout to the minibatches that self-play learns from: the steps, their advantages, and priority sampling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...networks.turns import Turns, select_rows
from ...priority_sampling import priority_sample


@dataclass
class RolloutStep:
    """One decision at every table."""

    turns: Turns
    privileged_obs: Tensor
    roles: Tensor
    stored_hidden: Tensor | None
    seats: Tensor  # (tables, players): the seat to act, then the others in turn
    values: Tensor  # (tables, players), by seat number
    chosen: Tensor  # places in `turns.actions`
    log_probabilities: Tensor

    @property
    def actions(self) -> Tensor:
        return self.turns.actions[self.chosen]


def advantages(values: Tensor, rewards: Tensor, done: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """Return generalised advantage estimates (GAE) for every seat, along all the seats' decisions in order.

    `values` is `(steps + 1, tables, players)`, `rewards` is `(steps, tables, players)`; `done` is `(steps, tables)`.
    """
    result = torch.empty_like(rewards)
    running = torch.zeros_like(rewards[0])
    for t in reversed(range(len(rewards))):
        discount = gamma * ~done[t, :, None]
        running = rewards[t] + discount * (values[t + 1] + gae_lambda * running) - values[t]
        result[t] = running
    return result


@dataclass
class Minibatch:
    """`n` decisions that self-play learns from, each from another table. All its tensors are on the run's device.

    Attributes:
        turns: What the policy saw: a `Turns`.
        chosen: `(n,)`: each played action's index in `turns.actions`.
        log_probabilities: `(n,)`: each played action's log-probability when it was played.
        advantages: `(n,)`: the acting seat's advantage, standardised within the minibatch.
        weights: `(n,)`: the weights by which every loss is averaged. With `learn_share`, they are importance weights.
    """

    turns: Turns
    chosen: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    weights: Tensor
    raw_advantages: Tensor
    targets: Tensor  # (n, players): the critic's, starting from the acting seat
    privileged_obs: Tensor
    roles: Tensor
    stored_hidden: Tensor | None  # kept only for extra losses

    @property
    def hidden(self) -> Tensor:
        """`(n, game.hidden_layout.size)`, `float32`: the cards that the acting seat could not see, from `reveal()`."""
        assert self.stored_hidden is not None
        return self.stored_hidden.float()

    @property
    def actions(self) -> Tensor:
        """`(n,)`: the actions that were played."""
        return self.turns.actions[self.chosen]

    @property
    def returns(self) -> Tensor:
        """`(n,)`: the acting seat's lambda-return, times `reward_scale`."""
        return self.targets[:, 0]

    @classmethod
    def of(cls, step: RolloutStep, advantages_by_seat: Tensor) -> "Minibatch":
        raw = advantages_by_seat.gather(1, step.seats[:, :1]).squeeze(1)
        return cls(
            turns=step.turns,
            chosen=step.chosen,
            log_probabilities=step.log_probabilities,
            advantages=(raw - raw.mean()) / (raw.std(correction=0) + 1e-8) if len(raw) > 1 else raw,
            weights=torch.full_like(raw, 1 / len(raw)),
            raw_advantages=raw,
            targets=(step.values + advantages_by_seat).gather(1, step.seats),
            privileged_obs=step.privileged_obs,
            roles=step.roles,
            stored_hidden=step.stored_hidden,
        )

    def subsampled(self, share: float, draws: torch.Generator) -> "Minibatch":
        """Return a share of the decisions, weighted so that every loss is an unbiased estimate of the whole's.

        Most decisions have a tiny gradient: the action was certain, or the hand went as the critic expected. Priority
        sampling keeps all those with a large gradient, and a few of the others, with larger weights. The sample's size
        is fixed, since torch prepares its matrix products anew for each size.
        """
        count = math.ceil(share * len(self.turns))
        if count == len(self.turns):
            return self
        # `abs(advantage) * (1 - p)` approximates the policy gradient's norm. 0.3 is for the critic, which also learns
        # from certain actions, and 0.05 for the entropy bonus.
        priorities = self.advantages.abs() * (1 - self.log_probabilities.exp() + 0.3) + 0.05
        uniform = torch.rand(len(priorities), generator=draws, device=priorities.device)
        kept, factors = priority_sample(priorities, uniform, count)
        rows = {name: select_rows(value, kept) for name, value in vars(self).items() if name != "turns"}
        sample = Minibatch(self.turns.take(kept), **rows)  # type: ignore[arg-type]
        sample.chosen += sample.turns.starts[:-1] - self.turns.starts[kept]
        sample.weights *= factors
        return sample


def explained_variance(parts: Sequence[Minibatch]) -> float:
    """Return the fraction of the variance of the acting seats' returns that the critic predicted."""
    weights = torch.cat([part.weights for part in parts])
    of_errors = float(torch.cat([part.raw_advantages for part in parts]).cov(correction=0, aweights=weights))
    of_returns = float(torch.cat([part.returns for part in parts]).cov(correction=0, aweights=weights))
    return 1 - of_errors / of_returns if of_returns else 0.0
