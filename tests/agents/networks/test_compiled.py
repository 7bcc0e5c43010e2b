"""The agent of cardgym's own network plays with kernels. Torch's `Policy` is the independent code."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch

from cardgym.agents import load_agent, train
from cardgym.agents.networks.layers import LINEAR, RELU, RESIDUAL_RELU, Layer, LayerStack, run_groups
from cardgym.agents.networks.policy import Policy, TorchAgent
from cardgym.agents.networks.shape import Shape
from cardgym.envs import InputError, TableBatch

DOU = "DouDizhuPlay-v0"


def random_agent(env_id, features, width, layers, network="residual-mlp"):
    torch.manual_seed(0)
    batch, random = TableBatch(env_id, 70, seed=0), load_agent("random", env_id, seed=0)
    for step in range(10):
        batch.step(random.act(batch.obs, batch.mask), where=np.arange(70) % 10 >= step)
    policy = Policy(batch.game, Shape(network, features, width, layers))
    for parameter in (policy.head.weight, policy.head.bias, policy.action_bias):
        torch.nn.init.normal_(parameter, std=0.1)
    return policy.agent(samples=False), batch


@pytest.mark.parametrize(
    "network",
    [
        (DOU, "doudizhu-1", 192, 2),
        (DOU, "doudizhu-1", 5, 1),
        (DOU, "doudizhu-1", 70, 3, "plain-mlp"),
        (DOU, None, 65, 3),
        ("HighCard-v0", None, 300, 1),
    ],
)
def test_the_kernels_compute_what_torch_does(network):
    agent, batch = random_agent(*network)
    expected = TorchAgent(agent.game, agent.weights, agent.details).preferences(batch.obs, batch.mask)
    assert not isinstance(agent, TorchAgent)
    np.testing.assert_allclose(agent.preferences(batch.obs, batch.mask), expected, atol=1e-5)
    actions = load_agent("random", network[0], seed=1).act(batch.obs, batch.mask)
    chances = agent.preference_for(batch.obs, batch.mask, actions)
    np.testing.assert_allclose(chances, expected[np.arange(70), actions], atol=1e-5)


@pytest.mark.parametrize("network", [(DOU, "doudizhu-1", 192, 2), (DOU, None, 65, 3), ("HighCard-v0", None, 5, 1)])
def test_rounded_layers_give_nearly_what_torch_does(network):
    agent, batch = random_agent(*network)
    expected = TorchAgent(agent.game, agent.weights, agent.details).preferences(batch.obs, batch.mask)
    rounded, actions = agent.for_playouts(), load_agent("random", network[0], seed=1).act(batch.obs, batch.mask)
    assert rounded.rounded and not agent.rounded
    chances = rounded.preference_for(batch.obs, batch.mask, actions)
    np.testing.assert_allclose(chances, expected[np.arange(70), actions], atol=5e-3)
    np.testing.assert_allclose(
        expected[np.arange(70), rounded.choose(batch.obs, batch.mask)], expected.max(1), atol=5e-3
    )
    rounded.samples, row = True, int(expected.max(axis=1).argmin())
    rounded.seed(0)
    drawn = rounded.choose(batch.obs[[row] * 4000], batch.mask[[row] * 4000])
    np.testing.assert_allclose(np.bincount(drawn, minlength=agent.game.actions) / 4000, expected[row], atol=0.03)


@pytest.mark.parametrize("interpreted", [False, True])
def test_a_rounded_layer_does_not_overflow_where_inputs_and_weights_line_up(monkeypatch, interpreted):
    if interpreted:
        monkeypatch.setattr(run_groups, "loop", run_groups.interpreted)
    weight = np.array([[1e4] * 70, [-1e-3] * 70, [0] * 70])
    layer = LayerStack([Layer(weight, np.array([0, 0, 7]), LINEAR)], rounded=True)
    found = layer(np.array([[3e5] * 70, [0] * 70], np.float32))
    np.testing.assert_allclose(found[:, :3], [[70 * 3e9, -70 * 300, 7], [0, 0, 7]], rtol=5e-3)


@pytest.mark.parametrize("width", [7, 192, 1024, 8192])
@pytest.mark.parametrize("zero_share", [0, 0.8])  # a widened layer has zero weights for its new inputs
def test_a_rounded_layer_is_within_its_stated_error_at_every_width(width, zero_share):
    random = np.random.default_rng(0)
    weight, inputs = random.normal(size=(70, width)), np.abs(random.normal(size=(40, width))).astype(np.float32)
    weight[:, : int(zero_share * width)] = 0
    exact = inputs @ weight.T
    errors = LayerStack([Layer(weight, np.zeros(70), LINEAR)], rounded=True)(inputs)[:, :70] - exact
    assert np.linalg.norm(errors) < 0.002 * np.linalg.norm(exact)


@pytest.mark.usefixtures("quick_reports")
def test_a_widened_network_picks_the_same_moves_with_rounded_layers(tmp_path):
    still = {"tables": 4, "rollout": 1, "steps": 1, "muon_rate": 1e-9, "learning_rate": 1e-9, "threads": 1}
    agent = train("DouDizhu-v0", init="pretrained", width=1024, out=tmp_path / "wide", **still).agent
    batch = TableBatch("DouDizhu-v0", 400, seed=0)
    for step in range(10):
        batch.step(agent.act(batch.obs, batch.mask), where=np.arange(400) % 10 >= step)
    assert (agent.for_playouts().act(batch.obs, batch.mask) != agent.act(batch.obs, batch.mask)).sum() <= 1


@pytest.mark.parametrize("env_id", ["Leduc-v0", DOU])  # the first samples, and the second has features
def test_compiled_replies_are_the_actions_of_choose_from_the_same_random_draws(monkeypatch, env_id):
    def observations():
        env, seen = gym.make(env_id, opponents="pretrained"), []
        for seed in (0, None, None, 1, 0, *[None] * 30):
            (obs, info), done = env.reset(seed=seed), False
            while not done:
                obs, reward, done, _, info = env.step(int(np.flatnonzero(info["action_mask"])[-1]))
                seen.append([*obs, reward])
        return seen

    agent_class = type(load_agent("pretrained", env_id))
    with monkeypatch.context() as patch:
        patch.setattr(agent_class, "choose", lambda *_: pytest.fail("a reply was not compiled"))
        compiled = observations()
    monkeypatch.setattr(agent_class, "compiled_policy", lambda _: None)
    assert compiled == observations()


def test_a_rows_logits_do_not_depend_on_its_batch():
    agent, batch = random_agent(DOU, "doudizhu-1", 128, 2)
    alone = [agent.logits(batch.obs[[row]], batch.mask[[row]])[0] for row in range(70)]
    np.testing.assert_array_equal(agent.logits(batch.obs, batch.mask), alone)
    assert agent.act(batch.obs[:0], batch.mask[:0]).shape == (0,)


@pytest.mark.parametrize("interpreted", [False, True])
def test_a_layer_by_hand(monkeypatch, interpreted):
    if interpreted:
        monkeypatch.setattr(run_groups, "loop", run_groups.interpreted)
    weight, bias = np.array([[1, 2, 3], [-4, 5, -6]]), np.array([10, 1])
    inputs = np.array([[1, 0, 2], [0, 0, 0], [0, -1, 0]], np.float32)
    assert LayerStack([Layer(weight, bias, LINEAR)])(inputs)[:, :2].tolist() == [[17, -15], [10, 1], [8, -4]]
    assert LayerStack([Layer(weight, bias, RELU)])(inputs)[:, :2].tolist() == [[17, 0], [10, 1], [8, 0]]
    block, total = (
        Layer(np.array([[0, 2], [1, 0]]), np.array([-1, -9]), RESIDUAL_RELU),
        Layer(np.ones((1, 2)), [0], LINEAR),
    )
    assert LayerStack([Layer(weight, bias, RELU), block, total])(inputs)[:, 0].tolist() == [17 + 8, 11 + 1 + 1, 8]


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("first.weight", (8, 281), "first.weight has the size"),
        ("blocks.0.bias", (9,), "blocks.0.bias has the size"),
        ("head.weight", (95, 8), "head.weight has the size"),
        ("action_bias", (3,), "action_bias has the size"),
        ("blocks.1.weight", (8, 8), "no place for: blocks.1.weight"),
        ("head.bias", None, "it lacks 'head.bias'"),
    ],
)
def test_weights_of_the_wrong_size_never_reach_a_kernel(tmp_path, name, size, cause):
    agent, _ = random_agent(DOU, "doudizhu-1", 8, 1)
    if size:
        agent.weights[name] = np.zeros(size, np.float32)
    else:
        del agent.weights[name]
    agent.save(tmp_path)
    with pytest.raises(InputError, match=f"damaged: .*{cause}"):
        load_agent(tmp_path, DOU)


@pytest.mark.slow
def test_every_pretrained_agent_plays_without_torch():
    script = (
        "import sys; from cardgym.agents import evaluate; from cardgym.envs import ENV_IDS\n"
        "for env_id in ENV_IDS: evaluate('pretrained', env_id, 'random', deals=20)\n"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
