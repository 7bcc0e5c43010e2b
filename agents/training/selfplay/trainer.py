"""PPO in self-play: one policy plays every seat, and learns from every seat's decisions.

`update` is one iteration: `play` collects a rollout, and each minibatch then takes a gradient step on `losses`. Beyond
plain PPO, the critic sees the hidden cards, and a KL penalty may pull the policy toward a slow copy of itself (the
magnet). Advantages are in `minibatches.py`, and threads, processes and devices in `shards.py`.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from cardgym.envs.errors import InputError, quoted

from ...networks import own_modules
from ...networks.layers import LINEAR, Layer, LayerStack
from ...networks.policy import Policy, in_layer_dtype
from ...networks.turns import Turns, as_tensor
from ...runs.metrics import MEASURES
from ..common.starting import Start
from ..muon import set_rates
from .centring import with_input_means
from .minibatches import Minibatch, RolloutStep, advantages, explained_variance
from .settings import SelfPlaySettings
from .shards import RoundedPolicy, ShardedTrainer
from .tables import Tables

MAGNET_SPEED = 0.05  # the fraction of the way that the magnet moves toward the policy in each update
STEPS_PER_MEASUREMENT = 8  # the means of the layers' inputs come from one in this many steps of a rollout
METRICS = ("loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class SelfPlay(ShardedTrainer):
    """The algorithm `selfplay`. To add a loss, extend it, override the two hooks, and call `register_algorithm`.

    A subclass keeps its parent's settings, defaults, threads, processes and resuming. For settings of your own, extend
    `SelfPlaySettings`, and annotate `settings` with your class.

    Attributes:
        settings: The run's settings. `settings.game` is the game, with its options.
        network: A `ModuleDict` with the `policy`, the `critic`, and your extra modules under their names.

    Example:
        >>> class GuessCards(SelfPlay):
        ...     def extra_modules(self):
        ...         return {"guess": nn.Linear(self.settings.width, self.settings.game.hidden_layout.size)}
        ...
        ...     def extra_losses(self, minibatch, trunk):
        ...         return {"guess": (self.network["guess"](trunk) - minibatch.hidden).square().mean(1)}
    """

    settings: SelfPlaySettings

    def __init__(self, settings: SelfPlaySettings, steps_done: int) -> None:
        super().__init__(settings, steps_done)
        self.critic = Critic(self.policy, width=settings.critic_units)
        self.magnet = self.policy.frozen_copy() if settings.magnet else None
        self.actor: RoundedActor | None = None
        self._hidden_biases = self.policy.hidden_biases() | self.critic.hidden_biases()
        self._has_extra_losses = type(self).extra_losses is not SelfPlay.extra_losses
        self._extra_names: list[str] | None = None
        self.encoder.keeps_obs |= self._has_extra_losses
        modules: dict[str, nn.Module] = {"critic": self.critic}
        if self.magnet:
            modules["magnet"] = self.magnet
        self.prepare(modules, self.critic.hidden_matrices(), _checked_modules(self.extra_modules()))

    def extra_modules(self) -> Mapping[str, nn.Module]:
        """Return further torch modules by name. This is called once, from `__init__`.

        They become `self.network[name]`, on the run's device. Adam trains them, and checkpoints hold them. They are no
        part of the agent.
        """
        return {}

    def extra_losses(self, minibatch: Minibatch, trunk: Tensor) -> Mapping[str, Tensor]:
        """Return further losses by name. Each one's mean is added to the loss, and logged in `metrics.csv`.

        With several threads, this is called from all of them at once, each with its own part of the minibatch. So it
        must not change any shared state. It is also called once before the run, as a check.

        Args:
            minibatch: The `n` decisions to learn from.
            trunk: `(n, width)`: the policy's last hidden layer for them. Gradients through it train the policy. It is
                `None` if your own policy returns no trunk.

        Returns:
            A tensor of shape `(n,)` for each name, already multiplied by its weight.
        """
        return {}

    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        set_rates(self.optimisers, (settings.muon_rate, settings.learning_rate), 1 - progress)
        losses = partial(self.losses, entropy_weight=settings.entropy_at(progress))
        if self.acts_rounded and self.policy.is_as_built() and type(self.critic) is Critic:
            self.actor = RoundedActor(self.policy, self.critic)
        metrics = []
        with self.threads() as each:
            minibatches = list(zip(*self.play_every_shard(self.play, each), strict=True))
            if settings.centre_inputs:
                self._measure_input_means([parts[0] for parts in minibatches[::STEPS_PER_MEASUREMENT]])
            for _ in range(settings.epochs):
                order = torch.randperm(settings.rollout, generator=self.shards[0].draws, device=self.device)
                metrics += [self.descend(losses, minibatches[t], each) for t in order.tolist()]
        if self.magnet:
            for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
                slow.lerp_(fast.detach(), MAGNET_SPEED)
        names = [*METRICS, *(self._extra_names or ())]
        means = dict(zip(names, torch.stack(metrics).mean(0).tolist(), strict=True))
        means["explained_variance"] = explained_variance([part for parts in minibatches for part in parts])
        return settings.tables * settings.rollout * self.team.size, means

    def play(self, tables: Tables) -> list[Minibatch]:
        """Collect a rollout. The tables are independent, so each step's decisions make a minibatch as they are."""
        settings = self.settings
        steps = [self.decide(tables)]
        rewards = []
        done = []
        for _ in range(settings.rollout):
            payoffs, ended = tables.step(steps[-1].actions)
            rewards.append(payoffs * settings.reward_scale)
            done.append(ended)
            steps.append(self.decide(tables))
        values = torch.stack([step.values for step in steps])
        by_step = advantages(values, torch.stack(rewards), torch.stack(done), settings.gamma, settings.gae_lambda)
        # Each step is freed as soon as it is subsampled, so that the next minibatch can reuse its memory.
        return [Minibatch.of(steps.pop(0), own).subsampled(settings.learn_share, tables.draws) for own in by_step]

    @torch.no_grad()
    def decide(self, tables: Tables) -> RolloutStep:
        """Sample an action at each table, and estimate every seat's value."""
        batch = tables.batch
        players = self.settings.game.players
        turns = self.turns_at(tables)
        hidden = as_tensor(batch.reveal())
        privileged_obs, roles = self.encoder.for_critic(as_tensor(batch.obs), hidden)
        logits, values = (self.actor or self.forward)(turns, privileged_obs, roles)[:2]
        chosen, log_probabilities = turns.sample(logits, tables.draws)
        seats = (as_tensor(batch.to_act)[:, None] + torch.arange(players, device=self.device)) % players
        by_seat = torch.empty_like(values).scatter_(1, seats, values)
        stored_hidden = hidden if self._has_extra_losses else None
        return RolloutStep(turns, privileged_obs, roles, stored_hidden, seats, by_seat, chosen, log_probabilities)

    def actions_at(self, tables: Tables) -> Tensor:
        return self.decide(tables).actions

    def forward(self, turns: Turns, privileged_obs: Tensor, roles: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the legal actions' logits, the critic's values, and the trunk's output."""
        with self.precision():
            logits, trunk = self.policy.scores_and_trunk(turns)
            return logits, self.critic(trunk, privileged_obs, roles), trunk

    def losses(self, minibatch: Minibatch, entropy_weight: float) -> Tensor:
        """Return the `METRICS`, of which the first is the whole loss, and then each extra loss."""
        settings = self.settings
        turns = minibatch.turns
        weights = minibatch.weights
        logits, values, trunk = self.forward(turns, minibatch.privileged_obs, minibatch.roles)
        log_probabilities = turns.log_softmax(logits)
        probabilities = log_probabilities.exp()
        action_weights = weights.index_select(0, turns.rows)

        log_ratio = log_probabilities.index_select(0, minibatch.chosen) - minibatch.log_probabilities
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -weights @ torch.min(minibatch.advantages * ratio, minibatch.advantages * clipped)
        value_loss = weights @ (values - minibatch.targets).square().mean(1) / 2
        entropy = -action_weights @ (probabilities * log_probabilities)
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        if self.magnet:
            with self.precision():  # with other rounding, a policy would seem to differ from its own copy
                log_ratio_to_magnet = log_probabilities - self.magnet(turns)[0]
            loss = loss + settings.magnet * action_weights @ (probabilities * log_ratio_to_magnet)
        if settings.barrier:  # unlike the entropy's, its gradient does not vanish with an action's probability
            loss = loss - settings.barrier * action_weights @ log_probabilities
        extras = [weights @ extra for extra in self._checked_extra_losses(minibatch, trunk)]
        with torch.no_grad():
            approx_kl = weights @ (ratio - 1 - log_ratio)
            clip_fraction = weights @ ((ratio - 1).abs() > settings.clip).float()
        return torch.stack([sum(extras, loss), value_loss, entropy, approx_kl, clip_fraction, *extras])

    def start_from(self, start: Start) -> None:
        super().start_from(start)
        if self.magnet:
            self.magnet.load_state_dict(self.policy.state_dict())

    def check_hooks(self) -> None:
        """Compute the extra losses once on a small test batch, to report a mistake in them before training."""
        if not self._has_extra_losses:
            return
        game = self.settings.game
        batch = own_modules.trial_batch(game, self.encoder.sizes.dtype, self.memory.device)
        with own_modules.on_trial(self.network, self.device):
            step = self.decide(Tables(batch, None, torch.Generator(self.device)))
            try:
                self.losses(Minibatch.of(step, torch.zeros_like(step.values)), 0)
            except InputError:
                raise
            except own_modules.USERS_MISTAKES as error:
                advice = "" if self.policy.trunk_size else ". Its trunk is None: let the policy return (scores, trunk)"
                raise InputError(f"extra_losses raised {type(error).__name__}: {error}{advice}") from error

    def _measure_input_means(self, minibatches: Sequence[Minibatch]) -> None:
        """Centre the steps of the hidden layers on the means of their inputs in these minibatches."""

        def forward() -> None:
            for minibatch in minibatches:
                self.forward(minibatch.turns, minibatch.privileged_obs, minibatch.roles)

        self.centred_layers = with_input_means(self._hidden_biases, forward)
        self.team.average([layer.mean for layer in self.centred_layers])

    def _checked_extra_losses(self, minibatch: Minibatch, trunk: Tensor) -> list[Tensor]:
        if not self._has_extra_losses:
            return []
        losses = self.extra_losses(minibatch, trunk.float() if self.policy.trunk_size else None)  # type: ignore[arg-type]
        if not isinstance(losses, Mapping):
            raise InputError(f'extra_losses must return a dict, such as {{"guess": loss}}, not {quoted(losses)}')
        for name, loss in losses.items():
            _check_loss(name, loss, len(minibatch.turns), trunk)
        if self._extra_names is None:
            self._extra_names = list(losses)
        if losses.keys() != set(self._extra_names):
            raise InputError(f"extra_losses must always return the same names: {self._extra_names}, not {list(losses)}")
        return [losses[name].float() for name in self._extra_names]


class Critic(nn.Module):
    """Estimates every seat's return, starting from the seat to act. It reads the trunk and the hidden cards."""

    def __init__(self, policy: Policy, width: int) -> None:
        super().__init__()
        sizes = policy.encoder.sizes
        self.players = policy.game.players
        self.public = nn.Linear(policy.trunk_size or sizes.inputs, width)
        self.secret = nn.Linear(sizes.privileged_obs, width, bias=False)
        self.block = nn.Linear(width, width)
        self.head = nn.Linear(width, sizes.roles * self.players)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [layer.get_parameter("weight") for layer in self.hidden_biases()]

    def hidden_biases(self) -> dict[nn.Linear, Tensor]:
        """Return the bias that is added to each hidden layer's outputs."""
        return {self.public: self.public.bias, self.secret: self.public.bias, self.block: self.block.bias}

    def forward(self, trunk: Tensor, privileged_obs: Tensor, roles: Tensor) -> Tensor:
        return self.values(self.public(trunk) + self.secret(in_layer_dtype(privileged_obs)), roles)

    def values(self, first_layer: Tensor, roles: Tensor) -> Tensor:
        hidden = first_layer.relu_()
        by_role = self.head(hidden + self.block(hidden).relu_()).float().view(len(hidden), -1, self.players)
        return by_role.gather(1, roles.view(-1, 1, 1).expand(-1, 1, self.players)).squeeze(1)


class RoundedActor:
    """A faster `SelfPlay.forward` for one rollout, with the weights quantised to 16-bit integers.

    PPO's probability ratio corrects for the rounding.
    """

    def __init__(self, policy: Policy, critic: Critic) -> None:
        self._policy = RoundedPolicy(policy, second_head=critic.public)
        self._critic = critic  # its last layers are narrow, and stay with torch
        secret = critic.secret.weight.detach().numpy()
        self._secret = LayerStack([Layer(secret, 0 * secret[:, 0], LINEAR)], rounded=True)

    def __call__(self, turns: Turns, privileged_obs: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        logits, public = self._policy(turns)
        secret = torch.from_numpy(self._secret(privileged_obs.numpy()))[:, : public.shape[1]]
        return logits, self._critic.values(public + secret, roles)


def _checked_modules(modules: object) -> dict[str, nn.Module]:
    if not isinstance(modules, Mapping) or not all(isinstance(module, nn.Module) for module in modules.values()):
        raise InputError(f"extra_modules must return a dict of torch modules by name, not {quoted(modules)}")
    for name in modules:
        is_taken = name in ("policy", "critic", "magnet") or name in dir(nn.ModuleDict())
        if is_taken or not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"an extra module cannot be called {quoted(name)}: choose another name, such as guess")
    return dict(modules)


def _check_loss(name: object, loss: object, decisions: int, trunk: Tensor) -> None:
    if not isinstance(name, str) or name in (*METRICS, "explained_variance", "steps", "seconds", *MEASURES):
        raise InputError(f"an extra loss cannot be called {quoted(name)}: choose another name, such as guess")
    if not isinstance(loss, Tensor) or loss.shape != (decisions,):
        raise InputError(
            f"the extra loss {name} must be a tensor of shape ({decisions},), with one number for each decision, but "
            f'it has {own_modules.described(loss)}. Give a torch loss reduction="none", and then take .mean(1)'
        )
    if not loss.isfinite().all() and trunk.isfinite().all():
        raise InputError(f"the extra loss {name} is NaN or infinite: look for a division by 0 or a log of 0")
