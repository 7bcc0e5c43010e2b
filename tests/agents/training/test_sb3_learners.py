import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger

from cardgym.agents import evaluate, load_agent
from cardgym.agents.training.loop import train
from cardgym.agents.training.sb3_learners import LEARNERS, A2c, Dqn
from cardgym.agents.training.settings import Plan
from cardgym.envs import ENV_IDS, TableBatch

SMALL = {"env": "ClimbCards-v0", "tables": 128, "rollout": 4, "width": 32, "threads": 1}


@pytest.mark.parametrize(("algo", "library"), [("ppo", MaskablePPO), ("a2c", MaskablePPO), ("dqn", DQN)])
def test_a_short_run_beats_random_and_its_model_zip_is_the_same_agent(tmp_path, algo, library):
    run = train(SMALL | {"algo": algo, "steps": 40_000, "opponents": "random"}, tmp_path / "run").folder
    assert evaluate(run, "ClimbCards-v0", "random", deals=2000).win_rate_ci95[0] > 0.45  # an even share is a third
    batch = TableBatch("ClimbCards-v0", 200, seed=1)
    batch.step(batch.mask.argmax(axis=1))
    ours, theirs = (load_agent(spec, "ClimbCards-v0") for spec in (run, library.load(run / "model.zip")))
    assert ours.act(batch.obs, batch.mask).tolist() == theirs.act(batch.obs, batch.mask).tolist()


def test_ppo_learns_to_play_dou_dizhu_and_not_to_lean_on_its_partner(tmp_path):
    train({"env": "DouDizhuPlay-v0", "algo": "ppo", "steps": 120_000}, tmp_path / "run")
    assert evaluate(tmp_path / "run", "DouDizhuPlay-v0", "random", deals=500).win_rate_ci95[0] > 0.6


@pytest.mark.parametrize("algo", LEARNERS)
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_learner_takes_only_legal_actions_in_every_game(env_id, algo):
    """The trainer's tables raise on an illegal action."""
    learner = LEARNERS[algo](Plan(SMALL | {"env": env_id, "algo": algo, "tables": 16, "rollout": 16}), 0)
    for progress in (0, 0.9):
        steps, figures = learner.update(progress)
        assert steps == 256 and np.isfinite(figures["loss"])


def test_dqn_targets_ignore_illegal_actions():
    model = Dqn(Plan(SMALL | {"algo": "dqn", "gamma": 0.5}), 0).model
    model.q_net_target = lambda obs: torch.tensor([[9.0, 2, 4], [9, 2, 4]])
    legal = torch.tensor([[False, True, True]] * 2)
    assert model.targets(torch.tensor([1.0, 1]), torch.tensor([0.0, 1]), None, legal).tolist() == [3, 1]


def test_dqn_keeps_the_mask_of_the_next_turn():
    learner = Dqn(Plan(SMALL | {"algo": "dqn"}), 0)
    learner.update(0)
    buffer, top_rank = learner.model.replay_buffer, learner.plan.game.layout["top_rank"]
    goes_on = buffer.dones[:4] == 0
    following = buffer.next_observations[:4, :, top_rank].any(axis=2)
    assert np.array_equal(learner.model.next_masks[:4, :, -1][goes_on], following[goes_on])  # only then may it pass


def test_a2c_makes_the_update_of_sb3s_own_where_every_action_is_legal():
    learner = A2c(Plan(SMALL | {"env": "Niuniu-v0", "algo": "a2c"}), 0)
    ours, plan = learner.model, learner.plan
    network = {"net_arch": [32, 32], "activation_fn": torch.nn.ReLU}
    theirs = A2C("MlpPolicy", ours.env, plan.learning_rate, 4, ent_coef=plan.entropy, policy_kwargs=network)
    theirs.policy.load_state_dict(ours.policy.state_dict())
    learner.update(0)
    theirs.rollout_buffer.__dict__.update(ours.rollout_buffer.__dict__)
    assert type(theirs.rollout_buffer) is RolloutBuffer
    theirs.set_logger(Logger(None, []))
    theirs.train()
    torch.testing.assert_close(ours.policy.state_dict(), theirs.policy.state_dict(), atol=1e-4, rtol=0)
