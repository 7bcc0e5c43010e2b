import pickle
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from cardgym.agents import evaluate, load_agent, train
from cardgym.agents.games.doudizhu.plan import split
from cardgym.agents.networks.action_scores import ActionScores
from cardgym.agents.networks.turns import Turns
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.isolated_rng import isolated_rng
from cardgym.agents.training.muon import orthogonalised
from cardgym.agents.training.selfplay import shards
from cardgym.agents.training.selfplay.minibatches import Minibatch, advantages
from cardgym.agents.training.selfplay.trainer import RoundedActor, SelfPlay
from cardgym.envs import ENV_IDS, InputError, Table, TableBatch

SMALL = {"env": "DouDizhuPlay-v0", "algo": "selfplay", "tables": 256, "rollout": 8, "width": 32, "threads": 1}


def test_advantages_when_seats_interleave_and_another_seat_ends_the_hand():
    # Seat 0 acts, then seat 1, whose move ends the hand with a loss for itself; then a new hand begins.
    values = torch.tensor([[0.2, -0.2], [0.4, -0.4], [0.1, -0.1], [-0.3, 0.3]])[:, None]
    rewards = torch.tensor([[0.0, 0], [1, -1], [0, 0]])[:, None]
    done = torch.tensor([[False], [True], [False]])
    # For seat 0 the surprises are 0.4 - 0.2, 1 - 0.4 and -0.3 - 0.1. Half of the second reaches back to the first,
    # and none of the third crosses the end of the hand.
    expected = torch.tensor([[0.5, -0.5], [0.6, -0.6], [-0.4, 0.4]])[:, None]
    torch.testing.assert_close(advantages(values, rewards, done, gamma=1, gae_lambda=0.5), expected)


def test_exchanging_the_hidden_hands_changes_the_critic_but_not_the_policy():
    trainer = SelfPlay(settings_from(SMALL | {"tables": 2}), 0)
    trainer.update(0)
    outputs = []
    for hands in (["334578TJ", "5699QQ2", "KKKAB"], ["334578TJ", "KKKAB56", "99QQ2"]):
        trainer.shards[0].batch.deal(hands=hands)
        step = trainer.decide(trainer.shards[0])
        outputs.append(trainer.forward(step.turns, step.privileged_obs, step.roles)[:2])
    (policy, value), (other_policy, other_value) = outputs
    assert policy.std() > 0 and torch.equal(policy, other_policy)
    assert not torch.equal(value, other_value)


@pytest.mark.slow
def test_a_short_run_learns_and_can_start_the_other_dou_dizhu(tmp_path):
    run = train("DouDizhuPlay-v0", tables=256, rollout=8, width=32, threads=1, steps=60_000, out=tmp_path / "play")
    assert evaluate(run, "DouDizhuPlay-v0", "random", deals=500).win_rate_ci95[0] > 0.8

    start = {"init": run, "width": 48, "tables": 16, "steps": 1, "muon_rate": 1e-9, "learning_rate": 1e-9}
    whole_game = load_agent(train("DouDizhu-v0", out=tmp_path / "whole", **start), "DouDizhu-v0")
    batch = TableBatch("DouDizhuPlay-v0", 50, seed=0)
    expected = load_agent(run, "DouDizhuPlay-v0").preferences(batch.obs, batch.mask)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(whole_game)).preferences(batch.obs, batch.mask), expected, atol=1e-4
    )
    with pytest.raises(InputError, match="width must be 32 or more"):
        train("DouDizhu-v0", out=tmp_path / "narrower", **start | {"width": 16})
    with pytest.raises(InputError, match="made for DouDizhuPlay-v0, not for Niuniu-v0"):
        train("Niuniu-v0", "selfplay", out=tmp_path / "other", **start)


def test_a_block_that_init_adds_learns(tmp_path):
    run = train("DouDizhu-v0", init="pretrained", layers=5, tables=64, rollout=2, steps=128, out=tmp_path / "deep")
    assert np.abs(run.agent.weights["blocks.4.weight"]).max(axis=1).min() > 1e-4
    with pytest.raises(InputError, match="layers must be 5 or more"):
        train("DouDizhu-v0", init=run, layers=4)


