"""The machinery that `selfplay` and `dmc` share: threads, processes, devices and precision.

The tables are split into *shards*, one for each thread. A thread plays its shard and computes its gradients, nearly all
of it outside the GIL. That scales better than torch's own threads, which split operations that are too small for it.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from cardgym.envs import TableBatch
from cardgym.envs.core.chance import seed_key
from cardgym.envs.jit.devices import memory_on

from ...kinds.trained import TrainedAgent
from ...loader import agent_for
from ...networks.compiled import layers_of
from ...networks.layers import LINEAR, Layer, LayerStack
from ...networks.legal_actions import score_actions
from ...networks.policy import Policy, new_policy
from ...networks.turns import Turns, as_tensor
from ...networks.weights import as_arrays, load_what_fits, under
from ..common.pools import OwnSnapshots, draws_snapshots, pool_with
from ..common.starting import Start
from ..distributed import Distributed
from ..muon import Map, Muon, muon_and_adam
from ..trainer import Trainer
from .centring import CentredLayer, centred
from .settings import ShardedSettings
from .tables import Tables, TablesWithPool

Part = TypeVar("Part")

SMALLEST_SHARD = 1024  # tables; with fewer, the threads would mostly wait for the GIL
WARM_UP_STEPS = 24
MAX_GRADIENT_NORM = 1.0


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies matrices in bfloat16, which is twice as fast. Others emulate it, slowly."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # An older torch does not tell.
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def shard_sizes(settings: ShardedSettings) -> list[int]:
    """Return each thread's number of tables. A user's reward, pool or policy may not be thread-safe, so it gets one."""
    runs_users_code = settings.reward or settings.pool or not settings.shape.is_built_in
    most = 1 if runs_users_code or settings.device != "cpu" else max(1, settings.tables // SMALLEST_SHARD)
    shards = max(count for count in range(1, min(most, settings.threads) + 1) if settings.threads % count == 0)
    return [len(range(first, settings.tables, shards)) for first in range(shards)]


class RoundedPolicy:
    """A copy of a built-in policy with its weights quantised to 16-bit integers.

    On a CPU without bfloat16, it takes under half of torch's time.

    Args:
        policy: The policy to copy. It must be on the CPU.
        second_head: Another layer that reads the trunk. It is computed together with the policy's head.
    """

    def __init__(self, policy: Policy, second_head: nn.Linear | None = None) -> None:
        weights = as_arrays(policy.state_dict())
        layers = layers_of(policy.shape, weights)
        self._action_bias = weights["action_bias"]
        self._second_head = slice(0)
        if second_head is not None:
            head = layers[-1]
            second = as_arrays(second_head.state_dict())
            weight = np.vstack([head.weight, second["weight"]])
            bias = np.hstack([head.bias, second["bias"]])
            layers[-1] = Layer(weight, bias, LINEAR)
            self._second_head = slice(len(head.bias), len(bias))
        self._stack = LayerStack(layers, rounded=True)

    def __call__(self, turns: Turns) -> tuple[Tensor, Tensor]:
        """Return the legal actions' scores, and the second head's outputs."""
        outputs = self._stack(turns.inputs.numpy())
        starts, actions = turns.starts.numpy(), turns.actions.numpy()
        per_action = np.empty((len(actions), 0), np.int8) if turns.per_action is None else turns.per_action.numpy()
        scores = np.empty(len(actions), np.float32)
        score_actions(len(turns), starts, actions, per_action, outputs, self._action_bias, scores)
        return torch.from_numpy(scores), torch.from_numpy(outputs[:, self._second_head])


class ShardedTrainer(Trainer):
    """An algorithm in which one policy plays every seat. A subclass calls `prepare` at the end of its `__init__`."""

    settings: ShardedSettings
    network: nn.ModuleDict
    optimisers: tuple[Muon, torch.optim.Adam]
    trains_across_processes = True

    def __init__(self, settings: ShardedSettings, steps_done: int) -> None:
        super().__init__(settings, steps_done)
        self.team = Distributed()
        self.memory = memory_on(self.team.own_device(settings.device))
        self.device = torch.device(self.memory.torch_device)
        self.policy = new_policy(settings.game, settings.shape)
        self.encoder = self.policy.encoder
        sizes = self.encoder.sizes
        # A CPU gains only in a large game, whose features are small integers that bfloat16 holds exactly.
        gains = settings.shape.is_built_in and sizes.features is not None and sizes.features.dtype == np.int8
        is_faster = (self.device.type == "cuda" or gains) and has_bfloat16(self.device)
        self.in_bfloat16 = self.team.everywhere(is_faster)  # or the processes' weights would drift apart

        stored = settings.rollout * (4 * sizes.inputs + 12 * sizes.outputs + sizes.privileged_obs)
        activations = 16 * settings.width * (settings.layers + 2)
        self.memory.require(settings.tables * (stored + activations), f"rollouts of {settings.tables:,} tables")
        self.own_snapshots = OwnSnapshots() if draws_snapshots(settings.pool) else None
        tables = shard_sizes(settings)
        self._threads_per_shard = settings.threads // len(tables)
        # Each process and thread has its own deals, and so has a run each time that it is resumed.
        seeds = [seed_key(settings.seed, "training", steps_done, self.team.rank, n) for n in range(len(tables))]
        self.shards = list(map(self._new_tables, tables, seeds))
        self._executor = ThreadPoolExecutor(len(tables))  # kept, as a new thread may not reuse an old one's memory
        self._is_warm = False
        self.centred_layers: list[CentredLayer] = []
        # Rounded layers use one thread, where torch would use all of the shard's.
        self.acts_rounded = self.device.type == "cpu" and self._threads_per_shard == 1 and not self.in_bfloat16

    def _new_tables(self, size: int, seed: int) -> Tables:
        settings = self.settings
        batch = TableBatch(
            settings.env, size, seed, dtype=self.encoder.sizes.dtype, threads=self._threads_per_shard,
            device=self.memory.device, **settings.game.rules,
        )  # fmt: skip
        draws = torch.Generator(self.device).manual_seed(seed)
        if not settings.pool:
            return Tables(batch, settings.reward, draws)
        pool = agent_for(pool_with(self.own_snapshots, settings.pool), settings.game)
        return TablesWithPool(batch, settings.reward, draws, pool, settings.pool_share, seed)

    def prepare(self, modules: dict[str, nn.Module], matrices: Sequence[Tensor], extras: dict[str, nn.Module]) -> None:
        """Create `self.network`, which holds the policy and the other modules, and `self.optimisers`.

        Args:
            modules: The algorithm's modules beside the policy.
            matrices: The weights of those modules that Muon trains. Adam trains the rest.
            extras: A user's extra modules. Their gradients are clipped separately, so they rescale no others.
        """
        self.network = nn.ModuleDict({"policy": self.policy, **modules}).to(self.device)
        own_count = sum(each.requires_grad for each in self.network.parameters())
        self.network.update({name: module.to(self.device) for name, module in extras.items()})
        self.trained = [each for each in self.network.parameters() if each.requires_grad]
        self._clipped_together = list(filter(None, [self.trained[:own_count], self.trained[own_count:]]))
        dtype = torch.bfloat16 if self.in_bfloat16 else torch.float32
        self.optimisers = muon_and_adam(self.trained, [*self.policy.hidden_matrices(), *matrices], dtype)

    def start_from(self, start: Start) -> None:
        for name, module in self.network.items():
            if module is not self.policy:
                load_what_fits(module, under(f"{name}.", start.networks))
        self.policy.start_from(start.policy)

    def agent(self) -> TrainedAgent:
        return self.policy.agent()

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16)

    def turns_at(self, tables: Tables) -> Turns:
        turns: Turns = self.encoder(as_tensor(tables.batch.obs), as_tensor(tables.batch.mask))
        return turns

    @contextmanager
    def threads(self) -> Iterator[Map]:
        """Yield a `map` function that runs its calls in parallel, on one thread for each shard of the tables."""
        if len(self.shards) == 1:
            yield map
            return
        torch.set_num_threads(self._threads_per_shard)  # a new thread adopts this when it first calls torch
        try:
            yield self._executor.map
        finally:
            torch.set_num_threads(self.settings.threads)

    def play_every_shard(self, play: Callable[[Tables], Part], each: Map) -> list[Part]:
        """Call `play` on each shard of the tables, with the policy in evaluation mode, and return the results."""
        self.policy.eval()
        if not self._is_warm:
            list(each(self._warm_up, self.shards))
            self._is_warm = True
        results = list(each(play, self.shards))
        self.policy.train()
        return results

    def _warm_up(self, tables: Tables) -> None:
        """Bring the tables to different depths of a hand, so that no minibatch has only first moves."""
        tables.start()
        depths = torch.randint(WARM_UP_STEPS, (tables.batch.size,), generator=tables.draws, device=self.device)
        for depth in range(WARM_UP_STEPS):
            tables.advance(self.actions_at(tables), depths > depth)

    @abstractmethod
    def actions_at(self, tables: Tables) -> Tensor:
        """Return the action that the algorithm would play at each table."""

    def descend(self, losses: Callable[[Part], Tensor], parts: Sequence[Part], each: Map = map) -> Tensor:
        """Take one optimiser step on the mean gradient over shards and processes.

        Args:
            losses: Returns a 1-D tensor for one shard's part of a minibatch: the loss, and then any other metrics.
            parts: The minibatch, as one part for each shard (a thread's share of the tables).
            each: The parallel `map` function that `threads()` yields.

        Returns:
            The mean of `losses` over the shards.
        """

        def differentiate(part: Part) -> tuple[Tensor, tuple[Tensor | None, ...]]:
            metrics = losses(part) / len(parts)
            return metrics.detach(), torch.autograd.grad(metrics[0], self.trained, allow_unused=True)

        metrics, gradients = zip(*each(differentiate, parts), strict=True)
        for parameter, *by_shard in zip(self.trained, *gradients, strict=True):
            found = [gradient for gradient in by_shard if gradient is not None]
            parameter.grad = sum(found[1:], found[0]).contiguous() if found else None
        self.team.average([parameter.grad for parameter in self.trained if parameter.grad is not None])
        for parameters in self._clipped_together:
            nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
        muon, adam = self.optimisers
        with centred(self.centred_layers):
            muon.step(each=each)
            adam.step()
        return torch.stack(metrics).sum(0)
