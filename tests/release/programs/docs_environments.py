import gymnasium as gym

import cardgym  # registers the ids

env = gym.make("ClimbCards-v0", opponents="largest", hand_size=7)
obs, info = env.reset(seed=0)
terminated = False
while not terminated:
    obs, reward, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
assert reward == info["payoffs"][info["seat"]]

envs = gym.make_vec("HighCard-v0", num_envs=256, opponents="caller")
obs, info = envs.reset(seed=0)
for _ in range(10):
    actions = info["action_mask"].argmax(axis=1)
    obs, rewards, terminated, truncated, info = envs.step(actions)

from sb3_contrib import MaskablePPO

from cardgym.agents.sb3 import make_vec_env

vec_env = make_vec_env("ClimbCards-v0", n_envs=64, seed=0, opponents="random")
model = MaskablePPO("MlpPolicy", vec_env, n_steps=16, batch_size=512, n_epochs=2).learn(1024)

from cardgym.envs import aec_env

env = aec_env("NiuniuBanker-v0", players=4)
env.reset(seed=0)
for agent in env.agent_iter():
    seen, reward, terminated, truncated, info = env.last()
    env.step(None if terminated else env.action_space(agent).sample(seen["action_mask"]))

from cardgym.envs import Table

table = Table("HighCard-v0", seed=0, hands=["9S", "9H", "2C"], chips=100)
table.play("bet 20")
assert table.legal_moves() == ["fold", "call", "all-in", "bet 50", "compare +1", "compare +2"]
print(table.describe(table.to_act))

branch = table.clone()
branch.step(branch.legal_actions()[0])
assert (table.to_act, branch.to_act) == (1, 2)
assert Table.from_record(branch.record()).log() == [(0, "bet 20"), (1, "fold")]

import numpy as np

from cardgym.agents import load_agent
from cardgym.envs import TableBatch

batch = TableBatch("DouDizhuPlay-v0", size=64, seed=0, dtype=np.int8)
agent = load_agent("random", "DouDizhuPlay-v0", seed=0)
totals = np.zeros(3)
for _ in range(200):
    payoffs, done = batch.step(agent.act(batch.obs, batch.mask))
    totals += payoffs.sum(axis=0)
assert totals.sum() == 0
