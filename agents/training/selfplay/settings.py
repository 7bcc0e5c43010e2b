"""The settings of `selfplay`, and those that `dmc` shares with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Self

from cardgym.envs.errors import InputError
from cardgym.envs.jit.compiler import Array

from ..common.settings import OnPolicySettings, PolicySettings, RewardSettings, Share, Weight
from ..settings import Given, between, derived


def _by_bluffing(with_bluffing: float, without: float) -> float:
    """Declare a default that depends on whether the game has bluffing.

    With bluffing, a KL penalty (`magnet`) and less entropy let the policy converge instead of cycling.
    """
    return derived(lambda settings: with_bluffing if settings.game.bluffing else without)


@dataclass(frozen=True, kw_only=True)
class ShardedSettings(RewardSettings, PolicySettings):
    """The settings of an algorithm in which one policy plays every seat."""

    pool_share: Share = 0.2
    """The fraction of the seats that the pool plays. The network keeps a seat at every table."""

    def check(self) -> None:
        super().check()
        if self.pool and self.device != "cpu":
            raise InputError("a pool's agents play on the CPU, so self-play with a pool needs --device cpu")

    def idle(self, given: Given) -> dict[str, str]:
        if self.pool:
            return super().idle(given) | ({} if self.pool_share else {"pool": "a pool_share above 0"})
        return super().idle(given) | {"pool_share": "a pool"}


@dataclass(frozen=True, kw_only=True)
class SelfPlaySettings(ShardedSettings, OnPolicySettings):
    """The settings of `selfplay`. Extend this frozen dataclass to give a subclass of `SelfPlay` settings of its own.

    `cardgym train --env ID --algo selfplay --help` lists them, with their defaults for a game.
    """

    steps: int | None = 6_000_000
    tables: int = 2048
    rollout: int = 8
    entropy: float = _by_bluffing(0.02, without=0.1)
    final_entropy: float = _by_bluffing(0.0, without=0.03)
    gae_lambda: float = 0.85
    value_weight: float = 2.0
    critic_width: Annotated[int, between(4, 8192)] | None = None
    """The width of the critic's layers. By default a third of `width`, and at least 64 and that of `init`'s critic."""
    epochs: Annotated[int, between(1, 1000)] = 1
    """Passes over each rollout."""
    clip: Annotated[float, between(0.001, 10)] = 0.2
    """PPO's clip range."""
    learn_share: Annotated[float, between(0.01, 1)] = 1.0
    """The fraction of the decisions to learn from. Priority sampling prefers those with large gradients."""
    magnet: Weight = _by_bluffing(0.3, without=0.0)
    """The weight of the KL penalty toward a slowly moving copy of the policy."""
    barrier: Weight = 0.0
    """The weight of a log barrier, which keeps every legal action's probability above 0."""
    centre_inputs: bool = False
    """Step each hidden layer as if its inputs had the mean 0. That keeps ReLUs alive if the inputs are mostly flags."""

    @property
    def critic_units(self) -> int:
        return self.critic_width or max(64, self.width // 3)

    def with_room_for(self, checkpoint: Mapping[str, Array]) -> Self:
        needed = len(checkpoint.get("critic.public.bias", ()))
        if self.critic_units >= needed:
            return self
        if self.critic_width is not None:
            raise InputError(f"critic_width must be {needed} or more, as in the run of init, not {self.critic_width}")
        return replace(self, critic_width=needed)
