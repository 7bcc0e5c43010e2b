"""What the training loop asks of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from ..trained import TrainedAgent


def under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The part of a state whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)}


class Learner(ABC):
    """A network and its optimisers, with tables to learn from."""

    network: torch.nn.Module
    optimisers: Sequence[torch.optim.Optimizer]

    @abstractmethod
    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        """Play and learn once, at this point of the schedule. Returns the decisions made, and figures to log."""

    @abstractmethod
    def agent(self) -> TrainedAgent:
        """A copy of the policy as it is now."""

    def extra_files(self) -> dict[str, bytes]:
        return {}

    def state(self) -> dict[str, Tensor]:
        """What a checkpoint holds: only tensors, so that resuming unpickles nothing."""
        state = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for parameter, moments in optimiser.state_dict()["state"].items():
                state |= {f"optimiser{number}/{parameter}/{name}": value for name, value in moments.items()}
        return {name: value.detach().cpu().clone() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.network.load_state_dict(under("network/", state))
        for number, optimiser in enumerate(self.optimisers):
            moments: dict[int, dict[str, Tensor]] = {}
            for path, value in under(f"optimiser{number}/", state).items():
                parameter, name = path.split("/")
                moments.setdefault(int(parameter), {})[name] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
