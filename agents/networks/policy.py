"""The torch module that every algorithm trains, and the agent that plays it with torch."""

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, cast

import cloudpickle
import torch
from torch import Tensor, nn

from cardgym.envs.core.game import Game
from cardgym.envs.errors import InputError, quoted
from cardgym.envs.jit.compiler import Array

from ..files import Json
from ..kinds.trained import IncompatibleAgent, TrainedAgent
from . import own_modules
from .action_scores import ActionScores
from .compiled import INPUT_SCALE, BuiltInAgent, with_scale_folded
from .mlp import MlpAgent, as_mlp
from .registry import BUILT_IN, MLP, NETWORKS, POLICIES, RESIDUAL
from .shape import PolicyAgent, Shape
from .turns import Encoder, InputScale, Turns, as_tensor, scaled
from .weights import as_arrays, as_tensors, load_widened

Factory = Callable[..., nn.Module]

NARROWEST_HIDDEN = 32  # where the head is not known, a matrix with a shorter side is taken for one
CHECK_OUTPUTS, CHECK_OBS, CHECK_MASK = "check_outputs", "check_obs", "check_mask"  # see `own_modules`


def in_layer_dtype(inputs: Tensor) -> Tensor:
    """Convert to the type in which a linear layer will multiply, which saves a copy under autocast."""
    kind = inputs.device.type
    return inputs.to(torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32)


