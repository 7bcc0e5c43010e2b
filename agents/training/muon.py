"""Muon (Keller Jordan and others): momentum whose matrix is made nearly orthogonal before each step.

`torch.optim.Muon` always works in bfloat16, which is far slower than float32 on a CPU that lacks it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .common.settings import NARROWEST_FOR_MUON

Map: TypeAlias = Callable[..., Iterable[Any]]  # as the built-in `map`

MOMENTUM, DECAY = 0.9, 0.01


def orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


@torch.no_grad()
def _muon_step(
    matrix: Tensor, state: dict[str, Tensor], rate: float, dtype: torch.dtype = torch.float32, kept: float = MOMENTUM,
    decay: float = DECAY,
) -> None:  # fmt: skip
    if matrix.grad is None:  # frozen, or not used
        return
    if "momentum" not in state:
        state["momentum"] = torch.zeros_like(matrix)
    momentum = state["momentum"].lerp_(matrix.grad, 1 - kept)
    direction = orthogonalised(matrix.grad.lerp(momentum, kept).to(dtype))
    matrix.mul_(1 - rate * decay)
    # Scaled so that a step is about as large as Adam's at the same rate.
    matrix.sub_(direction, alpha=rate * 0.2 * max(matrix.shape) ** 0.5)


class Muon(torch.optim.Optimizer):
    """For hidden matrices alone. It orthogonalises in `dtype`."""

    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype, momentum: float, decay: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0})
        self.dtype, self.momentum, self.decay = dtype, momentum, decay

    def step(self, closure: None = None, each: Map = map) -> None:  # type: ignore[override]
        """`each` may spread the matrices over threads."""
        for group in self.param_groups:
            states = [self.state[matrix] for matrix in group["params"]]
            step = partial(_muon_step, rate=group["lr"], dtype=self.dtype, kept=self.momentum, decay=self.decay)
            list(each(step, group["params"], states))


class MuonAndAdam(torch.optim.Adam):
    """SB3 takes one optimiser. This one gives the larger matrices to Muon and the rest to Adam, at one rate."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.ndim == 2 and min(matrix.shape) >= NARROWEST_FOR_MUON:
                    self.state[matrix].setdefault("step", torch.zeros(()))  # Adam looks for it in a state that it loads
                    _muon_step(matrix, self.state[matrix], group["lr"])
                    matrix.grad = None
        super().step()


def muon_and_adam(
    parameters: Sequence[Tensor], matrices: Sequence[Tensor], dtype: torch.dtype = torch.float32,
    momentum: float = MOMENTUM, decay: float = DECAY,
) -> tuple[Muon, torch.optim.Adam]:  # fmt: skip
    """Muon for these of the parameters, and Adam for the others. `set_rates` gives each its rate."""
    others = [parameter for parameter in parameters if all(parameter is not matrix for matrix in matrices)]
    return Muon(matrices, dtype, momentum, decay), torch.optim.Adam(others, 0.0, (momentum, 0.999), fused=True)


def set_rates(optimisers: Sequence[torch.optim.Optimizer], rates: Sequence[float], share: float) -> None:
    for optimiser, rate in zip(optimisers, rates, strict=True):
        optimiser.param_groups[0]["lr"] = rate * share
