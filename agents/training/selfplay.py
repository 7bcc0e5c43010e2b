"""Masked PPO in self-play. One network plays every seat, and learns from every seat's decisions."""

import copy
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from cardgym.envs import TableBatch
from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.memory import memory_on
from cardgym.envs.errors import InputError

from ..loader import load_pretrained
from ..networks.selfplay import Critic, Policy, SelfPlayAgent
from ..networks.turns import Turns, as_tensor
from ..registry import agents_of
from ..trained import load_trained
from .checkpoint import CHECKPOINT, Checkpoint
from .distributed import Distributed
from .learner import Learner, under
from .muon import Muon
from .settings import Plan

MAGNET_SPEED = 0.05  # how far the slow copy moves toward the policy in each update
WARM_UP_STEPS = 24


@dataclass
class Step:
    """One decision at every table. The tables are independent, so a step serves as a minibatch as it is."""

    turns: Turns
    secrets: Tensor
    roles: Tensor
    seats: Tensor  # (tables, players): the seat to act, then the others in turn
    values: Tensor  # (tables, players), by seat number
    chosen: Tensor
    log_probabilities: Tensor


def advantages(values: Tensor, rewards: Tensor, done: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """Generalised advantages for every seat, along all the seats' decisions in order.

    `values` is `(steps + 1, tables, players)`, `rewards` has one step less, and `done` is `(steps, tables)`.
    """
    result, running = torch.empty_like(rewards), torch.zeros_like(rewards[0])
    for t in reversed(range(len(rewards))):
        goes_on = gamma * ~done[t, :, None]
        running = rewards[t] + goes_on * (values[t + 1] + gae_lambda * running) - values[t]
        result[t] = running
    return result


def starting_point(plan: Plan) -> tuple[SelfPlayAgent, dict[str, Tensor]]:
    """The agent that `init` names, and its critic's weights if its run still has a checkpoint."""
    folder = None if plan.init.lower() == "pretrained" else Path(plan.init).expanduser()
    agent = load_trained(folder, plan.game, as_start=True) if folder else load_pretrained(plan.game, as_start=True)
    if not isinstance(agent, SelfPlayAgent):
        raise InputError(f"init must be an agent that was trained with --algo selfplay, which {plan.init} was not")
    saved = Checkpoint.load(folder).tensors if folder and (folder / CHECKPOINT).exists() else {}
    return agent, under("network/critic.", saved)


class SelfPlay(Learner):
    def __init__(self, plan: Plan, team: Distributed, steps_done: int) -> None:
        self.plan, self.team, game = plan, team, plan.game
        memory = memory_on(team.own_device(plan.device))
        self.device = torch.device(memory.torch_device)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed_key(plan.seed, "network"))
            self.policy = Policy(
                game, next((f.name for f in agents_of(game.id).features), None), plan.width, plan.layers
            )
            self.critic = Critic(self.policy, game.players, max(64, plan.width // 3))
        self.encoder = encoder = self.policy.encoder
        kept = plan.rollout * (4 * encoder.inputs + 12 * encoder.outputs + encoder.secrets)
        memory.require(
            plan.tables * (kept + 16 * plan.width * (plan.layers + 2)), f"rollouts of {plan.tables:,} tables"
        )
        self.magnet = copy.deepcopy(self.policy, {id(encoder): encoder}).requires_grad_(False) if plan.magnet else None
        parts = {"policy": self.policy, "critic": self.critic, "magnet": self.magnet}
        self.network = nn.ModuleDict({name: part for name, part in parts.items() if part}).to(self.device)

        self.trained = [*self.policy.parameters(), *self.critic.parameters()]
        layers = [self.policy.first, *self.policy.blocks, self.critic.public, self.critic.secret, self.critic.block]
        matrices = [layer.get_parameter("weight") for layer in layers]
        others = [parameter for parameter in self.trained if all(parameter is not matrix for matrix in matrices)]
        self.optimisers = [Muon(matrices, plan.muon_rate), torch.optim.Adam(others, plan.learning_rate)]

        # Each process has its own deals, and so has a run each time that it is resumed.
        seed = seed_key(plan.seed, "training", steps_done, team.rank)
        self.random = torch.Generator(self.device).manual_seed(seed)
        self.batch = TableBatch(
            game.id, plan.tables, seed, dtype=encoder.dtype, threads=plan.threads, device=memory.device, **game.rules
        )
        self.warm = False

    def start_from(self, agent: SelfPlayAgent, critic: dict[str, Tensor]) -> None:
        if critic:
            self.critic.load_state_dict(critic)
        for policy in filter(None, (self.policy, self.magnet)):
            policy.load_state_dict(agent.policy.state_dict())

    def forward(self, turns: Turns, secrets: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            log_probabilities, trunk = self.policy(turns)
            return log_probabilities, self.critic(trunk, secrets, roles)

    @torch.no_grad()
    def decide(self) -> Step:
        batch, players = self.batch, self.plan.game.players
        obs = as_tensor(batch.obs)
        turns = self.encoder(obs, as_tensor(batch.mask))
        secrets, roles = self.encoder.for_critic(obs, as_tensor(batch.reveal()))
        log_probabilities, values = self.forward(turns, secrets, roles)
        seats = (as_tensor(batch.to_act)[:, None] + torch.arange(players, device=self.device)) % players
        chosen = turns.sample(log_probabilities, self.random)
        by_seat = torch.empty_like(values).scatter_(1, seats, values)
        return Step(turns, secrets, roles, seats, by_seat, chosen, log_probabilities[chosen])

    def warm_up(self) -> Step:
        """Bring the tables to different depths of a hand, so that no minibatch is all first moves."""
        depths = torch.randint(WARM_UP_STEPS, (self.plan.tables,), generator=self.random, device=self.device)
        for depth in range(WARM_UP_STEPS):
            step = self.decide()
            self.batch.step(step.turns.actions[step.chosen], where=depths > depth, play_forced=True)
        self.warm = True
        return self.decide()

    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        plan = self.plan
        for optimiser, rate in zip(self.optimisers, (plan.muon_rate, plan.learning_rate), strict=True):
            optimiser.param_groups[0]["lr"] = rate * (1 - progress)

        steps, rewards, done = [self.decide() if self.warm else self.warm_up()], [], []
        for _ in range(plan.rollout):
            payoffs, ended = self.batch.step(steps[-1].turns.actions[steps[-1].chosen], play_forced=True)
            rewards.append(as_tensor(payoffs).float() * plan.reward_scale)
            done.append(as_tensor(ended).clone())
            steps.append(self.decide())
        values = torch.stack([step.values for step in steps])
        gains = advantages(values, torch.stack(rewards), torch.stack(done), plan.gamma, plan.gae_lambda)

        figures = []
        for _ in range(plan.epochs):
            for t in torch.randperm(plan.rollout, generator=self.random, device=self.device).tolist():
                figures.append(self.learn(steps[t], gains[t], plan.entropy_at(progress)))
        if self.magnet:
            for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
                slow.lerp_(fast.detach(), MAGNET_SPEED)
        means = torch.stack(figures).mean(0).tolist()
        return plan.tables * plan.rollout * self.team.size, dict(
            zip(["loss", "value_loss", "entropy"], means, strict=True)
        )

    def learn(self, step: Step, gains: Tensor, entropy_weight: float) -> Tensor:
        plan, turns = self.plan, step.turns
        log_probabilities, values = self.forward(turns, step.secrets, step.roles)
        probabilities = log_probabilities.exp()

        own = gains.gather(1, step.seats[:, :1]).squeeze(1)
        own = (own - own.mean()) / (own.std(correction=0) + 1e-8) if len(own) > 1 else own
        ratio = (log_probabilities[step.chosen] - step.log_probabilities).exp()
        policy_loss = -torch.min(own * ratio, own * ratio.clamp(1 - plan.clip, 1 + plan.clip)).mean()
        value_loss = (values - (step.values + gains).gather(1, step.seats)).square().mean() / 2
        entropy = -(probabilities * log_probabilities).sum() / len(turns)
        loss = policy_loss + plan.value_weight * value_loss - entropy_weight * entropy
        if self.magnet:
            drift = log_probabilities - self.magnet(turns)[0]
            loss = loss + plan.magnet * (probabilities * drift).sum() / len(turns)
        if plan.barrier:  # unlike the entropy's, its gradient does not vanish with an action's probability
            loss = loss - plan.barrier * log_probabilities.sum() / len(turns)

        self.network.zero_grad()
        loss.backward()
        self.team.average([parameter.grad for parameter in self.trained if parameter.grad is not None])
        nn.utils.clip_grad_norm_(self.trained, 1.0)
        for optimiser in self.optimisers:
            optimiser.step()
        return torch.stack([loss, value_loss, entropy]).detach()

    def agent(self) -> SelfPlayAgent:
        weights = {name: value.cpu().numpy().copy() for name, value in self.policy.state_dict().items()}
        return SelfPlayAgent(self.plan.game, weights, {"samples": self.plan.game.bluffing, **self.policy.shape})
