"""Stable-Baselines3's side of the games: a native `VecEnv`, and its models as agents."""

import time
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from stable_baselines3.common.vec_env import VecEnv

from cardgym.envs.batch import MAX_TABLES
from cardgym.envs.engine.compiler import Array
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, check_int
from cardgym.envs.views.learners import Learners
from cardgym.envs.views.seating import observation_space

from .trained import IncompatibleAgent, TrainedAgent

__all__ = ["make_vec_env"]


def make_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **arguments: Any) -> "CardVecEnv":
    """A `VecEnv` of `n_envs` tables on one `TableBatch`. It takes the arguments of `gym.make`, and `threads`."""
    env = CardVecEnv(Learners(env_id, check_int("n_envs", n_envs, 1, MAX_TABLES), **arguments))
    if seed is not None:
        env.seed(check_int("seed", seed, 0))
    return env


class CardVecEnv(VecEnv):
    """It resets in the same step, and reports each episode in `info["episode"]`, as SB3's `Monitor` does."""

    render_mode = None
    reward_scale = 1.0  # for the learner's sake; `info` keeps the true payoffs

    def __init__(self, learners: Learners) -> None:
        self._learners = learners
        self._lengths = np.zeros(learners.batch.size, np.int64)
        self._returns = np.zeros(learners.batch.size)
        self._began = time.time()
        super().__init__(learners.batch.size, observation_space(learners.game), spaces.Discrete(learners.game.actions))

    def reset(self) -> Array:
        self._learners.reset(np.ones(self.num_envs, bool), self._seeds[0], self._options[0].get("hands"))
        self._reset_seeds()
        self._reset_options()
        self._lengths[:] = self._returns[:] = 0
        self.reset_infos = self._infos()
        return self._learners.observations()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """`info["action_mask"]` and `info["seat"]` go with the observation returned, even after a reset."""
        learners = self._learners
        if learners.ended.any():
            raise ResetNeeded("the episodes have not begun: call reset")
        rewards, illegal = learners.step(self._actions)
        done = learners.ended.copy()
        self._lengths += 1
        self._returns += rewards
        last, payoffs = learners.observations()[done], learners.payoffs[done]
        learners.reset(done)
        infos, seconds = self._infos(), time.time() - self._began
        endings = zip(
            np.flatnonzero(done).tolist(), last, payoffs, self._returns[done], self._lengths[done], strict=True
        )
        for table, obs, paid, total, length in endings:
            episode = {"r": float(total), "l": int(length), "t": seconds}
            infos[table] |= {
                "terminal_observation": obs,
                "payoffs": paid,
                "episode": episode,
                "TimeLimit.truncated": False,
            }
        for table in np.flatnonzero(illegal).tolist():
            infos[table]["illegal_action"] = True
        self._lengths[done] = self._returns[done] = 0
        return learners.observations(), (rewards * self.reward_scale).astype(np.float32), done, infos

    def _infos(self) -> list[dict[str, Any]]:
        turns = zip(self._learners.masks(), self._learners.seats.tolist(), strict=True)
        return [{"action_mask": mask, "seat": seat} for mask, seat in turns]

    def action_masks(self) -> Array:
        """The legal actions of every table, as booleans."""
        return self._learners.masks().astype(bool)

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the tables are one batch, with no method {method_name!r} of their own")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if len(list(self._get_indices(indices))) != self.num_envs:
            raise InputError("the tables are one batch: an attribute can only be set for all of them")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""


class ModelAgent(TrainedAgent):
    """Any SB3 model with a policy or Q-values, held to the legal actions."""

    def __init__(self, game: Game, model: Any) -> None:
        super().__init__(game, {}, {"samples": game.bluffing and not hasattr(model.policy, "q_net")})
        self.policy, self.name = model.policy, type(model).__name__
        shape, actions = model.observation_space.shape, getattr(model.action_space, "n", None)
        if (shape, actions) != ((game.layout.size,), game.actions):
            raise IncompatibleAgent(
                f"the {self.name} model was made for observations of shape {shape} and {actions} actions, "
                f"but {game.id} has ({game.layout.size},) and {game.actions}"
            )

    @torch.no_grad()
    def logits(self, obs: Array, mask: Array) -> Array:
        seen = torch.tensor(obs, dtype=torch.float32, device=self.policy.device)
        if hasattr(self.policy, "q_net"):
            scores = self.policy.q_net(seen)
        else:
            scores = self.policy.get_distribution(seen).distribution.logits
        if scores.isnan().any():
            raise InputError(f"the {self.name} model returned NaN")
        return np.where(mask, scores.cpu().numpy(), -np.inf)
