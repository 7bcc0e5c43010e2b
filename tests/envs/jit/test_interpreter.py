"""Kernels as plain Python do what they do compiled."""

import random

import numpy as np
import pytest

from cardgym.envs import ENV_IDS, Table
from cardgym.envs.core.drivers import NEXT_DEAL
from cardgym.envs.core.scratch import ScratchState

PLAY = """
from cardgym.agents import evaluate
from cardgym.envs import ENV_IDS

ids = [env_id for env_id in ENV_IDS if env_id != "Guandan-v0"]  # a whole match would take minutes in plain Python
print([evaluate("baseline", env_id, "random", deals=2).payoff for env_id in ids])
"""


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_the_same_states_observations_and_payoffs(env_id):
    game, chooser = Table(env_id).game, random.Random(0)
    plain, compiled = ScratchState(game, 5, interpreted=True), ScratchState(game, 5)
    for step in range(100):
        if not plain.mask.any():
            plain.start(NEXT_DEAL)
            compiled.start(NEXT_DEAL)
        action = chooser.choice(plain.mask[0].nonzero()[0].tolist())
        plain.play(action)
        compiled.play(action)
        assert plain.save() == compiled.save() and np.array_equal(plain.mask, compiled.mask)
        assert np.array_equal(plain.paid, compiled.paid) and np.array_equal(plain.reveal(), compiled.reveal())
        assert np.allclose(plain.observe(step % game.players), compiled.observe(step % game.players))


@pytest.mark.slow
def test_with_compiling_switched_off_every_game_plays_the_same(python):
    plain, compiled = python("-c", PLAY, env={"NUMBA_DISABLE_JIT": "1"}), python("-c", PLAY)
    assert plain.stdout == compiled.stdout != "", plain.stderr
