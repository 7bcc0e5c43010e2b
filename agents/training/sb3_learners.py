"""Stable-Baselines3's PPO, A2C and DQN, each held to the legal actions."""

import io
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule
from torch import nn

from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.memory import Memory, memory_on

from ..networks.mlp import MlpAgent
from ..sb3 import make_vec_env
from .learner import Learner
from .masked_dqn import MaskedDQN
from .settings import Plan


class _Sb3Learner(Learner):
    model: Any

    def __init__(self, plan: Plan, steps_done: int) -> None:
        self.plan, game = plan, plan.game
        kept = plan.values.get("buffer_size", 0) + plan.tables * plan.rollout
        Memory().require(kept * 8 * (game.layout.size + game.actions), f"{kept:,} stored decisions")
        memory_on(plan.device, needs_kernels=False)  # says what is missing; SB3 would quietly fall back to the CPU
        env = make_vec_env(
            game.id,
            plan.tables,
            opponents=plan.opponent_specs,
            illegal_action="raise",
            threads=plan.threads,
            **game.rules,
        )
        env.reward_scale = plan.reward_scale
        self.model = self.build(
            policy="MlpPolicy",
            env=env,
            gamma=plan.gamma,
            policy_kwargs={"net_arch": [plan.width] * plan.layers, "activation_fn": nn.ReLU},
            seed=seed_key(plan.seed, "network", steps_done) % 2**32,
            device=plan.device,
        )
        env.seed(seed_key(plan.seed, "training", steps_done))  # a resumed run gets new deals
        self.model.num_timesteps = steps_done
        self.model.set_logger(Logger(None, []))
        self.network, self.optimisers = self.model.policy, [self.model.policy.optimizer]

    @abstractmethod
    def build(self, **common: Any) -> Any: ...

    @abstractmethod
    def follow_schedule(self, progress: float) -> None: ...

    @abstractmethod
    def policy_layers(self) -> list[nn.Module]: ...

    def update(self, progress: float) -> tuple[int, dict[str, float]]:
        model, steps = self.model, self.plan.tables * self.plan.rollout
        model.lr_schedule = ConstantSchedule(self.plan.learning_rate * (1 - progress))
        self.follow_schedule(progress)
        model.learn(steps, reset_num_timesteps=False, log_interval=None)
        logged = model.logger.name_to_value
        figures = {"loss": logged["train/loss"], "value_loss": logged.get("train/value_loss")}
        figures["entropy"] = -logged["train/entropy_loss"] if "train/entropy_loss" in logged else None
        return steps, {name: float(value) for name, value in figures.items() if value is not None}

    def agent(self) -> MlpAgent:
        linear = [layer for layer in self.policy_layers() if isinstance(layer, nn.Linear)]
        weights = {
            f"{number}.{name}": np.array(value.cpu().numpy())
            for number, layer in enumerate(linear)
            for name, value in layer.state_dict().items()
        }
        return MlpAgent(self.plan.game, weights, {"samples": self.plan.game.bluffing and self.plan.algo != "dqn"})

    def extra_files(self) -> dict[str, bytes]:
        self.model.save(archive := io.BytesIO(), exclude=["_last_obs", "_last_episode_starts"])
        return {"model.zip": archive.getvalue()}


class Ppo(_Sb3Learner):
    def build(self, **common: Any) -> MaskablePPO:
        plan = self.plan
        return MaskablePPO(
            n_steps=plan.rollout, gae_lambda=plan.gae_lambda, vf_coef=plan.value_weight, **self.updates(), **common
        )

    def updates(self) -> dict[str, Any]:
        plan = self.plan
        batch_size = max(2, min(plan.batch_size, plan.tables * plan.rollout))
        return {"batch_size": batch_size, "n_epochs": plan.epochs, "clip_range": plan.clip}

    def follow_schedule(self, progress: float) -> None:
        self.model.ent_coef = self.plan.entropy_at(progress)

    def policy_layers(self) -> list[nn.Module]:
        return [*self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net]


class A2c(Ppo):
    """SB3's A2C takes no masks. One step of PPO on a whole rollout has A2C's gradient, as nothing is clipped yet."""

    def build(self, **common: Any) -> MaskablePPO:
        optimiser = {"optimizer_class": torch.optim.RMSprop, "optimizer_kwargs": {"alpha": 0.99, "eps": 1e-5}}
        return super().build(**common | {"policy_kwargs": common["policy_kwargs"] | optimiser})

    def updates(self) -> dict[str, Any]:
        return {"batch_size": self.plan.tables * self.plan.rollout, "n_epochs": 1, "normalize_advantage": False}


class Dqn(_Sb3Learner):
    def build(self, **common: Any) -> MaskedDQN:
        plan = self.plan
        return MaskedDQN(
            buffer_size=max(plan.buffer_size, 2 * plan.tables),
            learning_starts=0,
            batch_size=plan.batch_size,
            train_freq=plan.rollout,
            gradient_steps=plan.epochs,
            target_update_interval=16 * plan.tables * plan.rollout,
            **common,
        )

    def follow_schedule(self, progress: float) -> None:
        self.model.exploration_rate = max(0.05, 1 - 5 * progress)
        self.model.exploration_schedule = ConstantSchedule(self.model.exploration_rate)

    def policy_layers(self) -> list[nn.Module]:
        return list(self.model.q_net.q_net)


LEARNERS: dict[str, type[Ppo | Dqn]] = {"ppo": Ppo, "a2c": A2c, "dqn": Dqn}
