"""What a self-play network is shown: features computed from observations and masks, where a game supplies them."""

from dataclasses import dataclass

from cardgym.envs.jit.compiler import RowKernel


@dataclass(frozen=True)
class Features:
    """A game's compiled features, all `int8`. Stored agents name theirs, so released ones never change."""

    name: str
    inputs: int
    per_action: int
    privileged_obs: int
    roles: int  # the critic has an output for each, as seats in different roles share payoffs differently
    describe: RowKernel  # (i, obs, actions, starts, inputs, per_action): row i's actions begin at starts[i]
    describe_privileged: RowKernel  # (i, obs, hidden, privileged_obs, roles): for the critic alone
    overwrites: bool = False  # whether `describe` writes every number, so that its rows need not be zeroed first
