"""cardgym's own policy network, which every algorithm can train, and self-play's critic, which may see every hand."""

import torch
from torch import Tensor, nn

from cardgym.envs.core.game import Game
from cardgym.envs.errors import InputError
from cardgym.envs.jit.compiler import Array

from ..files import Json
from ..kinds.trained import IncompatibleAgent, TrainedAgent
from .action_scores import ActionScores
from .mlp import MlpAgent
from .own_network import CHECK_OUTPUTS, check_outputs, refuse_another, users_body
from .ragged_batch import Encoder, RaggedBatch, as_tensor
from .registry import (
    BUILT_IN,
    MLP,
    RESIDUAL,
    NetworkFactory,
    factories_named,
    how_to_register,
    module_of,
    network_names,
)
from .shape import PolicyAgent, Shape, agent_of
from .weights import as_arrays, as_mlp, as_tensors


def _for_a_layer(inputs: Tensor) -> Tensor:
    """In the type that a linear layer will multiply in, which saves a copy under autocast."""
    kind = inputs.device.type
    return inputs.to(torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32)


class Policy(nn.Module):
    """A trunk, and a head that gives the actions' logits, or weights for their features.

    The trunk is a linear layer and residual ReLU layers (`first` and `blocks`), or else the module `body`.
    """

    def __init__(self, game: Game, shape: Shape, factory: NetworkFactory | None = None) -> None:
        super().__init__()
        self.game, self.shape = game, shape
        self.encoder = Encoder(game, shape.features)
        if shape.network == RESIDUAL:
            self.first = nn.Linear(self.encoder.inputs, shape.width)
            self.blocks = nn.ModuleList(nn.Linear(shape.width, shape.width) for _ in range(shape.layers))
        elif shape.network == MLP:
            self.body = _plain_body(self.encoder.inputs, shape)
        else:
            self.body = users_body(factory or factories_named(shape.network)[0], self.encoder.inputs, shape)
            self.register_state_dict_post_hook(_add_check_outputs)
            self.register_load_state_dict_pre_hook(_take_check_outputs)
            self.register_load_state_dict_post_hook(_compare_check_outputs)
        self.head = nn.Linear(shape.width, self.encoder.outputs)
        self.action_bias = nn.Parameter(torch.zeros(game.actions))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def trunk(self, turns: RaggedBatch) -> Tensor:
        if self.shape.network != RESIDUAL:
            return self.body(turns.inputs.float())
        hidden = self.first(_for_a_layer(turns.inputs)).relu_()
        for block in self.blocks:
            hidden = hidden + block(hidden).relu_()
        return hidden

    def scores(self, turns: RaggedBatch, trunk: Tensor) -> Tensor:
        """A number for each legal action: its logit, or for DQN its value."""
        outputs = self.head(trunk).float()
        if turns.per_action is None:
            scores = outputs.flatten().index_select(0, turns.rows * outputs.shape[1] + turns.actions)
        else:
            scores = ActionScores.apply(outputs, turns.starts, turns.per_action)
        return scores + self.action_bias.index_select(0, turns.actions)

    def forward(self, turns: RaggedBatch) -> tuple[Tensor, Tensor]:
        """The log-probabilities of the legal actions, and the trunk's output for the critic."""
        trunk = self.trunk(turns)
        return turns.log_softmax(self.scores(turns, trunk)), trunk

    def log_probabilities(self, obs: Array | Tensor, mask: Array | Tensor) -> Tensor:
        """For a batch of observations and masks, a tensor `(n, actions)` that is minus infinity at illegal actions."""
        dtype, device = torch.int8 if self.encoder.features else torch.float32, self.action_bias.device
        turns = self.encoder(
            as_tensor(obs).to(device, dtype).contiguous(), as_tensor(mask).to(device, torch.int8).contiguous()
        )
        return turns.spread(self(turns)[0], self.game.actions, -torch.inf)

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights of the trunk's linear layers, which Muon trains."""
        layers = [module for module in self.modules() if isinstance(module, nn.Linear) and module is not self.head]
        # A layer may share its matrix with another, or compute it from other parameters.
        return list(dict.fromkeys(layer.weight for layer in layers if isinstance(layer.weight, nn.Parameter)))

    def agent(self, samples: bool | None = None) -> TrainedAgent:
        """A frozen copy. By default it draws its actions where there is bluffing, and else plays the likeliest."""
        samples = self.game.bluffing if samples is None else samples
        weights, shape = as_arrays(self.state_dict()), self.shape
        if shape.is_plain:
            return MlpAgent(self.game, as_mlp(weights, shape.layers), {"samples": samples})
        details: Json = {"samples": samples, "features": shape.features, "width": shape.width, "layers": shape.layers}
        if shape.network != RESIDUAL:
            details |= {"network": shape.network, "network_module": module_of(shape.network)}
        return agent_of(self.game, weights, details)


