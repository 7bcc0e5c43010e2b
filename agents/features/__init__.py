"""What a self-play network is shown: features computed from observations and masks, where a game supplies them."""

import importlib
from dataclasses import dataclass

from cardgym.envs.engine.compiler import RowKernel
from cardgym.envs.errors import unknown


@dataclass(frozen=True)
class Features:
    """A game's compiled features, all `int8`. Stored agents name theirs, so released ones never change."""

    inputs: int
    per_action: int
    secrets: int
    roles: int  # the critic has an output for each, as seats in different roles share payoffs differently
    describe: RowKernel  # (i, obs, actions, starts, inputs, per_action): row i's actions begin at starts[i]
    describe_secrets: RowKernel  # (i, obs, hidden, secrets, roles): for the critic alone


_MODULES = {"doudizhu-1": "doudizhu"}
FEATURES_OF = {"DouDizhu-v0": "doudizhu-1", "DouDizhuPlay-v0": "doudizhu-1"}


def load_features(name: str) -> Features:
    if name not in _MODULES:
        raise unknown("set of features", name, _MODULES)
    features: Features = importlib.import_module(f".{_MODULES[name]}", __package__).FEATURES
    return features
