"""`register_algorithm`, and what holds for every algorithm."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
import torch
from annotated_types import Gt
from torch.optim import lr_scheduler as lr

from cardgym.agents import (
    AgentSpec,
    Run,
    Settings,
    Trainer,
    evaluate,
    load_agent,
    make_policy,
    register_algorithm,
    train,
)
from cardgym.agents.training.algorithms import ALGORITHMS
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.selfplay.settings import SelfPlaySettings
from cardgym.agents.training.selfplay.trainer import SelfPlay
from cardgym.agents.training.setting_types import setting_types
from cardgym.agents.training.trainer import TrainingError
from cardgym.envs import InputError, TableBatch

C = "ClimbCards-v0"
EXAMPLE = Path(__file__).parents[3] / "examples" / "own_algorithm.py"


@pytest.fixture(autouse=True)
def only_ours():
    ours = dict(ALGORITHMS)
    yield
    ALGORITHMS.clear()
    ALGORITHMS.update(ours)
    sys.modules.pop("own_algorithm", None)


@dataclass(frozen=True)
class CountingSettings(Settings):
    stride: Annotated[int, Gt(0)] = 10
    """Steps in each update."""
    epochs: float = 0.5
    mode: Literal["up", "down"] = "up"
    sizes: tuple[int, ...] = (1, 2)
    rival: AgentSpec | None = None
    init: AgentSpec | None = None
    betas: tuple[float, float] = (0.9, 0.99)
    marks: list[int] = field(default_factory=list)
    centred: bool = True


class Counting(Trainer):
    """It has no torch: its state is a number."""

    settings: CountingSettings
    updates = 0

    def update(self, progress):
        self.updates += 1
        return self.settings.stride, {"updates": self.updates}

    def agent(self):
        return load_agent("pretrained", C)

    def state(self):
        return {"updates": np.array([self.updates])}

    def restore(self, saved):
        self.updates = int(saved["updates"][0])


def test_an_algorithm_gets_flags_a_budget_a_curve_snapshots_and_resuming(cli):
    register_algorithm("counting", Counting)
    flags = ["--env", C, "--algo", "Counting", "--stride", 5, "--epochs", 0.25, "--mode", "DOWN", "--sizes", 3, 4]
    assert "Steps in each update. (default: 10)" in " ".join(
        cli("train", *flags, "--help").stdout.replace("│", "").split()
    )
    assert cli("train", *flags, "--steps", 20, "--snapshots", 2, "--out", "run").returncode == 0
    assert cli("train", "--resume", "run", "--steps", 40, "--epochs", 0.25).returncode == 0
    run = Run("run")
    assert (run.settings.epochs, run.settings.mode, run.settings.sizes) == (0.25, "down", (3, 4))
    assert [row.get("updates") for row in run.metrics] == [None, 4, 8] and len(run.snapshots) == 2
    del ALGORITHMS["counting"]
    assert run.progress == 1 and evaluate(run, C, deals=20).deals == 20
    assert "--import MODULE" in cli("train", "--resume", "run").stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stride": 0}, "stride should be greater than 0, not 0"),
        ({"stride": True}, "stride should be a valid integer"),
        ({"sizes": [1, "2"]}, "sizes must be a whole number"),
        ({"mode": "sideways"}, "unknown mode"),
        ({"rival": 3}, "rival must name an agent"),
        ({"width": 8}, "width does not apply to counting"),
    ],
)
def test_its_settings_are_checked_by_their_types(settings, message):
    register_algorithm("counting", Counting)
    with pytest.raises(InputError, match=message):
        train(C, "counting", **settings)


@pytest.mark.parametrize("name", ["rival", "init"])
def test_its_stored_agent_specs_import_nothing(name):
    register_algorithm("counting", Counting)
    with pytest.raises(InputError, match=rf"Pass these again.*{name} \(some_module:bot\)"):
        train(C, "counting", steps=np.int64(10), **{name: "some_module:bot"}).resume(steps=20)


def test_a_pair_a_list_and_a_switch_have_flags(cli):
    register_algorithm("counting", Counting)
    flags = ["--betas", 0.5, 0.25, "--marks", 1, 2, 3, "--centred", "False"]
    assert cli("train", "--env", C, "--algo", "counting", "--steps", 10, "--out", "run", *flags).returncode == 0
    seen = []
    Run("run").resume(steps=20, betas=(0.5, 0.25), callback=lambda run: seen.append(run.settings))
    assert (seen[0].betas, seen[0].marks, seen[0].centred) == ((0.5, 0.25), [1, 2, 3], False)


@pytest.mark.parametrize("env_id", ["DouDizhuPlay-v0", "HighCard-v0"])
def test_a_subclass_has_its_parents_defaults_unless_it_declares_its_own(env_id):
    @dataclass(frozen=True)
    class WithFewTables(SelfPlaySettings):
        tables: int = 64
        steps: int | None = 1000

    child = type("Child", (SelfPlay,), {})
    register_algorithm("child", child)
    register_algorithm("grandchild", type("Grandchild", (child,), {}), WithFewTables)
    register_algorithm("alias", SelfPlay)
    parent = asdict(settings_from({"env": env_id, "algo": "selfplay"}))
    for algo, own in [("child", {}), ("alias", {}), ("grandchild", {"tables": 64, "steps": 1000})]:
        assert asdict(settings_from({"env": env_id, "algo": algo})) == parent | own | {"algo": algo}
    with pytest.raises(InputError, match="tables must be a whole number from 1"):
        settings_from({"env": env_id, "algo": "grandchild", "tables": 0})


def test_an_own_object_is_compared_by_its_constants():
    @dataclass(frozen=True)
    class WithSchedule(CountingSettings):
        schedule: Callable[[float], float] | None = None

    register_algorithm("counting", Counting, WithSchedule)
    run = train(C, "counting", steps=10, schedule=partial(pow, 2))
    with pytest.raises(InputError, match="schedule cannot change"):
        run.resume(steps=20, schedule=partial(pow, 3))
    assert run.resume(steps=20, schedule=partial(pow, 2)).steps == 20


def test_any_array_of_numbers_in_a_state_comes_back_as_it_was():
    grid = np.arange(24.0).reshape(4, 6)
    state = {"transposed": grid.T, "sliced": grid[::2, 1:4], "reversed": grid[::-1], "best": np.float64(-np.inf)}
    restored = {}
    methods = {"state": lambda _: state, "restore": lambda _, saved: restored.update(saved)}
    register_algorithm("mine", type("Mine", (Counting,), methods))
    train(C, "mine", steps=10).resume(steps=20)
    np.testing.assert_equal(restored, state)


def warm_up_then_decay(optimiser):
    return lr.SequentialLR(optimiser, [lr.LinearLR(optimiser, total_iters=2), lr.ExponentialLR(optimiser, 0.5)], [2])


@pytest.mark.parametrize(
    "make_scheduler",
    [
        partial(lr.StepLR, step_size=2),
        partial(lr.MultiStepLR, milestones=[1, 4]),
        partial(lr.LambdaLR, lr_lambda=lambda step: 1 / (1 + step)),
        partial(lr.OneCycleLR, max_lr=1, total_steps=8),
        partial(lr.ReduceLROnPlateau, patience=1),
        warm_up_then_decay,
    ],
)
def test_a_torch_scheduler_continues_as_in_an_unbroken_run(make_scheduler):
    rates = []

    class Scheduled(Trainer):
        def __init__(self, settings, steps_done):
            super().__init__(settings, steps_done)
            self.network = make_policy(settings.game, width=4)
            self.optimisers = [torch.optim.Adam(self.network.parameters(), 0.1)]
            self.scheduler = make_scheduler(self.optimisers[0])

        def update(self, progress):
            rates.append([self.optimisers[0].param_groups[0][name] for name in ("lr", "betas")])
            self.optimisers[0].step()
            self.scheduler.step(*[1.0] * isinstance(self.scheduler, lr.ReduceLROnPlateau))
            return 1, {}

        def agent(self):
            return self.network.agent()

    register_algorithm("mine", Scheduled)
    train(C, "mine", steps=7)
    run = train(C, "mine", steps=7, callback=lambda run: run.steps < 3)
    run.resume(callback=lambda run: False).resume()
    assert rates[7:] == rates[:7] and rates[3] != rates[0]


def test_a_policys_gradient_is_that_of_the_observations_as_they_were():
    """A batch writes each step's observations over the last."""
    batch = TableBatch(C, 8, seed=0)
    policy, actions = make_policy(batch.game, width=8), batch.mask.argmax(axis=1)
    torch.nn.init.normal_(policy.head.weight)
    given = [(batch.obs, batch.mask), (batch.obs.copy(), batch.mask.copy())]
    losses = [policy.log_probabilities(obs, mask)[range(8), actions].sum() for obs, mask in given]
    batch.step(actions)
    assert torch.equal(*(torch.autograd.grad(loss, policy.first.weight)[0] for loss in losses))


