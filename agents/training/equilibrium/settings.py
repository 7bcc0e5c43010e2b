"""The settings of `equilibrium`. None depends on the stakes: payoffs are counted in units of a typical hand's."""

from dataclasses import dataclass
from typing import Annotated, Self

from cardgym.envs.core.game import Game

from ..common.settings import NetworkSettings, Rate, Share, Weight
from ..settings import Given, between


@dataclass(frozen=True, kw_only=True)
class EquilibriumSettings(NetworkSettings):
    learning_rate: Rate = 4e-3
    """Adam's learning rate at the start. The average's falls to 0, and the current policy's to half."""
    muon_rate: Rate = 0.025
    """The same for the hidden matrices, which Muon trains. The average takes a fifth of it."""
    entropy: Annotated[float, between(1e-6, 10)] = 0.05
    """The weight of the entropy bonus at the start."""
    final_entropy: Annotated[float, between(1e-6, 10)] = 0.005
    """Its weight at the end. If only --entropy is given, this changes in proportion."""
    magnet: Weight = 0.5
    """The weight of the KL penalty toward a slowly moving copy of the policy."""
    explore: Share = 0.5
    """The mean share of its turns at which a hand's exploring seat plays at random."""

    @classmethod
    def defaults_for(cls, game: Game, chosen: Given) -> dict[str, object]:
        return super().defaults_for(game, chosen) | {"steps": 200_000_000, "tables": 4096, "rollout": 4, "width": 64}

    def implied(self, given: Given, usual: Self) -> dict[str, object]:
        final = {"final_entropy": self.entropy * usual.final_entropy / usual.entropy} if "entropy" in given else {}
        return super().implied(given, usual) | final
