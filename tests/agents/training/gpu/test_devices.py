"""Threads and GPUs."""

import multiprocessing
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numba
import numpy as np
import pytest
import torch

from cardgym.agents import load_agent, train
from cardgym.agents.networks import action_scores, legal_actions, turns
from cardgym.agents.training.defaults import settings_from
from cardgym.agents.training.distributed import Distributed
from cardgym.agents.training.selfplay.minibatches import Minibatch
from cardgym.agents.training.selfplay.shards import has_bfloat16
from cardgym.agents.training.selfplay.trainer import SelfPlay
from cardgym.envs import ENV_IDS, InputError, TableBatch
from cardgym.envs.jit import cuda as gpu
from cardgym.envs.jit import cuda_memory, interpreter
from cardgym.envs.jit.bits import vector_lanes
from cardgym.envs.jit.compiler import RowKernel
from cardgym.envs.jit.stack import stack_integers

needs_extra = pytest.mark.skipif(find_spec("numba_cuda") is None, reason="needs the cuda extra")
BESIDE = Path(__file__).with_name("beside_the_cpu.py")


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_threads_change_nothing(env_id):
    one, three = (TableBatch(env_id, 1000, seed=1, threads=threads) for threads in (1, 3))
    agent = load_agent("random", env_id, seed=0)
    for _ in range(80):
        actions = agent.act(one.obs, one.mask)
        assert np.array_equal(one.step(actions)[0], three.step(actions)[0])
        assert np.array_equal(one.obs, three.obs) and np.array_equal(one.mask, three.mask)


def step_on_threads():
    batch = TableBatch("ClimbCards-v0", 1000, seed=1, threads=2)
    batch.step(batch.mask.argmax(axis=1))
    return batch.to_act.sum()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_work_after_a_fork():
    step_on_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(step_on_threads).get(60) == 1000


def test_a_batch_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match=r"2,000,000,000 tables of DouDizhu-v0 need .* GB"):
        TableBatch("DouDizhu-v0", 2_000_000_000)