class Policy(nn.Module):
    """A trunk, and a head that outputs the actions' logits, or weights for the actions' features.

    The trunk of `residual-mlp` is the layer `first` and the residual layers `blocks`. Any other is the module `body`.

    Attributes:
        encoder: Makes its input, a `Turns`, from observations and masks.
        trunk_size: The number of columns of the trunk's output; `None` for a user's policy that returns no trunk.
    """

    trunk_size: int | None

    def __init__(self, game: Game, shape: Shape, factory: Factory | None = None) -> None:
        super().__init__()
        self.game = game
        self.shape = shape
        self.is_own_class = type(self) is not Policy
        self.encoder = Encoder(game, shape.features, scales=shape.network in BUILT_IN and type(self) is not UsersPolicy)
        self.encoder.keeps_obs = self.is_own_class
        self._stored_checks: dict[str, Tensor] = {}
        self._make_layers(factory)
        if self.is_own_class or shape.network not in BUILT_IN:
            self.register_state_dict_post_hook(_add_checks)
            self.register_load_state_dict_pre_hook(_take_checks)
            self.register_load_state_dict_post_hook(_compare_checks)

    def _make_layers(self, factory: Factory | None) -> None:
        shape = self.shape
        sizes = self.encoder.sizes
        if shape.network == RESIDUAL:
            self.first = nn.Linear(sizes.inputs, shape.width)
            self.blocks = nn.ModuleList(nn.Linear(shape.width, shape.width) for _ in range(shape.layers))
        elif shape.network == MLP:
            self.body: nn.Module = nn.Sequential()
            for inputs in [sizes.inputs] + [shape.width] * (shape.layers - 1):
                self.body.extend([nn.Linear(inputs, shape.width), nn.ReLU()])
        else:
            self.body = own_modules.users_body(factory or NETWORKS.by_name[shape.network][0], sizes.inputs, shape)
        self.trunk_size = shape.width
        self.head = nn.Linear(shape.width, sizes.outputs)
        self.action_bias = nn.Parameter(torch.zeros(self.game.actions))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    @property
    def device(self) -> torch.device:
        return self.encoder.scale.factors.device

    def trunk(self, turns: Turns) -> Tensor:
        if self.shape.network != RESIDUAL:
            return self.body(turns.inputs.float())
        hidden = self.first(in_layer_dtype(turns.inputs)).relu_()
        for block in self.blocks:
            hidden = hidden + block(hidden).relu_()
        return hidden

    def scores(self, turns: Turns, trunk: Tensor) -> Tensor:
        """Return a number for each legal action: its logit, or its value in DQN and DMC."""
        outputs = self.head(trunk).float()
        if turns.per_action is None:
            scores = outputs.flatten().index_select(0, turns.rows * outputs.shape[1] + turns.actions)
        else:
            scores = ActionScores.apply(outputs, turns.starts, turns.rows, turns.per_action)
        return scores + self.action_bias.index_select(0, turns.actions)

    def scores_and_trunk(self, turns: Turns) -> tuple[Tensor, Tensor]:
        """Return the scores, and the input of a value head: the trunk's output, or with no trunk the policy's input."""
        trunk = self.trunk(turns)
        return self.scores(turns, trunk), trunk

    def forward(self, turns: Turns) -> tuple[Tensor, Tensor]:
        """Like `scores_and_trunk`, with log-probabilities in place of scores."""
        scores, trunk = self.scores_and_trunk(turns)
        return turns.log_softmax(scores), trunk

    def log_probabilities(self, obs: Array | Tensor, mask: Array | Tensor) -> Tensor:
        """Return a tensor `(n, actions)` for a batch of observations and masks. Illegal actions have minus infinity."""
        turns = self.encoder.encode(obs, mask)
        return turns.spread(self(turns)[0], -torch.inf)

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the weights of the trunk's linear layers, which Muon trains."""
        head = getattr(self, "head", None)
        layers = [module for module in self.modules() if isinstance(module, nn.Linear) and module is not head]
        # A layer may share its matrix with another, or compute it from other parameters.
        return list(dict.fromkeys(layer.weight for layer in layers if isinstance(layer.weight, nn.Parameter)))

    def hidden_biases(self) -> dict[nn.Linear, Tensor]:
        """Return the biases of the layers of `hidden_matrices`, for those that are plain `nn.Linear`s with a bias."""
        matrices = set(self.hidden_matrices())
        layers = [module for module in self.modules() if type(module) is nn.Linear and module.weight in matrices]
        return {layer: layer.bias for layer in layers if isinstance(layer.bias, nn.Parameter)}

    def frozen_copy(self) -> Self:
        """Return a copy in evaluation mode that takes no gradients."""
        shared = {id(each): each for each in (self.game, self.encoder.sizes, self.encoder.sizes.features)}
        return copy.deepcopy(self, shared).requires_grad_(False).eval()

    def start_from(self, weights: Mapping[str, Array]) -> None:
        """Load a stored agent's weights, which may be narrower, so that this policy plays as the agent does."""
        if self.encoder.scale.is_active and INPUT_SCALE not in weights:
            factors = self.encoder.scale.factors.cpu().numpy()
            first = f"{self.shape.hidden_layers[0]}.weight"
            weights = {**weights, first: weights[first] / factors, INPUT_SCALE: factors}
        load_widened(self, weights)

    def agent(self, samples: bool | None = None) -> TrainedAgent:
        """Return a frozen copy as an agent. By default it samples only in a game with bluffing."""
        samples = self.game.bluffing if samples is None else samples
        weights = as_arrays(self.state_dict())
        shape = self.shape
        if not self.is_as_built():
            if self.is_own_class and shape.policy is None:
                shape = dataclasses.replace(shape, policy=POLICIES.name_of(type(self)))
            return TorchAgent.of(self, weights, shape.details(samples))
        if shape.is_plain:
            weights = with_scale_folded(weights, shape.hidden_layers[0])
            return MlpAgent(self.game, as_mlp(weights, shape.layers), {"samples": samples})
        return BuiltInAgent(self.game, weights, shape.details(samples))

    def is_as_built(self) -> bool:
        """Whether this is one of cardgym's own networks, with no layer or method replaced and no hook added."""
        if self.is_own_class or not self.shape.is_built_in:
            return False
        if self.shape.network == RESIDUAL:
            trunk = [nn.Linear, nn.ModuleList, *[nn.Linear] * self.shape.layers]
        else:
            trunk = [nn.Sequential, *[nn.Linear, nn.ReLU] * self.shape.layers]
        modules = list(self.modules())
        is_patched = any(
            module._forward_hooks or module._forward_pre_hooks or any(map(callable, vars(module).values()))
            for module in modules
        )
        return not is_patched and list(map(type, modules)) == [Policy, Encoder, InputScale, *trunk, nn.Linear]

    def answers(self, obs: Tensor, mask: Tensor) -> Tensor:
        """Return the log-probabilities of some turns, computed twice to show any noise. They identify this policy."""
        return own_modules.outputs_twice(self, self.device, lambda: self(self.encoder.encode(obs, mask))[0])

    def trial_turns(self) -> tuple[Tensor, Tensor]:
        """Return the observations and masks of a few fixed turns."""
        batch = own_modules.trial_batch(self.game, self.encoder.sizes.dtype)
        return as_tensor(batch.obs.copy()), as_tensor(batch.mask.copy())