def test_a_width_below_that_of_pretrained_is_refused():
    with pytest.raises(InputError, match="width must be 384 or more"):
        train("DouDizhuPlay-v0", rules={"scoring": "win"}, init="pretrained", width=192)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_game_trains_and_samples_only_where_there_is_bluffing(env_id):
    trainer = SelfPlay(settings_from(SMALL | {"env": env_id, "tables": 32}), 0)
    steps, figures = trainer.update(0)
    assert steps == 256 and np.isfinite(list(figures.values())).all()
    table = Table(env_id, seed=0)
    chances = trainer.agent().probabilities(table.observe(0), table.mask())
    assert (chances.max() < 1) == (env_id in ("HighCard-v0", "Leduc-v0", "NiuniuBanker-v0", "ZhaJinHua-v0"))


@pytest.mark.parametrize(
    ("weights", "logit", "push"),
    [
        ({"entropy": 0.1}, -30, 0),  # a dead action gets no help from the entropy
        ({"barrier": 0.01}, -30, 0.01),  # the barrier's slope is its weight, less ten times that times the chance
        ({"magnet": 0.3}, 0, 0),  # the policy is where its slow copy is
        ({"magnet": 0.3}, np.log(9), -0.3 * np.log(9) / 4),  # at a chance p of 1/2, KL's slope is p (1 - p) log 9
    ],
)
def test_what_moves_an_action_when_no_action_has_an_advantage(weights, logit, push):
    quiet = {"env": "Niuniu-v0", "tables": 8, "entropy": 0, "value_weight": 0}
    trainer = SelfPlay(settings_from(SMALL | quiet | weights), 0)
    trainer.policy.action_bias.data[0] = logit
    minibatch = Minibatch.of(trainer.decide(trainer.shards[0]), torch.zeros(8, 3))
    trainer.descend(lambda part: trainer.losses(part, trainer.settings.entropy), [minibatch])
    assert -trainer.policy.action_bias.grad[0].item() == pytest.approx(push, abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"threads": 2, "tables": 4097}, [2049, 2048]),
        ({"threads": 6, "tables": 4096}, [1366, 1365, 1365]),  # with two of torch's threads each
        ({"threads": 2, "tables": 2000}, [2000]),
        ({"threads": 2, "tables": 4096, "pool": ["random"]}, [4096]),
    ],
)
def test_the_tables_are_shared_out_among_the_threads(settings, sizes):
    assert shards.shard_sizes(settings_from(SMALL | settings)) == sizes


def test_threads_learn_what_one_would_from_the_same_shares(monkeypatch):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 16)
    settings = settings_from(SMALL | {"env": "ClimbCards-v0", "tables": 64, "threads": 2})
    threaded, in_turn = (SelfPlay(settings, 0) for _ in range(2))
    in_turn.network.load_state_dict(threaded.network.state_dict())
    assert not np.array_equal(*(share.batch.obs for share in threaded.shards))
    with isolated_rng(torch.device("cpu"), 1):
        with monkeypatch.context() as patch:
            patch.setattr(SelfPlay, "threads", lambda *_: nullcontext(map))
            in_turn_figures = in_turn.update(0)
        assert threaded.update(0) == in_turn_figures
    np.testing.assert_equal(threaded.state(), in_turn.state())


def test_a_minibatch_in_shares_has_the_mean_of_their_gradients(monkeypatch):
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *_: None)
    trainer = SelfPlay(settings_from(SMALL | {"env": "ClimbCards-v0", "tables": 16}), 0)
    parts = trainer.play(trainer.shards[0])[:2]
    expected = torch.autograd.grad(sum(trainer.losses(part, 0.1)[0] for part in parts) / 2, trainer.trained)
    trainer.descend(lambda part: trainer.losses(part, 0.1), parts)
    torch.testing.assert_close([parameter.grad for parameter in trainer.trained], list(expected))


def test_a_match_that_pays_only_at_its_end_is_learned_hand_by_hand():
    [tables], hands = SelfPlay(settings_from(SMALL | {"env": "Guandan-v0", "tables": 1}), 0).shards, 0
    table = Table.from_batch(tables.batch, 0)
    while hands < 3:
        rewards, done = tables.step(torch.tensor([action := table.legal_actions()[-1]]))
        table.step(action)
        while len(table.legal_actions()) == 1:
            table.step(table.legal_actions()[0])
        ended, hands = table.hands_finished > hands, table.hands_finished
        scores = table.last_hand().hand_scores if ended else np.zeros(4)
        assert done.item() == ended and rewards[0].sign().tolist() == np.sign(scores).tolist()
        assert (abs(scores[0]) == 3) == (abs(rewards[0, 0].item()) == pytest.approx(3))


