"""The native Gymnasium vector environment, on one `TableBatch`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..batch import MAX_TABLES
from ..engine.compiler import Array
from ..errors import InputError, check_choice, check_int
from .learners import Learners
from .seating import observation_space


class CardVectorEnv(VectorEnv):
    """What `gym.make_vec(id, num_envs=n)` returns. It takes the single environment's arguments, and `threads`."""

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        **arguments: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError("the native vector env does not render: use gym.make, or vectorization_mode='sync'")
        name = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "").replace("-", "")
        self._mode = AutoresetMode(check_choice("autoreset_mode", name, [mode.value for mode in AutoresetMode]))
        self.num_envs = num_envs = check_int("num_envs", num_envs, 1, MAX_TABLES)
        self._learners = Learners(env_id, num_envs, **arguments)
        self._started = False
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}
        self.single_observation_space = observation_space(self._learners.game)
        self.single_action_space = spaces.Discrete(self._learners.game.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        options = options or {}
        where = np.asarray(options.get("reset_mask", self._all()))
        if where.dtype != bool or where.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {where.dtype} of shape {where.shape}")
        self._learners.reset(where, seed, options.get("hands"))
        super().reset(seed=None if seed is None else int(seed))
        self._started = True
        return self._learners.observations(), self._info(self._all())

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        learners = self._learners
        waiting = learners.ended.copy()
        if not self._started or (self._mode == AutoresetMode.DISABLED and waiting.any()):
            raise ResetNeeded("an episode is over, or has not begun: call reset")
        rewards, illegal = learners.step(actions)
        terminated = learners.ended & ~waiting
        info = _flagged("illegal_action", illegal, illegal)
        ending = _flagged("payoffs", learners.payoffs * terminated[:, None], terminated)
        if self._mode == AutoresetMode.SAME_STEP and terminated.any():
            last, final_obs = learners.observations(), np.full(self.num_envs, None, object)
            for table in np.flatnonzero(terminated):
                final_obs[table] = last[table]
            final_info = self._info(terminated) | ending | _flagged("illegal_action", illegal, illegal & terminated)
            info |= _flagged("final_obs", final_obs, terminated) | _flagged("final_info", final_info, terminated)
            learners.reset(terminated)
        elif waiting.any():
            learners.reset(waiting)
        return learners.observations(), rewards, terminated, ~self._all(), self._info(self._all()) | ending | info

    def action_masks(self) -> Array:
        """The legal actions of every table, as booleans."""
        return self._learners.masks().astype(bool)

    def _all(self) -> Array:
        return np.ones(self.num_envs, bool)

    def _info(self, where: Array) -> dict[str, Any]:
        learners = self._learners
        return _flagged("action_mask", learners.masks(), where) | _flagged("seat", learners.seats.copy(), where)


def _flagged(key: str, values: Any, where: Array) -> dict[str, Any]:
    """Gymnasium pairs each key with flags for the tables that have it."""
    return {key: values, f"_{key}": where.copy()} if where.any() else {}