class UsersPolicy(Policy):
    """Wraps the module of a user's whole policy."""

    def _make_layers(self, factory: Factory | None) -> None:
        name = self.shape.policy
        assert factory is not None
        try:
            self.module = factory(self.game, self.shape.width)
        except InputError:
            raise
        except own_modules.USERS_MISTAKES as error:
            raise InputError(f"{name}(game, width) raised {type(error).__name__}: {error}") from error
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{name}(game, width) must give a torch module, not {quoted(self.module)}")
        turns = self.encoder.encode(*self.trial_turns())
        try:
            with own_modules.on_trial(self, self.device):
                trunk = own_modules.checked_answer(str(name), self.module, turns)[1]
        except InputError:
            raise
        except own_modules.USERS_MISTAKES as error:
            advice = "" if self.shape.features else ". There are no features here, so turns.features is None"
            raise InputError(
                f"the policy {name} raised {type(error).__name__} in forward(turns): {error}{advice}"
            ) from error
        self.trunk_size = None if trunk is None else trunk.shape[1]

    def scores_and_trunk(self, turns: Turns) -> tuple[Tensor, Tensor]:
        scores, trunk = own_modules.checked_answer(str(self.shape.policy), self.module, turns)
        return scores, scaled(turns.inputs.float(), self.encoder.sizes.input_scale) if trunk is None else trunk

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [matrix for matrix in super().hidden_matrices() if min(matrix.shape) >= NARROWEST_HIDDEN]


def _extends_policy(factory: object) -> bool:
    return isinstance(factory, type) and issubclass(factory, Policy)


def new_policy(game: Game, shape: Shape, factory: Factory | None = None) -> Policy:
    """Return a new policy of any shape. By default, a user's module comes from the latest factory of its name."""
    if shape.policy is None:
        return Policy(game, shape, factory)
    factory = factory or POLICIES.by_name[shape.policy][0]
    if _extends_policy(factory):
        return cast(Policy, factory(game, shape))
    return UsersPolicy(game, shape, factory)