def test_a_game_of_nothing_but_forced_turns_trains():
    settings = settings_from(SMALL | {"env": "ClimbCards-v0", "rules": {"hand_size": 1}, "tables": 4})
    assert SelfPlay(settings, 0).update(0)[1]["entropy"] == 0


def test_listed_actions_are_scored_and_sampled_as_dense_ones_would_be():
    starts, rows = torch.tensor([0, 2, 3, 6]), torch.tensor([0, 0, 1, 2, 2, 2])
    generator = torch.Generator().manual_seed(0)
    features = torch.randint(-2, 3, (6, 8), dtype=torch.int8, generator=generator)
    weights = torch.randn(3, 8, generator=generator).div(4).requires_grad_()
    turns = Turns(torch.zeros(3, 1), starts, rows, torch.arange(6), features, 6)
    ours = turns.log_softmax(ActionScores.apply(weights, starts, rows, features))
    plain = torch.cat([part.log_softmax(0) for part in (weights[rows] * features).sum(1).split([2, 1, 3])])
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(result[[1, 4]].sum(), weights) for result in (ours, plain)))
    drawn = torch.cat([turns.sample(ours.detach(), generator)[0] for _ in range(3000)])
    torch.testing.assert_close(drawn.bincount() / 3000, plain.exp(), atol=0.03, rtol=0)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_evens_out_the_singular_values(shape):
    values = torch.linalg.svdvals(orthogonalised(torch.randn(shape, generator=torch.Generator().manual_seed(0))))
    assert values.min() > 0.6 and values.max() < 1.3


@pytest.mark.parametrize(
    ("hand", "moves"),
    [("3", 1), ("35", 2), ("BR", 1), ("3334", 1), ("34567", 1), ("334455", 1), ("33344457", 1), ("3456789TJQKA2", 2),
     ("3456756789", 2), ("3333BR5", 3), ("345679TJQK22", 3)],
)  # fmt: skip
def test_moves_to_go(hand, moves):
    cards = sum(
        1 << 16 * copy + rank for rank, name in enumerate("3456789TJQKA2BR") for copy in range(hand.count(name))
    )
    assert split(cards)[0] == moves


@pytest.mark.parametrize("env_id", ["DouDizhuPlay-v0", "HighCard-v0"])
def test_the_rounded_actor_agrees_with_the_networks_that_learn(env_id):
    trainer = SelfPlay(settings_from(SMALL | {"env": env_id, "tables": 1100, "rollout": 2}), 0)
    trainer.in_bfloat16 = False
    trainer.update(0)
    trainer.actor = RoundedActor(trainer.policy, trainer.critic)
    step = trainer.decide(trainer.shards[0])
    with torch.no_grad():
        logits, values, _ = trainer.forward(step.turns, step.privileged_obs, step.roles)
    log_probabilities = step.turns.log_softmax(logits)
    assert (step.turns.rows[step.chosen] == torch.arange(1100)).all() and log_probabilities.std() > 0
    torch.testing.assert_close(step.log_probabilities, log_probabilities[step.chosen], atol=5e-3, rtol=0)
    torch.testing.assert_close(step.values.gather(1, step.seats), values, atol=5e-3, rtol=0)


def test_init_keeps_a_wide_critic_and_refuses_a_narrower_one(tmp_path):
    tiny = {"env_id": "ClimbCards-v0", "algo": "selfplay", "tables": 16, "rollout": 2, "steps": 32, "threads": 1}
    first = train(**tiny, critic_width=96, out=tmp_path / "first")
    train(**tiny, init=first, learning_rate=1e-9, muon_rate=1e-9, out=tmp_path / "second")
    before, after = (
        load_file(tmp_path / name / "checkpoint.safetensors")["network/critic.block.weight"]
        for name in ("first", "second")
    )
    assert before.shape == (96, 96)
    np.testing.assert_allclose(after, before, atol=1e-6)
    with pytest.raises(InputError, match="critic_width must be 96 or more"):
        train(**tiny, init=first, critic_width=64, out=tmp_path / "third")