def test_a_figure_that_is_not_finite_is_named():
    register_algorithm("mine", type("Mine", (Counting,), {"update": lambda *_: (10, {"mean_return": np.nan})}))
    with pytest.raises(TrainingError, match="mean_return turned NaN"):
        train(C, "mine", steps=10)


def test_a_mistake_in_an_algorithm_is_named():
    class Undecorated(Settings):
        rate: float = 1

    @dataclass(frozen=True)
    class Taken(Settings):
        out: str = ""

    for arguments, message in [
        (("ppo", Counting), "cardgym's own"),
        (("mine", object), "subclass of cardgym.agents.Trainer"),
        (("mine", Trainer), "lacks agent and update"),
        (("mine", Counting, dict), "must extend cardgym.agents.Settings"),
        (("mine", Counting, Undecorated), "@dataclass"),
        (("mine", Counting, Taken), "cannot have a setting called out"),
    ]:
        with pytest.raises(InputError, match=message):
            register_algorithm(*arguments)
    for name, answer, message in [
        ("update", None, "must return its number of decisions"),
        ("update", (0, {}), "must return its number of decisions"),
        ("update", (10, {"payoff": 3}), "called payoff"),
        ("agent", load_agent("random", C), "can be stored"),
    ]:
        register_algorithm("mine", type("Mine", (Counting,), {name: lambda *_, answer=answer: answer}))
        with pytest.raises(InputError, match=message):
            train(C, "mine", steps=10)