def _checks(policy: Policy, stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return test inputs and the policy's outputs for them, which identify a user's code.

    The inputs come from `stored` if it has any, and otherwise are fixed ones.
    """
    if not policy.is_own_class:
        rows = torch.tensor(own_modules.trial_inputs(policy.encoder.sizes.inputs), device=policy.device)
        return {CHECK_OUTPUTS: own_modules.outputs_twice(policy.body, policy.device, lambda: policy.body(rows.clone()))}
    obs, mask = (stored[CHECK_OBS], stored[CHECK_MASK]) if stored else policy.trial_turns()
    if obs.shape[1:] != (policy.game.layout.size,) or mask.shape != (len(obs), policy.game.actions):
        raise IncompatibleAgent(f"the policy {policy.shape.policy} was trained on observations of another size")
    return {CHECK_OBS: obs, CHECK_MASK: mask, CHECK_OUTPUTS: policy.answers(obs, mask)}


def _add_checks(policy: Policy, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    state.update({prefix + name: value for name, value in _checks(policy, {}).items()})


def _take_checks(policy: Policy, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    names = [name for name in (CHECK_OUTPUTS, CHECK_OBS, CHECK_MASK) if prefix + name in state]
    policy._stored_checks = {name: state.pop(prefix + name) for name in names}


def _compare_checks(policy: Policy, *_: object) -> None:
    stored = policy._stored_checks
    policy._stored_checks = {}
    if stored:  # the first release stored none
        own_modules.refuse_another(_title(policy.shape), stored[CHECK_OUTPUTS], _checks(policy, stored)[CHECK_OUTPUTS])


def _title(shape: Shape) -> str:
    return f"the network {shape.network}" if shape.policy is None else f"the policy {shape.policy}"


def _registered_factories(details: Json) -> list[Factory | None]:
    """Return the factories that have the name of a stored agent's policy or network."""
    shape = Shape.of(details)
    if shape.is_built_in:
        return [None]
    registry, name = (NETWORKS, shape.network) if shape.policy is None else (POLICIES, shape.policy)
    if name not in registry:
        module = details.get(f"{registry.kind}_module")
        raise IncompatibleAgent(f"the agent has {registry.how_to_register(name, module)}")
    return list(registry.by_name[name])


def _rebuilt(
    game: Game, shape: Shape, weights: dict[str, Array], factories: Sequence[Factory | None]
) -> tuple[Policy, Factory | None]:
    """Return a stored policy, and the first of the factories that reproduces its outputs."""
    faults: list[InputError] = []
    for factory in factories:
        try:
            with torch.random.fork_rng(devices=[]):  # initialisation must not draw from the caller's generator
                policy = new_policy(game, shape, factory).eval()
            policy.load_state_dict(as_tensors(weights))
            return policy, factory
        except InputError as error:
            faults.append(error)
        except (RuntimeError, TypeError) as error:
            cause = " ".join(str(error).split())[:200]
            faults.append(IncompatibleAgent(f"{_title(shape)} is not as the agent had it: {cause}"))
    raise faults[0]


class TorchAgent(PolicyAgent):
    """Plays a `Policy` with torch, on the CPU. It serves every policy that runs a user's code."""

    def __init__(
        self, game: Game, weights: dict[str, Array], details: Json, source: Factory | Policy | None = None
    ) -> None:
        """Build the policy with the factory `source`, by default a registered one.

        `source` may also be a finished `Policy` that no factory can rebuild.
        """
        if isinstance(source, Policy):
            self.policy = source
        else:
            factories = [source] if source else _registered_factories(details)
            self.policy, source = _rebuilt(game, Shape.of(details), weights, factories)
        self._source = source
        super().__init__(game, weights, details)

    @classmethod
    def of(cls, policy: Policy, weights: dict[str, Array], details: Json) -> "TorchAgent":
        """Return an agent that plays exactly as a live policy does."""
        try:
            agent = cls(policy.game, weights, details)
            turns = policy.trial_turns()
            own_modules.refuse_another("", policy.answers(*turns), agent.policy.answers(*turns))
        except IncompatibleAgent:
            return cls(policy.game, weights, details, policy.frozen_copy().cpu())
        return agent

    def __deepcopy__(self, memo: object) -> Self:
        twin = self.fork()  # the policy is frozen, so it can be shared
        twin.random = copy.deepcopy(self.random)
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the agent together with its factory, because a worker process may not have that factory registered."""
        state = {name: getattr(self, name) for name in ("random", "name", "training_deals", "samples")}
        return _unpickled, (self.game, self.weights, self.details, cloudpickle.dumps(self._source)), state

    @torch.no_grad()
    def logits(self, obs: Array, mask: Array) -> Array:
        return self.policy.log_probabilities(obs, mask).numpy() if len(obs) else mask.astype("float32")

    def write(self, path: Path) -> None:
        if isinstance(self._source, Policy):
            raise InputError(
                f"{_title(self.shape)} cannot be stored: a new one with the same weights gives other outputs. Keep all "
                "that it learns in parameters and buffers, and change no layer after it is made; for another "
                "architecture, write a class for register_policy"
            )
        super().write(path)


def _unpickled(game: Game, weights: dict[str, Array], details: Json, source: bytes) -> TorchAgent:
    return TorchAgent(game, weights, details, cloudpickle.loads(source))
