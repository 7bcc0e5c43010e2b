"""The network that self-play trains: one policy for all seats, and a critic that may see every hand."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cardgym.envs.engine.compiler import Array, RowKernel
from cardgym.envs.engine.game import Game

from ..trained import TrainedAgent
from .turns import Encoder, Turns, as_tensor, run


@RowKernel
def score_actions(i: int, starts: Array, per_action: Array, weights: Array, scores: Array) -> None:
    for legal in range(starts[i], starts[i + 1]):
        # Four sums, so that each addition need not wait for the one before.
        a = b = c = d = np.float32(0)
        for k in range(weights.shape[1] // 4):
            a += np.float32(per_action[legal, 4 * k]) * weights[i, 4 * k]
            b += np.float32(per_action[legal, 4 * k + 1]) * weights[i, 4 * k + 1]
            c += np.float32(per_action[legal, 4 * k + 2]) * weights[i, 4 * k + 2]
            d += np.float32(per_action[legal, 4 * k + 3]) * weights[i, 4 * k + 3]
        scores[legal] = a + b + c + d


@RowKernel
def score_gradients(i: int, starts: Array, per_action: Array, upstream: Array, gradients: Array) -> None:
    for legal in range(starts[i], starts[i + 1]):
        factor = upstream[legal]
        for k in range(gradients.shape[1]):
            gradients[i, k] += np.float32(per_action[legal, k]) * factor


class ActionScores(torch.autograd.Function):
    """Each legal action's features times its turn's weights. Torch's own operations copy the weights for each."""

    @staticmethod
    def forward(context: Any, weights: Tensor, starts: Tensor, per_action: Tensor) -> Tensor:
        context.save_for_backward(starts, per_action)
        scores = weights.new_empty(len(per_action))
        run(score_actions, len(weights), starts, per_action, weights.contiguous(), scores)
        return scores

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        starts, per_action = context.saved_tensors
        gradients = upstream[0].new_zeros((len(starts) - 1, per_action.shape[1]))
        run(score_gradients, len(gradients), starts, per_action, upstream[0].contiguous(), gradients)
        return gradients, None, None


class Policy(nn.Module):
    """A linear layer and residual ReLU layers. The head gives the actions' logits, or weights for their features."""

    def __init__(self, game: Game, features: str | None, width: int, layers: int) -> None:
        super().__init__()
        self.shape = {"features": features, "width": width, "layers": layers}
        self.encoder = Encoder(game, features)
        self.first = nn.Linear(self.encoder.inputs, width)
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.head = nn.Linear(width, self.encoder.outputs)
        self.action_bias = nn.Parameter(torch.zeros(game.actions))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, turns: Turns) -> tuple[Tensor, Tensor]:
        """The log-probabilities of the legal actions, and the trunk's output for the critic."""
        trunk = self.first(turns.inputs.float()).relu_()
        for block in self.blocks:
            trunk = trunk + block(trunk).relu_()
        outputs = self.head(trunk).float()
        if turns.per_action is None:
            logits = outputs.flatten().index_select(0, turns.rows * outputs.shape[1] + turns.actions)
        else:
            logits = ActionScores.apply(outputs, turns.starts, turns.per_action)
        return turns.log_softmax(logits + self.action_bias.index_select(0, turns.actions)), trunk


class Critic(nn.Module):
    """Every seat's expected payoff, counted from the seat to act."""

    def __init__(self, policy: Policy, players: int, width: int) -> None:
        super().__init__()
        self.players = players
        self.public = nn.Linear(policy.first.out_features, width)
        self.secret = nn.Linear(policy.encoder.secrets, width, bias=False)
        self.block = nn.Linear(width, width)
        self.head = nn.Linear(width, policy.encoder.roles * players)

    def forward(self, trunk: Tensor, secrets: Tensor, roles: Tensor) -> Tensor:
        hidden = (self.public(trunk) + self.secret(secrets.float())).relu_()
        values = self.head(hidden + self.block(hidden).relu_()).float().view(len(trunk), -1, self.players)
        return values.gather(1, roles.view(-1, 1, 1).expand(-1, 1, self.players)).squeeze(1)


class SelfPlayAgent(TrainedAgent):
    kind = "selfplay"

    def __init__(self, game: Game, weights: dict[str, Array], details: dict[str, Any]) -> None:
        super().__init__(game, weights, details)
        if weights["first.weight"].shape[0] != details["width"] or details["layers"] > len(weights):
            raise ValueError("the weights are not of the size described")
        with torch.device("meta"):  # no random start, which would draw from torch's global generator
            self.policy = Policy(game, details["features"], details["width"], details["layers"])
        self.policy.load_state_dict({name: torch.tensor(value).float() for name, value in weights.items()}, assign=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game, self.weights, self.details), {"random": self.random, "name": self.name}

    @torch.no_grad()
    def logits(self, obs: Array, mask: Array) -> Array:
        encoder = self.policy.encoder
        turns = encoder(as_tensor(obs.astype(encoder.dtype, copy=False)), as_tensor(mask))
        logits = torch.full(mask.shape, -torch.inf)
        logits[turns.rows, turns.actions] = self.policy(turns)[0]
        return logits.numpy()
