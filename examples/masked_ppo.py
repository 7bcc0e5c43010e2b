"""Masked PPO in one file, in the manner of CleanRL, on `gym.make_vec`. Copy it, and change any line."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from cardgym.agents import evaluate  # importing any part of cardgym registers its ids

TABLES, ROLLOUT, MINIBATCH, EPOCHS = 256, 8, 512, 2
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY, VALUE_WEIGHT = 2e-3, 0.9, 0.2, 0.01, 0.5


class ActorCritic(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, obs: Tensor, mask: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.trunk(obs)
        return Categorical(logits=self.actor(hidden).masked_fill(mask == 0, -1e8)), self.critic(hidden)[:, 0]

    @torch.no_grad()
    def act(self, obs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """With this method it is an agent, for `evaluate` and the rest."""
        return np.asarray(self(torch.tensor(obs), torch.tensor(mask))[0].logits.argmax(dim=1).numpy())


def advantages_of(rewards: Tensor, values: Tensor, done: Tensor) -> Tensor:
    """Generalised advantages, with no discount. `values` has one step more than the others."""
    advantages, running = torch.zeros_like(rewards), torch.zeros(TABLES)
    for t in reversed(range(ROLLOUT)):
        running = rewards[t] + ~done[t] * (values[t + 1] + GAE_LAMBDA * running) - values[t]
        advantages[t] = running
    return advantages


def learn(network: ActorCritic, optimiser: torch.optim.Optimizer, rollout: list[Tensor]) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(TABLES * ROLLOUT).split(MINIBATCH):
            obs, mask, actions, old_log_prob, advantages, returns = (part.flatten(0, 1)[rows] for part in rollout)
            policy, values = network(obs, mask)
            ratio = (policy.log_prob(actions) - old_log_prob).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(advantages * ratio, advantages * ratio.clamp(1 - CLIP, 1 + CLIP))
            loss = -gain - ENTROPY * policy.entropy() + VALUE_WEIGHT * (values - returns).square()
            optimiser.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="ClimbCards-v0")
    parser.add_argument("--steps", type=int, default=300_000)
    args = parser.parse_args()
    torch.manual_seed(0)

    # By default the step after an episode's end only resets. With `same_step`, every step is a decision.
    envs = gym.make_vec(args.env, TABLES, opponents="random", autoreset_mode="same_step", illegal_action="raise")
    next_obs, info = envs.reset(seed=1)
    network = ActorCritic(next_obs.shape[1], info["action_mask"].shape[1])
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5)

    updates = max(1, args.steps // (TABLES * ROLLOUT))
    for update in range(updates):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        steps = []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                obs, mask = torch.tensor(next_obs), torch.tensor(info["action_mask"])
                policy, value = network(obs, mask)
                action = policy.sample()
                next_obs, reward, terminated, _, info = envs.step(action.numpy())
                outcome = torch.tensor(reward, dtype=torch.float32), torch.tensor(terminated)
                steps.append((obs, mask, action, policy.log_prob(action), value, *outcome))
            _, last_value = network(torch.tensor(next_obs), torch.tensor(info["action_mask"]))
        *turns, values, rewards, done = (torch.stack(column) for column in zip(*steps, strict=True))
        advantages = advantages_of(rewards, torch.cat([values, last_value[None]]), done)
        learn(network, optimiser, [*turns, advantages, advantages + values])

    print(f"win rate against random: {evaluate(network, args.env, opponents='random', deals=2000).win_rate:.3f}")


if __name__ == "__main__":
    main()