def _add_check_outputs(policy: Policy, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    state[prefix + CHECK_OUTPUTS] = check_outputs(policy.body, policy.encoder.inputs, policy.action_bias.device)


def _take_check_outputs(policy: Policy, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    vars(policy)[CHECK_OUTPUTS] = state.pop(prefix + CHECK_OUTPUTS, None)  # earlier releases stored none


def _compare_check_outputs(policy: Policy, *_: object) -> None:
    if (stored := vars(policy).pop(CHECK_OUTPUTS)) is not None:
        refuse_another(policy.shape.network, stored, policy.state_dict()[CHECK_OUTPUTS])


def _plain_body(inputs: int, shape: Shape) -> nn.Module:
    sizes = [inputs] + [shape.width] * (shape.layers - 1)
    return nn.Sequential(*(part for size in sizes for part in (nn.Linear(size, shape.width), nn.ReLU())))


class Critic(nn.Module):
    """Every seat's expected payoff, counted from the seat to act."""

    def __init__(self, policy: Policy, players: int, width: int) -> None:
        super().__init__()
        self.players = players
        self.public = nn.Linear(policy.shape.width, width)
        self.secret = nn.Linear(policy.encoder.privileged_obs, width, bias=False)
        self.block = nn.Linear(width, width)
        self.head = nn.Linear(width, policy.encoder.roles * players)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [layer.get_parameter("weight") for layer in (self.public, self.secret, self.block)]

    def forward(self, trunk: Tensor, privileged_obs: Tensor, roles: Tensor) -> Tensor:
        return self.values(self.public(trunk) + self.secret(_for_a_layer(privileged_obs)), roles)

    def values(self, first_layer: Tensor, roles: Tensor) -> Tensor:
        hidden = first_layer.relu_()
        values = self.head(hidden + self.block(hidden).relu_()).float().view(len(hidden), -1, self.players)
        return values.gather(1, roles.view(-1, 1, 1).expand(-1, 1, self.players)).squeeze(1)


class TorchAgent(PolicyAgent):
    """Plays with the `Policy` itself."""

    def __init__(self, game: Game, weights: dict[str, Array], details: Json) -> None:
        if (network := details.get("network", RESIDUAL)) not in network_names():
            raise IncompatibleAgent(f"the agent has {how_to_register(network, details.get('network_module'))}")
        super().__init__(game, weights, details)
        faults: list[InputError] = []
        for factory in [None] if network in BUILT_IN else factories_named(network):
            try:
                with torch.random.fork_rng(devices=[]):  # the random start must not draw from the caller's generator
                    self.policy = Policy(game, self.shape, factory).eval()
                self.policy.load_state_dict(as_tensors(weights))
                return
            except InputError as error:
                faults.append(error)
            except RuntimeError as error:
                if factory is None:
                    raise
                cause = " ".join(str(error).split())[:200]
                faults.append(IncompatibleAgent(f"the network {network} is not as the agent had it: {cause}"))
        raise faults[0]

    @torch.no_grad()
    def logits(self, obs: Array, mask: Array) -> Array:
        return self.policy.log_probabilities(obs, mask).numpy()