@pytest.mark.slow
def test_the_example_trains_resumes_and_runs_over_seeds_from_the_command(cli, tmp_path):
    assert len(EXAMPLE.read_text("utf-8").splitlines()) < 100
    (tmp_path / EXAMPLE.name).write_text(EXAMPLE.read_text("utf-8"), "utf-8")
    command = ["train", "--import", "own_algorithm", "--json"]
    new = [*command, "--env", C, "--algo", "reinforce"]
    assert cli(*new, "--steps", 30_000, "--out", "first").returncode == 0
    resumed = json.loads(cli(*command, "--resume", "first", "--steps", 60_000).stdout)
    assert resumed["steps"] >= 60_000 and resumed["results"]["random"]["win_rate"] > 0.45  # an equal wins a third
    assert len(json.loads(cli(*new, "--steps", 1, "--seeds", 0, 1).stdout)["runs"]) == 2


BASE = {"tables": 16, "rollout": 4, "width": 32, "steps": 256, "threads": 1}
NEEDS = {
    "dqn": {"steps": 1152, "epochs": 1, "batch_size": 16},  # its target network is first renewed after 16 updates
    "dmc": {"steps": 1024, "pool": "random"},  # it learns only from episodes that have ended
    "equilibrium": {"steps": 4000},
    "imitate": {"teacher": "smallest"},
    "ppo": {"batch_size": 16},
    "selfplay": {"epochs": 2, "pool": "random"},
}
OTHER_VALUES = {
    "seed": 1, "steps": 320, "tables": 8, "rollout": 2, "network": "plain-mlp", "width": 40, "layers": 1,
    "learning_rate": 0.1, "pool": "largest", "gamma": 0.5, "reward_scale": 7, "entropy": 1, "final_entropy": 1,
    "gae_lambda": 0.1, "value_weight": 9, "optimiser": "muon", "batch_size": 8, "epochs": 3, "clip": 0.001,
    "buffer_size": 40, "pool_share": 0.6, "learn_share": 0.5, "muon_rate": 0.1, "magnet": 5, "barrier": 1,
    "teacher": "largest", "explore": 1, "reward": lambda rewards, *_: -rewards, "rules": {"forced_play": True},
    "epsilon": 1, "final_epsilon": 1, "others_explore": 0.9, "explore_kinds": ["pass"], "critic_width": 32,
    "centre_inputs": True,
}  # fmt: skip
TESTED_ELSEWHERE = {
    "env",
    "algo",
    "opponents",
    "partner",
    "minutes",
    "snapshots",
    "threads",
    "device",
    "init",
    "features",
    "policy",
    "records",
}


