"""Masked PPO in self-play. One network plays every seat, and learns from every seat's decisions.

`update` is one iteration: `play` collects a rollout, and `learn` takes a step down `losses`. Beyond plain PPO, the
critic sees the hidden cards, and a KL penalty may pull the policy toward a slow copy of itself (the magnet).
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cardgym.envs import TableBatch
from cardgym.envs.core.chance import seed_key
from cardgym.envs.jit.devices import memory_on

from ...kinds.trained import TrainedAgent
from ...loader import agent_for
from ...networks.policy import Critic, Policy
from ...networks.ragged_batch import RaggedBatch, as_tensor
from ...networks.registry import BUILT_IN, RESIDUAL
from ...networks.weights import load_widened, under
from ..common.pools import OwnSnapshots, draws_snapshots, pool_with
from ..common.settings import NO_FEATURES
from ..common.starting import Start
from ..distributed import Distributed
from ..muon import Map, Muon, muon_and_adam, set_rates
from ..trainer import Trainer
from .acting import RoundedActor
from .minibatches import Minibatch, RolloutStep, advantages, explained_variance
from .settings import SelfPlaySettings
from .tables import Tables, TablesWithPool
from .workers import WorkerThreads, shard_sizes

MAGNET_SPEED = 0.05  # how far the slow copy moves toward the policy in each update
WARM_UP_STEPS = 24
FIGURES = ("loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


def has_bfloat16(device: torch.device) -> bool:
    """Whether it multiplies matrices in bfloat16, at twice the speed or more. Other hardware emulates that, slowly."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # An older torch does not tell.
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class SelfPlay(Trainer):
    optimisers: tuple[Muon, torch.optim.Adam]
    shards: list[Tables]  # one for each worker thread
    settings: SelfPlaySettings
    trains_across_processes = True

    def __init__(self, settings: SelfPlaySettings, steps_done: int) -> None:
        super().__init__(settings, steps_done)
        self.team = team = Distributed()
        game = settings.game
        memory = memory_on(team.own_device(settings.device))
        self.device = torch.device(memory.torch_device)
        # A CPU gains only with a large game's features, which are small integers that bfloat16 holds exactly.
        suits = self.device.type == "cuda" or (settings.network in BUILT_IN and settings.features != NO_FEATURES)
        self.in_bfloat16 = team.everywhere(suits and has_bfloat16(self.device))  # or the replicas would drift
        self.policy = Policy(game, settings.shape)
        self.critic = Critic(self.policy, game.players, max(64, settings.width // 3))
        self.encoder = encoder = self.policy.encoder
        kept = settings.rollout * (4 * encoder.inputs + 12 * encoder.outputs + encoder.privileged_obs)
        in_use = 16 * settings.width * (settings.layers + 2)
        memory.require(settings.tables * (kept + in_use), f"rollouts of {settings.tables:,} tables")
        shared = {id(encoder): encoder, id(game): game}
        self.magnet = copy.deepcopy(self.policy, shared).requires_grad_(False).eval() if settings.magnet else None
        parts = {"policy": self.policy, "critic": self.critic, "magnet": self.magnet}
        self.network = nn.ModuleDict({name: part for name, part in parts.items() if part}).to(self.device)
        self.trained = [each for part in (self.policy, self.critic) for each in part.parameters() if each.requires_grad]
        matrices = self.policy.hidden_matrices() + self.critic.hidden_matrices()
        self.optimisers = muon_and_adam(self.trained, matrices, torch.bfloat16 if self.in_bfloat16 else torch.float32)

        self.own_snapshots, self.shards = OwnSnapshots() if draws_snapshots(settings.pool) else None, []
        for number, size in enumerate(sizes := shard_sizes(settings)):
            # Each process and thread has its own deals, and so has a run each time that it is resumed.
            seed = seed_key(settings.seed, "training", steps_done, team.rank, number)
            threads = settings.threads // len(sizes)
            batch = TableBatch(
                game.id, size, seed, dtype=encoder.dtype, threads=threads, device=memory.device, **game.rules
            )
            self.shards.append(self._tables(batch, seed))
        self.workers, self.warm = WorkerThreads(len(self.shards), settings.threads), False
        self.actor: RoundedActor | None = None
        # Rounded layers take one thread, where torch would use all that a shard has.
        suits = self.device.type == "cpu" and settings.network == RESIDUAL and settings.threads == len(self.shards)
        self.acts_rounded = suits and not self.in_bfloat16

    def _tables(self, batch: TableBatch, seed: int) -> Tables:
        settings, draws = self.settings, torch.Generator(self.device).manual_seed(seed)
        if not settings.pool:
            return Tables(batch, settings.reward, draws)
        pool = agent_for(pool_with(self.own_snapshots, settings.pool), settings.game)
        return TablesWithPool(batch, settings.reward, draws, pool, settings.pool_share, seed)

    def start_from(self, start: Start) -> None:
        critic = under("critic.", start.networks)
        if critic.keys() == self.critic.state_dict().keys():  # another algorithm's critic sees no hidden cards
            load_widened(self.critic, critic)
        load_widened(self.policy, start.policy)
        if self.magnet:
            self.magnet.load_state_dict(self.policy.state_dict())

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16)

    def forward(self, turns: RaggedBatch, privileged_obs: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        with self.precision():
            log_probabilities, trunk = self.policy(turns)
            return log_probabilities, self.critic(trunk, privileged_obs, roles)

    def act(
        self, turns: RaggedBatch, privileged_obs: Tensor, roles: Tensor, draws: torch.Generator
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each turn: the place of its chosen action, that action's log-probability, and the critic's values."""
        log_probabilities, values = self.forward(turns, privileged_obs, roles)
        chosen = turns.sample(log_probabilities, draws)
        return chosen, log_probabilities[chosen], values

    @torch.no_grad()
    def decide(self, tables: Tables) -> RolloutStep:
        batch, players = tables.batch, self.settings.game.players
        obs = as_tensor(batch.obs)
        turns = self.encoder(obs, as_tensor(batch.mask))
        privileged_obs, roles = self.encoder.for_critic(obs, as_tensor(batch.reveal()))
        chosen, log_probabilities, values = (self.actor or self.act)(turns, privileged_obs, roles, tables.draws)
        seats = (as_tensor(batch.to_act)[:, None] + torch.arange(players, device=self.device)) % players
        by_seat = torch.empty_like(values).scatter_(1, seats, values)
        return RolloutStep(turns, privileged_obs, roles, seats, by_seat, chosen, log_probabilities)

    def warm_up(self, tables: Tables) -> None:
        """Bring the tables to different depths of a hand, so that no minibatch is all first moves."""
        tables.start()
        depths = torch.randint(WARM_UP_STEPS, (tables.batch.size,), generator=tables.draws, device=self.device)
        for depth in range(WARM_UP_STEPS):
            step = self.decide(tables)
            tables.advance(step.turns.actions[step.chosen], depths > depth)

    def play(self, tables: Tables) -> list[Minibatch]:
        """A rollout at these tables: a minibatch for each step."""
        settings = self.settings
        if not self.warm:
            self.warm_up(tables)
        steps, rewards, done = [self.decide(tables)], [], []
        for _ in range(settings.rollout):
            payoffs, ended = tables.step(steps[-1].turns.actions[steps[-1].chosen])
            rewards.append(payoffs * settings.reward_scale)
            done.append(ended)
            steps.append(self.decide(tables))
        values = torch.stack([step.values for step in steps])
        gains = advantages(values, torch.stack(rewards), torch.stack(done), settings.gamma, settings.gae_lambda)
        # Each step is let go once it is thinned, so that the next minibatch can take its memory.
        return [Minibatch.of(steps.pop(0), own).thinned(settings.learn_share, tables.draws) for own in gains]

    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        settings, figures = self.settings, []
        set_rates(self.optimisers, (settings.muon_rate, settings.learning_rate), 1 - progress)
        if self.acts_rounded:
            self.actor = RoundedActor(self.policy, self.critic)
        with self.workers.at_work() as each:
            self.policy.eval()  # a user's network may have dropout
            minibatches = list(zip(*each(self.play, self.shards), strict=True))
            self.warm = True
            self.policy.train()
            for _ in range(settings.epochs):
                for t in torch.randperm(settings.rollout, generator=self.shards[0].draws, device=self.device).tolist():
                    figures.append(self.learn(minibatches[t], settings.entropy_at(progress), each))
        if self.magnet:
            for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
                slow.lerp_(fast.detach(), MAGNET_SPEED)
        means = torch.stack(figures).mean(0).tolist()
        made = settings.tables * settings.rollout * self.team.size
        parts = [part for minibatch in minibatches for part in minibatch]
        return made, dict(zip(FIGURES, means, strict=True)) | {"explained_variance": explained_variance(parts)}

    def learn(self, minibatch: Sequence[Minibatch], entropy_weight: float, each: Map = map) -> Tensor:
        """One step of the optimisers, on the mean of the shards' gradients. Returns the mean of their figures."""

        def differentiate(part: Minibatch) -> tuple[Tensor, tuple[Tensor | None, ...]]:
            figures = self.losses(part, entropy_weight) / len(minibatch)
            return figures.detach(), torch.autograd.grad(figures[0], self.trained, allow_unused=True)

        figures, gradients = zip(*each(differentiate, minibatch), strict=True)
        for parameter, first, *others in zip(self.trained, *gradients, strict=True):
            parameter.grad = None if first is None else sum(others, first).contiguous()
        self.team.average([parameter.grad for parameter in self.trained if parameter.grad is not None])
        nn.utils.clip_grad_norm_(self.trained, 1.0)
        muon, adam = self.optimisers
        muon.step(each=each)
        adam.step()
        return torch.stack(figures).sum(0)

    def losses(self, part: Minibatch, entropy_weight: float) -> Tensor:
        """The whole loss, and the other `FIGURES`."""
        settings, turns, own = self.settings, part.turns, part.advantages
        log_probabilities, values = self.forward(turns, part.privileged_obs, part.roles)
        probabilities, by_action = log_probabilities.exp(), part.weights.index_select(0, turns.rows)

        log_ratio = log_probabilities.index_select(0, part.chosen) - part.log_probabilities
        ratio = log_ratio.exp()
        policy_loss = -part.weights @ torch.min(own * ratio, own * ratio.clamp(1 - settings.clip, 1 + settings.clip))
        value_loss = part.weights @ (values - part.targets).square().mean(1) / 2
        entropy = -by_action @ (probabilities * log_probabilities)
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        if self.magnet:
            with self.precision():  # the same rounding, or a policy would seem to drift from its own copy
                drift = log_probabilities - self.magnet(turns)[0]
            loss = loss + settings.magnet * by_action @ (probabilities * drift)
        if settings.barrier:  # unlike the entropy's, its gradient does not vanish with an action's probability
            loss = loss - settings.barrier * by_action @ log_probabilities
        with torch.no_grad():
            approx_kl = part.weights @ (ratio - 1 - log_ratio)
            clip_fraction = part.weights @ ((ratio - 1).abs() > settings.clip).float()
        return torch.stack([loss, value_loss, entropy, approx_kl, clip_fraction])

    def agent(self) -> TrainedAgent:
        return self.policy.agent()
