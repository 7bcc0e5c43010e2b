"""sb3-contrib's masked distribution, with the same numbers for less work."""

from functools import cached_property

import torch
from sb3_contrib.common.maskable.distributions import MaskableCategorical, MaskableCategoricalDistribution
from torch import Tensor

from cardgym.envs.engine.compiler import Array

ILLEGAL = -1e8  # the logit of an illegal action, as sb3-contrib has it


class LeanDistribution(MaskableCategoricalDistribution):
    """sb3-contrib's normalises and validates its logits three times over. This one normalises them once.

    It keeps a column for each turn: torch's sums along a row of a few actions are several times slower.
    """

    _logits: Tensor
    _masks: Tensor | None

    def proba_distribution(self, action_logits: Tensor) -> "LeanDistribution":
        made = LeanDistribution(self.action_dim)
        made._logits, made._masks = action_logits, None
        return made

    def apply_masking(self, masks: Array | Tensor | None) -> None:
        self._masks = None if masks is None else torch.as_tensor(masks, device=self._logits.device)
        vars(self).pop("_columns", None)

    @cached_property
    def _columns(self) -> Tensor:
        logits, masks = self._logits, self._masks
        masked = logits if masks is None else logits.masked_fill(masks.reshape(logits.shape) == 0, ILLEGAL)
        return masked.T.contiguous().log_softmax(dim=0)

    @property
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        return MaskableCategorical(logits=self._columns.T)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._columns.gather(0, actions.long()[None])[0]

    def entropy(self) -> Tensor:
        return -(self._columns.softmax(dim=0) * self._columns).sum(dim=0)

    def sample(self) -> Tensor:
        running = self._columns.softmax(dim=0).cumsum(dim=0)
        return (running < (1 - torch.rand_like(running[-1])) * running[-1]).sum(dim=0)

    def mode(self) -> Tensor:
        return self._columns.argmax(dim=0)