@pytest.mark.parametrize("algo", list(ALGORITHMS))
def test_every_setting_changes_the_result_or_is_refused(algo):
    def weights(**settings):
        run = train(C, algo, **BASE | {"network": "residual-mlp"} | NEEDS.get(algo, {}) | settings)
        return (run.folder / "agent.safetensors").read_bytes()

    usual, own = weights(), setting_types(ALGORITHMS[algo].settings).keys() - TESTED_ELSEWHERE
    assert [name for name in own if weights(**{name: OTHER_VALUES[name]}) == usual] == []
    for name in OTHER_VALUES.keys() - own:
        with pytest.raises(InputError, match=f"{name} does not apply"):
            weights(**{name: OTHER_VALUES[name]})


@pytest.mark.parametrize("algo", ["ppo", "a2c", "selfplay"])
def test_an_on_policy_run_logs_how_far_its_policy_moves_and_how_good_its_critic_is(algo):
    settings = BASE | {"steps": 1024} | ({"batch_size": 16} if algo == "ppo" else {})
    rates = ["learning_rate", *["muon_rate"] * (algo == "selfplay")]
    still, fast = (
        train(C, algo, callback=lambda run: run.steps < 128, **settings | dict.fromkeys(rates, rate)).metrics[-1]
        for rate in (1e-9, 0.03)
    )
    assert abs(still["approx_kl"]) < 1e-6 and still["clip_fraction"] == 0
    assert fast["approx_kl"] > 1e-3 and 0 < fast["clip_fraction"] <= 1 and fast["explained_variance"] < 1


def test_self_plays_explained_variance_is_the_plain_one(monkeypatch):
    trainer, parts = SelfPlay(settings_from(BASE | {"env": C, "algo": "selfplay"}), 0), []
    steps, decide, play = [], trainer.decide, trainer.play
    monkeypatch.setattr(trainer, "decide", lambda tables: steps.append(decide(tables)) or steps[-1])
    monkeypatch.setattr(trainer, "play", lambda tables: parts.extend(play(tables)) or parts)
    logged = trainer.update(0)[1]["explained_variance"]
    values = torch.cat([step.values.gather(1, step.seats[:, :1]) for step in steps[-5:-1]]).flatten()
    returns = torch.cat([part.targets[:, 0] for part in parts])
    assert logged == pytest.approx(float(1 - (returns - values).var() / returns.var()), abs=1e-4)


def test_what_init_or_the_id_would_override_is_refused():
    narrow = train(C, **BASE | {"width": 16, "steps": 64})
    with pytest.raises(InputError, match="optimiser needs a width of 32"):
        train(C, init=narrow, optimiser="muon", steps=64, tables=16)
    with pytest.raises(InputError, match="two games"):
        train(C, env="HighCard-v0", **BASE)
