"""Magnetic mirror descent (Sokota et al., 2023) on sampled counterfactual values, with an average policy.

One network, the *current* policy, plays every seat. At a sampled turn every legal action is played out with the same
cards, as Deep CFR's external sampling does, so no critic is needed. The logits then move toward the better actions. The
current policy circles an equilibrium, so a second network learns its *average* over the run, as in NFSP. That is the
agent.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from cardgym.envs import TableBatch
from cardgym.envs.core.chance import seed_key
from cardgym.envs.jit.compiler import Array
from cardgym.envs.jit.devices import memory_on
from cardgym.envs.jit.memory import HostMemory

from ...kinds.trained import TrainedAgent
from ...networks.policy import Policy
from ...networks.ragged_batch import RaggedBatch
from ...networks.weights import load_widened
from ..common.starting import Start
from ..muon import muon_and_adam, set_rates
from ..trainer import Trainer
from .reservoir import Reservoir
from .settings import EquilibriumSettings
from .tables import ExploredTurns, ExploringTables

MAGNET_SPEED = 0.05  # how far the slow copy moves toward the current policy in each step
MOMENTUM = 0.5  # more would lag, and in a game that widens the circles
FINAL_RATE = 0.5  # of the current policy: with smaller steps, its circles grow too slow to be averaged
BARRIER = 0.1  # of the entropy's weight: a log barrier, which keeps an action from dying out
# The average sees each turn of the reservoir dozens of times. With smaller steps and a strong weight decay it does not
# learn them by heart, and stays sound at the rare turns that a best response seeks out.
AVERAGE_MUON_SHARE, AVERAGE_DECAY = 0.2, 0.3
WARM_UP_STEPS = 30
_LARGEST_WEIGHT = 30


class Equilibrium(Trainer):
    settings: EquilibriumSettings

    def __init__(self, settings: EquilibriumSettings, steps_done: int) -> None:
        super().__init__(settings, steps_done)
        game, self.random = settings.game, np.random.default_rng(seed_key(self.seed, "draws"))
        row = 16 * (game.layout.size + game.actions + settings.width * (settings.layers + 2))
        HostMemory().require(settings.tables * row, f"minibatches of {settings.tables:,} tables")
        self.device = torch.device(memory_on(settings.device, needs_kernels=False).torch_device)
        self.current, self.average = Policy(game, settings.shape), Policy(game, settings.shape)
        self.encoder = encoder = self.current.encoder
        self.magnet = copy.deepcopy(self.current, {id(encoder): encoder, id(game): game}).requires_grad_(False).eval()
        # The log of how often the policy leads to a turn, over how often the tables do.
        self.rarity = nn.Sequential(nn.Linear(settings.width, 32), nn.ReLU(), nn.Linear(32, 1))
        parts = {"policy": self.average, "current": self.current, "magnet": self.magnet, "rarity": self.rarity}
        self.network = nn.ModuleDict(parts)
        self.stakes = torch.zeros(())
        self.counts = torch.zeros(2, dtype=torch.int64)  # of steps, and of turns offered to the reservoir
        self.network.to(self.device).register_buffer("stakes", self.stakes)
        self.network.register_buffer("counts", self.counts)
        learning = [*self.current.parameters(), *self.rarity.parameters()]
        self.of_current = muon_and_adam(learning, self.current.hidden_matrices(), momentum=MOMENTUM)
        averaging = list(self.average.parameters())
        self.of_average = muon_and_adam(averaging, self.average.hidden_matrices(), decay=AVERAGE_DECAY)
        self.optimisers = (*self.of_current, *self.of_average)
        batch = TableBatch(
            game.id, settings.tables, self.seed, dtype=encoder.dtype, threads=settings.threads, **game.rules
        )
        self.tables = ExploringTables(batch, settings.explore, self.random)
        self.reservoir = Reservoir(game, encoder.dtype, self.random)

    def start_from(self, start: Start) -> None:
        for policy in (self.current, self.average):
            load_widened(policy, start.policy)
        self.magnet.load_state_dict(self.current.state_dict())

    def restore(self, saved: dict[str, Array]) -> None:
        """The reservoir is too large for a checkpoint. The average is its summary, and fills it again."""
        super().restore(saved)
        average, offered = self.agent(), int(self.counts[1])
        while self.reservoir.offered < offered and not self.reservoir.is_full:
            self.advance(average)
        self.reservoir.offered = max(offered, self.reservoir.offered)

    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        settings, decisions, figures = self.settings, 0, dict[str, float]()
        rates = settings.muon_rate, settings.learning_rate
        entropy = settings.entropy * (settings.final_entropy / settings.entropy) ** progress
        for _ in range(settings.rollout):
            self.counts[0] += 1
            warm = min(1, int(self.counts[0]) / WARM_UP_STEPS)
            set_rates(self.of_current, rates, warm * FINAL_RATE**progress)
            set_rates(self.of_average, (AVERAGE_MUON_SHARE * rates[0], rates[1]), warm * (1 - progress))
            policy = self.current.agent(samples=True).for_playouts()
            assert isinstance(policy, TrainedAgent)
            policy.seed(int(self.random.integers(2**63)))
            if explored := self.tables.try_every_action(policy):
                figures |= self.improve_current(explored, entropy)
            self.advance(policy)
            if self.reservoir.held:
                figures["loss"] = self.fit_average()
            decisions += settings.tables + (explored.decisions if explored else 0)
        self.counts[1] = self.reservoir.offered
        return decisions, figures

    def advance(self, policy: TrainedAgent) -> None:
        batch, kept = self.tables.batch, self.tables.as_the_policy_plays()
        chances = policy.preferences(batch.obs, batch.mask)
        self.reservoir.offer(batch.obs[kept], batch.mask[kept], chances[kept])
        self.tables.step(chances)

    def improve_current(self, explored: ExploredTurns, entropy_weight: float) -> dict[str, float]:
        turns = self._turns(explored.obs, explored.mask)
        trunk = self.current.trunk(turns)
        logits, log_rarity = self.current.scores(turns, trunk), self.rarity(trunk.detach())[:, 0]
        with torch.no_grad():
            log_chances, weights = turns.log_softmax(logits), self._tensor(explored.weights)
            chances, payoffs = log_chances.exp().clamp(min=1e-8), self._tensor(explored.payoffs)
            values = turns.total(chances * payoffs)
            gains = (payoffs - values[turns.rows]) / self._typical(values)
            gains += entropy_weight * (BARRIER / chances - log_chances)
            gains -= self.settings.magnet * (log_chances - self.magnet(turns)[0])
            # A policy gradient weighs each action by its chance, so a rare one hardly moves. NeuRD weighs all alike, so
            # the noise of a huge bet drowns the rest. The square root lies between them.
            shares = chances.sqrt()
            pushes = shares * (gains - (turns.total(shares * gains) / turns.total(shares))[turns.rows])
            # Dividing by something that the seat knows changes no best action, and gives rare turns more attention.
            pushes *= (weights / (log_rarity / 2).exp()).clamp(max=_LARGEST_WEIGHT)[turns.rows]
            errors = 1 - (weights / log_rarity.exp()).clamp(max=100)
        self._descend((errors @ log_rarity - pushes @ logits) / len(turns), self.of_current)
        with torch.no_grad():
            for slow, fast in zip(self.magnet.parameters(), self.current.parameters(), strict=True):
                slow.lerp_(fast, MAGNET_SPEED)
        return {"entropy": -float(chances @ log_chances) / len(turns), "stakes": float(self.stakes)}

    def _typical(self, values: Tensor) -> float:
        """A running geometric mean of what a turn is worth. A few all-ins would swell any other mean."""
        if len(sizes := values[values != 0].abs()):
            self.stakes.lerp_(sizes.log().mean().exp().cpu(), 0.02 if self.stakes else 1.0)
        return float(self.stakes) or 1.0

    def fit_average(self) -> float:
        obs, mask, chances = self.reservoir.draw(max(1, self.settings.tables // 2))
        loss = -self._tensor(chances[mask != 0]) @ self.average(self._turns(obs, mask))[0] / len(obs)
        self._descend(loss, self.of_average)
        return loss.item()

    def _descend(self, loss: Tensor, optimisers: tuple[torch.optim.Optimizer, ...]) -> None:
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()

    def _tensor(self, numbers: Array) -> Tensor:
        return torch.as_tensor(numbers, dtype=torch.float32, device=self.device)

    def _turns(self, obs: Array, mask: Array) -> RaggedBatch:
        return self.encoder(torch.as_tensor(obs, device=self.device), torch.as_tensor(mask, device=self.device))

    def agent(self) -> TrainedAgent:
        return self.average.agent(samples=True)
