import copy
import json

import pytest
import torch
from torch import nn

from cardgym.agents import Run, train
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.muon import muon_and_adam, set_rates
from cardgym.agents.training.selfplay.centring import centred, with_input_means
from cardgym.agents.training.selfplay.trainer import SelfPlay

pytestmark = pytest.mark.usefixtures("quick_reports")
SMALL = {"tables": 16, "rollout": 4, "width": 32, "threads": 1, "centre_inputs": True}


def test_a_layer_learns_what_its_twin_learns_from_centred_inputs():
    torch.manual_seed(0)
    inputs, targets = (torch.rand(200, 12) < 0.7).float(), torch.randn(200, 6)
    mean = inputs.mean(0)
    layer = nn.Linear(12, 6)
    twin = copy.deepcopy(layer)
    twin.bias.data += twin.weight.data @ mean
    before = layer(inputs).detach()

    def fit(model, rows, centred_layers):
        optimisers = muon_and_adam([model.weight, model.bias], [model.weight])
        set_rates(optimisers, (0.02, 0.01), 1)
        for _ in range(10):
            model.zero_grad()
            (model(rows).relu() - targets).square().mean().backward()
            with centred(centred_layers):
                for optimiser in optimisers:
                    optimiser.step()
        return model(rows).detach()

    outputs = fit(layer, inputs, with_input_means({layer: layer.bias}, lambda: layer(inputs)))
    torch.testing.assert_close(outputs, fit(twin, inputs - mean, []), atol=1e-4, rtol=0)
    assert (outputs - before).abs().mean() > 0.02


def test_the_mean_is_over_every_row_of_every_call():
    used, unused = nn.Linear(2, 1), nn.Linear(3, 1)

    def forward():
        used(torch.tensor([[[1.0, 0]], [[2, 0]], [[3, 0]]]))
        used(input=torch.tensor([6.0, 4]))

    layers = with_input_means({used: used.bias, unused: unused.bias}, forward)
    assert [layer.mean.tolist() for layer in layers] == [[3, 1], [0, 0, 0]]
    assert not used._forward_pre_hooks


def test_self_play_centres_the_policy_and_the_critic(monkeypatch):
    trainer = SelfPlay(settings_from(SMALL | {"env": "ClimbCards-v0", "algo": "selfplay"}), 0)
    minibatches = trainer.play(trainer.shards[0])
    monkeypatch.setattr(trainer, "play", lambda tables: minibatches)
    trainer.update(0)
    means = {layer.weight: layer.mean for layer in trainer.centred_layers}
    assert means.keys() == {*trainer.policy.hidden_matrices(), *trainer.critic.hidden_matrices()}
    torch.testing.assert_close(means[trainer.policy.first.weight], minibatches[0].turns.inputs.float().mean(0))
    torch.testing.assert_close(means[trainer.critic.secret.weight], minibatches[0].privileged_obs.float().mean(0))
    assert trainer.policy.is_as_built()


def test_a_guandan_run_that_is_older_than_the_setting_goes_on_without_it(tmp_path):
    run = train("GuandanPlay-v0", tables=16, rollout=2, width=32, threads=1, steps=32, out=tmp_path / "old")
    stored = json.loads((run.folder / "settings.json").read_text())
    assert stored["settings"].pop("centre_inputs") is True
    (run.folder / "settings.json").write_text(json.dumps(stored))
    seen = []
    Run(run.folder).resume(steps=64, callback=lambda live: seen.append(live.settings.centre_inputs))
    assert seen == [False]


def with_frozen_parts(inputs, width):
    layers = [nn.Linear(inputs, width), nn.Linear(width, width), nn.Linear(width, width, bias=False)]
    layers[0].bias.requires_grad_(False).fill_(0.5)
    layers[1].weight.requires_grad_(False).fill_(0.01)
    return nn.Sequential(*layers, nn.utils.parametrizations.weight_norm(nn.Linear(width, width)))


def test_frozen_parts_of_a_users_network_stay_as_they_are():
    weights = train("ClimbCards-v0", "selfplay", network=with_frozen_parts, steps=256, **SMALL).agent.weights
    assert (weights["body.0.bias"] == 0.5).all() and weights["body.1.weight"] == pytest.approx(0.01)
