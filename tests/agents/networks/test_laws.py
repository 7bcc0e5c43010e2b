"""What must hold for the network of every algorithm."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from registries import temporary_games
from torch import nn

from cardgym.agents import load_agent, make_policy
from cardgym.agents.networks.policy import Policy
from cardgym.agents.networks.shape import Shape
from cardgym.agents.sb3.masked_dqn import legal_values
from cardgym.agents.training.algorithms import algorithm_named
from cardgym.agents.training.common.starting import Start, start_of
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.isolated_rng import seed_generators
from cardgym.envs import ENV_IDS, InputError, TableBatch, register
from cardgym.envs.games.leduc import Leduc
from cardgym.envs.games.leduc.rules import KERNELS, observe
from cardgym.envs.kit import Field, Layout, kernel, option
from cardgym.envs.registry import load_game

ALGOS = ["ppo", "a2c", "dqn", "selfplay", "dmc", "equilibrium", "imitate"]


def new_trainer(env_id, algo, **settings):
    settings = {"tables": 16, "rollout": 4, "width": 16, "threads": 1} | settings
    settings |= {"teacher": "baseline"} if algo == "imitate" else {"opponents": "random"}
    settings |= {"buffer_size": 256} if algo == "dqn" else {}
    seed_generators(0, torch.device("cpu"))
    return algorithm_named(algo).load()(settings_from({"env": env_id, "algo": algo, **settings}), 0)


def some_turns(env_id):
    batch, random = TableBatch(env_id, 40, seed=0), load_agent("random", env_id, seed=0)
    for step in range(8):
        batch.step(random.act(batch.obs, batch.mask), where=np.arange(40) % 8 > step)
    return batch.obs, batch.mask


@torch.no_grad()
def probabilities_in_training(trainer, obs, mask):
    """From the torch modules that the algorithm itself calls."""
    if not hasattr(trainer, "model"):
        return trainer.network["policy"].log_probabilities(obs, mask).exp().numpy()
    policy, obs, mask = trainer.model.policy, torch.tensor(obs), torch.tensor(mask != 0)
    if hasattr(policy, "q_net"):
        return legal_values(policy.q_net, obs, mask).softmax(1).numpy()
    return policy.get_distribution(obs, mask.numpy()).distribution.probs.numpy()


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("algo", ALGOS)
def test_a_stored_agent_gives_the_probabilities_of_its_trained_network(tmp_path, algo, env_id):
    trainer, turns = new_trainer(env_id, algo), some_turns(env_id)
    for parameter in trainer.network.parameters():
        parameter.data.add_(torch.randn_like(parameter), alpha=0.1)
    trainer.agent().save(tmp_path)
    expected = probabilities_in_training(trainer, *turns)
    assert np.abs(expected - turns[1] / turns[1].sum(1, keepdims=True)).max() > 0.01
    np.testing.assert_allclose(load_agent(tmp_path, env_id).preferences(*turns), expected, atol=2e-5)


def test_dqn_learns_and_plays_from_features_that_depend_on_the_other_legal_actions(monkeypatch):
    trainer, turns = new_trainer("GuandanPlay-v0", "dqn", epochs=1, batch_size=64), some_turns("GuandanPlay-v0")
    actor, learned_from = trainer.model.q_net.actor, []
    with_random_head(actor)
    encode = actor.encoder.encode
    with monkeypatch.context() as patch:
        patch.setattr(actor.encoder, "encode", lambda obs, mask: learned_from.append(mask) or encode(obs, mask))
        trainer.update(0)
    assert learned_from[-1].shape[0] == 64 and learned_from[-1].sum() > 2 * 64  # not only the action that was taken
    live = load_agent(trainer.model, "GuandanPlay-v0")
    np.testing.assert_allclose(live.preferences(*turns), trainer.agent().preferences(*turns), atol=1e-4)


@kernel
def observe_with_stack(state, rules, seat, obs):
    observe(state, rules, seat, obs)
    obs[rules.at_stack] = 2.0**rules.exponent * (16 - state.paid[seat]) / 16


@dataclass(frozen=True)
class LeducWithStack(Leduc):
    """Its stack is counted in a unit that is a power of 2, so that scaling it back is exact."""

    id = "LeducWithStack-v0"
    kernels = replace(KERNELS, observe=observe_with_stack)
    exponent: int = option(0, "any")

    @property
    def layout(self):
        return Layout(*Leduc.layout.fields, Field("stack", 1, "chips", high=2.0**self.exponent, whole=False))

    def constants(self):
        return {"exponent": self.exponent}


@pytest.fixture
def with_stack():
    with temporary_games():
        register(LeducWithStack)
        yield


def stack_turns(exponent):
    batch = TableBatch(LeducWithStack.id, 30, seed=0, exponent=exponent)
    batch.step(1 + np.arange(30) % 2, where=np.arange(30) % 3 > 0)
    return batch.obs, batch.mask


@pytest.mark.parametrize("network", ["plain-mlp", "residual-mlp"])
@pytest.mark.parametrize("algo", ALGOS)
def test_the_unit_of_a_field_changes_nothing_that_is_learned(with_stack, tmp_path, algo, network):
    learned = []
    for exponent in (0, 10, -10):
        trainer = new_trainer(LeducWithStack.id, algo, network=network, rules={"exponent": exponent})
        for _ in range(3):
            trainer.update(0)
        trainer.agent().save(tmp_path / str(exponent))
        agent = load_agent(tmp_path / str(exponent), LeducWithStack.id, exponent=exponent)
        learned.append(agent.preferences(*stack_turns(exponent)))
        np.testing.assert_allclose(learned[-1], probabilities_in_training(trainer, *stack_turns(exponent)), atol=1e-5)
        successor = new_trainer(LeducWithStack.id, algo, network=network, rules={"exponent": exponent}, width=24)
        successor.start_from(start_of(agent))
        np.testing.assert_allclose(successor.agent().preferences(*stack_turns(exponent)), learned[-1], atol=1e-5)
    assert learned[0].std() > 1e-4
    np.testing.assert_allclose(learned[1:], [learned[0]] * 2, atol=1e-5)


@pytest.mark.parametrize("algo", ["ppo", "selfplay"])
def test_a_checkpoint_from_unscaled_inputs_resumes_on_unscaled_inputs(with_stack, algo):
    trainer = new_trainer(LeducWithStack.id, algo, rules={"exponent": 4})
    trainer.update(0)
    scaled = trainer.agent().weights
    trainer.restore({name: value for name, value in trainer.state().items() if not name.endswith("scale.factors")})
    first = "0.weight" if algo == "ppo" else "first.weight"
    np.testing.assert_allclose(trainer.agent().weights[first][:, -1], 16 * scaled[first][:, -1])


class WithTanh(Policy):
    def trunk(self, turns):
        return self.first(turns.inputs.float()).tanh()


def with_random_head(policy):
    nn.init.normal_(policy.head.weight, generator=torch.Generator().manual_seed(0))
    return policy


def test_a_subclass_of_policy_plays_and_stores_its_own_network(tmp_path):
    policy = with_random_head(WithTanh(load_game("Leduc-v0"), Shape("residual-mlp", None, 16, 1)))
    turns = some_turns("Leduc-v0")
    expected = policy.log_probabilities(*turns).exp().detach()
    policy.agent().save(tmp_path)
    for agent in (policy.agent(), load_agent(tmp_path, "Leduc-v0")):
        np.testing.assert_allclose(agent.preferences(*turns), expected, atol=1e-6)


@pytest.mark.parametrize("change", ["layer", "hook", "method"])
def test_a_built_in_network_that_was_changed_plays_as_it_is_and_is_not_stored_as_another(tmp_path, change):
    policy = with_random_head(make_policy(load_game("Leduc-v0"), network="plain-mlp"))
    if change == "layer":
        policy.body[1] = nn.Tanh()
    elif change == "hook":
        policy.body.register_forward_hook(lambda module, inputs, output: -output)
    else:
        policy.body[1].forward = torch.tanh
    turns, agent = some_turns("Leduc-v0"), policy.agent()
    np.testing.assert_allclose(agent.preferences(*turns), policy.log_probabilities(*turns).exp().detach(), atol=1e-6)
    with pytest.raises(InputError, match=r"cannot be stored.*register_policy"):
        agent.save(tmp_path)


@pytest.mark.parametrize(
    ("algo", "last"), [("selfplay", "critic.head.bias"), ("ppo", "mlp_extractor.value_net.2.bias")]
)
@pytest.mark.parametrize("has_more", [False, True])
def test_init_keeps_what_fits_of_a_critic(algo, last, has_more):
    earlier, later = (new_trainer("ClimbCards-v0", algo) for _ in range(2))
    networks = {name: value.numpy() + 1 for name, value in earlier.network.state_dict().items()}
    if has_more:
        networks[f"{last}_of_another_part"] = np.ones(3, np.float32)
    else:
        del networks[last]
    start = start_of(earlier.agent())
    later.start_from(Start(start.shape, start.policy, networks, start.training_deals))
    kept = last.replace("bias", "weight")
    np.testing.assert_array_equal(later.network.state_dict()[kept], networks[kept])
