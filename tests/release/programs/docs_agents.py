from cardgym.agents import load_agent
from cardgym.envs import Table, TableBatch

agent = load_agent("largest", "ClimbCards-v0", seed=0)

table = Table("ClimbCards-v0", hands=["3S KD", "3H RJ", "4C 5C"])
assert table.action_name(agent.act(table.observe(), table.mask())) == "KD"

batch = TableBatch("ClimbCards-v0", size=100, seed=0)
assert agent.act(batch.obs, batch.mask).shape == (100,)
assert agent.probabilities(batch.obs, batch.mask).shape == (100, 6)

from cardgym.agents import evaluate
from cardgym.envs import layout

FIELDS = layout("HighCard-v0")
FOLD, CALL, ALL_IN = range(3)


def tens_or_better(obs, mask):
    if obs[FIELDS["card"]].sum() <= 32:  # a thermometer: 2D sums to 1, and 9S to 32
        return FOLD
    return CALL if mask[CALL] else ALL_IN


print(evaluate(tens_or_better, "HighCard-v0", opponents="caller", deals=100).payoff_ci95)

import numpy as np


class MostlyLow:
    """Plays any legal action, each half as often as the one before it."""

    def __init__(self):
        self.seed(None)

    def seed(self, seed):
        self.random = np.random.default_rng(seed)

    def probabilities(self, obs, mask):
        weights = mask * 0.5 ** np.arange(mask.shape[1])
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, obs, mask):
        return self.random.multinomial(1, self.probabilities(obs, mask)).argmax(axis=1)


assert evaluate(MostlyLow, "ClimbCards-v0", deals=100) == evaluate(MostlyLow, "ClimbCards-v0", deals=100)

from cardgym.agents import Agent


class Uniform(Agent):
    def distribution(self, obs, mask):
        return mask / mask.sum(axis=1, keepdims=True)


assert load_agent(Uniform, "Niuniu-v0").probabilities(np.zeros(83), np.ones(10)).tolist() == [0.1] * 10
