"""Choosing a rollout's actions with rounded layers. On a CPU without bfloat16 it takes under half of torch's time.

Actions are drawn from the very probabilities that it returns, so PPO's ratio makes up for the rounding.
"""

import numpy as np
import torch
from torch import Tensor

from ...networks.legal_actions import sampled_places
from ...networks.policy import Critic, Policy
from ...networks.products import score_actions
from ...networks.ragged_batch import RaggedBatch
from ...networks.rounded import RoundedLayer
from ...networks.weights import as_arrays

_ROWS_AT_ONCE = 1024  # their activations stay in the CPU's cache


class RoundedActor:
    """A residual policy and its critic, for one rollout. The critic's last layers are narrow, and stay with torch."""

    def __init__(self, policy: Policy, critic: Critic) -> None:
        own, of_critic = as_arrays(policy.state_dict()), as_arrays(critic.state_dict())
        self.critic, self.action_bias = critic, own["action_bias"]
        names = ["first", *(f"blocks.{number}" for number in range(len(policy.blocks)))]
        self.first, *self.blocks = (RoundedLayer(own[f"{name}.weight"], own[f"{name}.bias"], True) for name in names)
        both = (np.concatenate([own[f"head.{part}"], of_critic[f"public.{part}"]]) for part in ("weight", "bias"))
        self.heads = RoundedLayer(next(both), next(both), False)  # the two layers that read the trunk, as one
        self.secret = RoundedLayer(of_critic["secret.weight"], 0 * of_critic["public.bias"], False)
        self.outputs, self.width = len(own["head.bias"]), len(of_critic["public.bias"])

    def __call__(
        self, turns: RaggedBatch, privileged_obs: Tensor, roles: Tensor, draws: torch.Generator
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each turn: the place of its chosen action, that action's log-probability, and the critic's values."""
        size, starts, actions = len(turns), turns.starts.numpy(), turns.actions.numpy()
        scores, hidden = np.empty(len(actions), np.float32), np.empty((size, self.width), np.float32)
        for first in range(0, size, _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            trunk = self.first(turns.inputs.numpy()[part])
            for block in self.blocks:
                trunk += block(trunk)
            heads, secret = self.heads(trunk), self.secret(privileged_obs.numpy()[part])
            if turns.per_action is None:
                legal = slice(starts[first], starts[first + len(trunk)])
                scores[legal] = heads[turns.rows.numpy()[legal] - first, actions[legal]]
            else:
                score_actions(len(trunk), starts[first:], turns.per_action.numpy(), heads, scores)
            np.add(heads[:, self.outputs : self.outputs + self.width], secret[:, : self.width], out=hidden[part])
        scores += self.action_bias.take(actions)
        chosen, logs = np.empty(size, np.int64), np.empty(size, np.float32)
        sampled_places(
            size, starts, scores, torch.rand(size, generator=draws, dtype=torch.float64).numpy(), chosen, logs
        )
        return torch.from_numpy(chosen), torch.from_numpy(logs), self.critic.values(torch.from_numpy(hidden), roles)
