import numpy as np
import pytest

from cardgym.agents import load_agent
from cardgym.agents.kinds.uniform import choose_uniformly
from cardgym.envs import InputError


@pytest.mark.parametrize("width", [1, 6, 63, 64, 65, 128, 327])
@pytest.mark.parametrize("density", [0.03, 0.9])
def test_a_batch_draws_what_its_rows_would_one_by_one(width, density):
    random, agent = np.random.default_rng(0), load_agent("random", "Niuniu-v0", seed=0)
    mask = (random.random((200, width)) < density).astype(np.int8)
    mask[np.arange(200), random.integers(width, size=200)] = 1
    expected = np.empty(200, np.int64)
    choose_uniformly(200, mask, int(agent._draws[0]), 1, expected)
    assert (agent.choose(mask, mask) == expected).all() and mask[np.arange(200), expected].all()
    for row in (0, 199):
        with pytest.raises(InputError, match="allows no action"):
            agent.choose(mask, mask * (np.arange(200) != row)[:, None])
