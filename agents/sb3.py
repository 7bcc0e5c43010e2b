"""The native `VecEnv` for Stable-Baselines3."""

import time
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from stable_baselines3.common.vec_env import VecEnv

from cardgym.envs.batch import MAX_TABLES
from cardgym.envs.engine.compiler import Array
from cardgym.envs.errors import InputError, check_float, check_int
from cardgym.envs.views.learners import Learners
from cardgym.envs.views.seating import observation_space

__all__ = ["make_vec_env"]

Indices = None | int | Iterable[int]
Info = dict[str, Any]


def make_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **arguments: Any) -> "CardVecEnv":
    """An SB3 `VecEnv` whose tables are all in one `TableBatch`.

    Args:
        env_id: The game's id.
        n_envs: How many tables.
        seed: Decides the deals, the seats and the opponents' choices, from the first `reset` on.
        **arguments: Those of `gym.make`, such as `opponents`, `seat` and the game's options; and `threads`.

    Returns:
        An environment with masks for sb3-contrib, that needs no `Monitor`. `set_attr("opponents", spec)` changes
        the opponents from each table's next episode.

    Example:
        >>> make_vec_env("ClimbCards-v0", 4, seed=0, opponents="random").reset().shape[0]
        4
    """
    env = CardVecEnv(Learners(env_id, check_int("n_envs", n_envs, 1, MAX_TABLES), **arguments))
    if seed is not None:
        env.seed(check_int("seed", seed, 0))
    return env


class CardVecEnv(VecEnv):
    """It resets in the same step, and reports each episode in `info["episode"]`, as SB3's `Monitor` does."""

    render_mode = None
    reward_scale = 1.0  # for the learner's sake; `info` keeps the true payoffs
    brief_infos = False  # for a learner that reads none: they are then empty, but for what SB3 itself needs

    def __init__(self, learners: Learners) -> None:
        self._learners = learners
        self._returns = np.zeros(learners.batch.size)
        self._masks = learners.masks()
        self._began = time.time()
        super().__init__(learners.batch.size, observation_space(learners.game), spaces.Discrete(learners.game.actions))

    def reset(self) -> Array:
        hands = [options.get("hands") if options else None for options in self._options]
        if len(hands) != self.num_envs:
            self._reset_options()
            raise InputError(f"options must be one dict, or {self.num_envs}, one for each table: not {len(hands)}")
        seed = self._seeds[0]
        self._reset_options()
        self._learners.reset(np.ones(self.num_envs, bool), seed, hands)
        self._reset_seeds()
        self._returns[:] = 0
        self._masks = self._learners.masks()
        self.reset_infos = self._infos()
        return self._learners.observations()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        """`info["action_mask"]` and `info["seat"]` go with the observation returned, even after a reset."""
        learners = self._learners
        if learners.terminated.any():
            raise ResetNeeded("the episodes have not begun: call reset")
        rewards, illegal = learners.step(self._actions)
        done = learners.ended
        self._returns += rewards
        endings = {}
        if done.any():
            endings = self._endings(done)
            learners.reset(done)
            self._returns[done] = 0
        self._masks = learners.masks()
        infos = self._infos()
        for table, ending in endings.items():
            infos[table] = infos[table] | ending
        for table in illegal.nonzero()[0].tolist():
            infos[table] = infos[table] | {"illegal_action": True}
        return learners.observations(), (rewards * self.reward_scale).astype(np.float32), done, infos

    def _endings(self, done: Array) -> dict[int, Info]:
        learners, seconds = self._learners, time.time() - self._began
        cut_short = learners.truncated & ~learners.terminated
        if self.brief_infos and not cut_short.any():
            return {}
        lists = (array[done].tolist() for array in (self._returns, learners.lengths, cut_short))
        arrays = (learners.observations()[done], learners.payoffs[done])
        return {
            table: {
                "terminal_observation": obs,
                "payoffs": payoffs,
                "episode": {"r": total, "l": length, "t": seconds},
                "TimeLimit.truncated": truncated,
            }
            for table, obs, payoffs, total, length, truncated in zip(
                done.nonzero()[0].tolist(), *arrays, *lists, strict=True
            )
        }

    def _infos(self) -> list[Info]:
        if self.brief_infos:
            return [{}] * self.num_envs
        turns = zip(self._masks.copy(), self._learners.seats.tolist(), strict=True)
        return [{"action_mask": mask, "seat": seat} for mask, seat in turns]

    def action_masks(self) -> Array:
        """The legal actions of every table, as booleans."""
        return self._masks.astype(bool)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the tables are one batch, with no method {method_name!r} of their own")
        return list(self.action_masks() if indices is None else self.action_masks()[self._tables(indices)])

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        each = {"opponents": self._learners.specs, "seat": self._learners.seats.tolist()}
        return [
            each[attr_name][table] if attr_name in each else getattr(self, attr_name) for table in self._tables(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        """`opponents` and `seat` change from each table's next episode; `reward_scale` at once, and only for all."""
        tables = self._tables(indices)
        if attr_name != "reward_scale":
            self._learners.set(attr_name, dict.fromkeys(tables, value))
        elif len(set(tables)) == self.num_envs:
            self.reward_scale = check_float("reward_scale", value)
        else:
            raise InputError("the tables are one batch: reward_scale can only be set for all of them")

    def _tables(self, indices: Indices) -> list[int]:
        size = self.num_envs
        if indices is None:
            return list(range(size))
        return [check_int("an index", index, -size, size - 1) % size for index in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Indices = None
    ) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