def test_one_gpu_is_refused_for_several_processes(monkeypatch):
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    assert Distributed().own_device("cuda") == "cuda:1"
    with pytest.raises(InputError, match="all 2 processes on one GPU"):
        Distributed().own_device("cuda:0")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "1")  # one on each of two machines
    assert Distributed().own_device("cuda:3") == "cuda:3"


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), False), ((8, 0), True)])
def test_bfloat16_is_used_only_where_the_card_has_it(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert has_bfloat16(torch.device("cuda")) is expected


@pytest.mark.parametrize(
    ("env_id", "has_it", "expected"),
    [
        ("DouDizhuPlay-v0", True, torch.bfloat16),
        ("DouDizhuPlay-v0", False, torch.float32),
        ("HighCard-v0", True, torch.float32),
    ],
)
def test_a_cpu_multiplies_features_in_bfloat16_only_if_it_has_it(monkeypatch, env_id, has_it, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    given = {"env": env_id, "algo": "selfplay", "tables": 4, "rollout": 2, "width": 16, "threads": 1}
    trainer, seen = SelfPlay(settings_from(given), 0), set()
    trainer.policy.head.register_forward_hook(lambda module, inputs, output: seen.add(output.dtype))
    trainer.update(0)
    assert seen == {expected}
    assert all(each.dtype == torch.float32 and each.isfinite().all() for each in trainer.trained)


def test_the_magnet_runs_at_the_precision_of_the_policy(monkeypatch):
    trainer = SelfPlay(settings_from({"env": "HighCard-v0", "algo": "selfplay", "tables": 4}), 0)
    monkeypatch.setattr(trainer, "precision", lambda: torch.autocast("cpu", torch.bfloat16))
    step, seen = trainer.decide(trainer.shards[0]), []
    for network in (trainer.policy, trainer.magnet):
        network.head.register_forward_hook(lambda module, inputs, output: seen.append(output.dtype))
    trainer.losses(Minibatch.of(step, torch.zeros(4, 3)), 0)
    assert seen == [torch.bfloat16] * 2


@pytest.mark.parametrize("algo", ["ppo", "selfplay"])
def test_the_generators_of_gpus_that_a_run_does_not_use_are_not_seeded(monkeypatch, tmp_path, algo):
    seeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    assert train("ClimbCards-v0", algo, steps=8, tables=2, out=tmp_path).steps and not seeded


def test_what_a_gpu_needs_is_named(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for algo in ("selfplay", "ppo"):
        result = cli("train", "--env", "ClimbCards-v0", "--algo", algo, "--device", "cuda")
        assert result.returncode == 2 and "NVIDIA GPU" in result.stderr
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(cuda_memory, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[cuda\]"'):
        TableBatch("ClimbCards-v0", 4, device="cuda")
    monkeypatch.setattr(torch.version, "cuda", "12.8")
    with pytest.raises(InputError, match=r'pip install "\.\[cuda12\]"'):
        TableBatch("ClimbCards-v0", 4, device="cuda")


def described_by_action(encoder, batch):
    """Return a batch's `Turns`, and the features that a GPU's kernels write for them, here on the CPU."""
    obs = torch.from_numpy(batch.obs)
    seen = encoder.encode(obs, batch.mask)
    written = torch.full_like(seen.inputs, 99), torch.full_like(seen.per_action, 99)
    turns.describe_by_action(encoder.sizes.features.by_action, obs, seen.starts, seen.rows, seen.actions, *written)
    return seen, written


@pytest.mark.parametrize(
    ("env_id", "features"),
    [("DouDizhu-v0", "doudizhu-1"), ("GuandanPlay-v0", "guandan-1"), ("Guandan-v0", "guandan-2")],
)
def test_a_thread_for_each_action_writes_the_same_features(env_id, features):
    batch, agent = TableBatch(env_id, 32, seed=2, dtype=np.int8), load_agent("planner", env_id)
    encoder = turns.Encoder(batch.game, features, scales=True)
    for _ in range(300):
        seen, (inputs, per_action) = described_by_action(encoder, batch)
        assert torch.equal(inputs, seen.inputs) and torch.equal(per_action, seen.per_action)
        batch.step(agent.act(batch.obs, batch.mask))


@pytest.mark.parametrize("left_on_the_stack", [0, 0x5A5A_5A5A])
def test_guandans_features_need_neither_vectors_nor_a_cleared_stack(monkeypatch, left_on_the_stack):
    """On a GPU, `vector_lanes` is 1, which takes another path through the search for a hand's split."""
    batch = TableBatch("Guandan-v0", 6, seed=2, dtype=np.int8)
    encoder = turns.Encoder(batch.game, "guandan-2", scales=True)
    seen = encoder.encode(batch.obs, batch.mask)
    monkeypatch.setitem(interpreter.STAND_INS, vector_lanes, lambda: 1)
    monkeypatch.setitem(interpreter.STAND_INS, stack_integers, lambda size: [left_on_the_stack] * size)
    monkeypatch.setattr(interpreter, "_plain_copy", cache(interpreter._plain_copy.__wrapped__))
    inputs, notes = np.zeros_like(seen.inputs), np.zeros((batch.size, 4), np.int64)
    for table in range(batch.size):
        interpreter.interpreted(encoder.sizes.features.by_action.position.row)(table, batch.obs, inputs, notes)
    assert np.array_equal(inputs, seen.inputs)


@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_action_scores_and_their_gradients_are_those_of_plain_torch(monkeypatch, as_on_a_gpu):
    monkeypatch.setattr(action_scores, "runs_on_a_gpu", lambda tensor: as_on_a_gpu)
    draws = torch.Generator().manual_seed(0)
    starts, rows = torch.tensor([0, 1, 1, 4, 6]), torch.tensor([0, 2, 2, 2, 3, 3])
    weights, upstream = torch.randn(4, 37, generator=draws, requires_grad=True), torch.randn(6, generator=draws)
    per_action = torch.randint(-5, 6, (6, 37), generator=draws, dtype=torch.int8)
    ours = action_scores.ActionScores.apply(weights, starts, rows, per_action)
    plain = (weights[rows] * per_action).sum(1)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(scores, weights, upstream) for scores in (ours, plain)))


@needs_extra
@pytest.mark.parametrize("env_id", [env_id for env_id in ENV_IDS if not env_id.endswith("Play-v0")])  # the same kernels
def test_every_kernel_is_launched_as_a_cubin(env_id, monkeypatch, tmp_path):
    """With only the driver mocked, the real launch code, NVVM and the linker run without a GPU."""
    calls, call = {}, RowKernel.__call__

    def noted(kernel, rows, *arguments, **keywords):
        calls[kernel, numba.typeof(arguments)] = arguments
        call(kernel, rows, *arguments, **keywords)

    monkeypatch.setattr(RowKernel, "__call__", noted)
    # On a GPU, a batch binds no call in advance.
    monkeypatch.setattr(TableBatch, "bind", lambda batch, kernel, *arguments: partial(kernel, batch.size, *arguments))
    trainer = SelfPlay(settings_from({"env": env_id, "algo": "selfplay", "tables": 4, "rollout": 1, "threads": 1}), 0)
    trainer.acts_rounded = False  # as on a GPU
    monkeypatch.setattr(action_scores, "runs_on_a_gpu", lambda tensor: True)
    trainer.update(0)
    trainer.shards[0].batch.observe(0)
    if features := trainer.encoder.sizes.features:  # a GPU launches the kernels of `by_action` in place of `describe`
        described_by_action(trainer.encoder, trainer.shards[0].batch)
        calls = {launch: arguments for launch, arguments in calls.items() if launch[0] is not features.describe}
    assert {"deal", "step", "observe", "reveal"} <= {kernel.row.py_func.__name__ for kernel, _ in calls}

    cuda, runtime, launches = gpu.load_cuda(), MagicMock(), MagicMock()
    context = runtime.get_or_create_context.return_value
    context.device = device = SimpleNamespace(id=0, compute_capability=(9, 0))
    context.create_external_stream.return_value = 0
    monkeypatch.setattr("numba.cuda.cudadrv.devices._runtime", runtime)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    monkeypatch.setattr("numba.cuda.dispatcher.launch", launches)
    monkeypatch.setattr(cuda, "gpus", MagicMock())
    monkeypatch.setattr(gpu, "_specialised", {})  # the games share some kernels, which an earlier test has compiled
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "current_stream", MagicMock())
    memory = object.__new__(cuda_memory.CudaMemory)

    def on_the_gpu(argument):
        if not isinstance(argument, np.ndarray):
            return argument
        if argument.dtype.names:
            return memory.records(torch.zeros(len(argument), argument.itemsize, dtype=torch.int8), argument.dtype)
        return torch.from_numpy(argument.copy())

    for (kernel, _), arguments in calls.items():
        for _ in range(2):
            call(kernel, 4, *map(on_the_gpu, arguments), device="cuda:0")
    cubins = [made.args[0].code for made in context.create_module_image.call_args_list]
    assert [cubin[:4] for cubin in cubins] == [b"\x7fELF"] * len(calls) and launches.call_count == 2 * len(calls)
    assert context.create_external_stream.call_count == len(calls)  # the second launch was already configured

    gpu._specialised.clear()  # as in a new process
    monkeypatch.setattr("numba.cuda.dispatcher._Kernel.__init__", lambda *_, **__: pytest.fail("it compiled again"))
    for (kernel, _), arguments in calls.items():
        call(kernel, 4, *map(on_the_gpu, arguments), device="cuda:0")
    assert [made.args[0].code for made in context.create_module_image.call_args_list] == 2 * cubins


@needs_extra
def test_the_simulator_agrees_with_the_cpu(python):
    result = python(BESIDE, "run", env={"NUMBA_ENABLE_CUDASIM": "1"})
    assert "all the same" in result.stdout, result.stderr


@needs_extra
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(python):
    result = python(BESIDE, "run")
    assert "all the same" in result.stdout, result.stderr


def test_without_the_cuda_extra_a_network_on_a_gpu_gets_its_features_by_way_of_the_host(monkeypatch):
    class OnAGpu(torch.Tensor):
        is_cuda = True

        def cpu(self):
            return self.as_subclass(torch.Tensor).clone()

    monkeypatch.setattr(turns, "has_gpu_kernels", lambda: False)
    mask, counts = torch.tensor([[1, 0, 1], [0, 1, 0]], dtype=torch.int8), torch.zeros(3, dtype=torch.int64)
    turns.run(legal_actions.count_actions, 2, mask.as_subclass(OnAGpu), counts.as_subclass(OnAGpu))
    assert counts.tolist() == [0, 2, 1]


def test_a_process_takes_its_own_gpu_and_the_precision_that_all_have(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(torch.cuda, "set_device", (current := []).append)
    Distributed().bind_to(torch.device("cuda:1"))
    assert current == [torch.device("cuda:1")]
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    for other_lacks_it in (False, True):
        monkeypatch.setattr(
            torch.distributed, "all_reduce", lambda flags, _, other=other_lacks_it: flags.clamp_(min=int(other))
        )
        muon, _ = SelfPlay(settings_from({"env": "DouDizhuPlay-v0", "tables": 4, "width": 16}), 0).optimisers
        assert muon.dtype == (torch.float32 if other_lacks_it else torch.bfloat16)
