"""Checks of `device="cuda"` against the CPU. A script, since Numba's simulator is chosen before Numba is imported."""

import sys
from pathlib import Path

import numba
import numpy as np
import pytest
import torch

from cardgym.agents import Run, load_agent, train
from cardgym.envs import ENV_IDS, IllegalMove, InputError, TableBatch


def wait_without_polling():
    """The simulator polls its threads for barriers, which starves the one that compiles. No kernel has a barrier."""
    from numba.cuda.simulator.kernel import BlockThread

    def is_alive(thread):
        thread.join()
        return False

    BlockThread.is_alive = is_alive


def same(tensor, array):
    np.testing.assert_array_equal(tensor.cpu().numpy(), array)


def tables(env_id):
    rules = {"rounds": 3} if env_id == "HighCard-v0" else {}
    dtype = np.int8 if "DouDizhu" in env_id or "Guandan" in env_id else np.float32
    cpu, gpu = (TableBatch(env_id, 11, 3, dtype=dtype, device=device, **rules) for device in ("cpu", "cuda"))
    agent, ended, address = load_agent("random", env_id, seed=0, **rules), 0, gpu.obs.data_ptr()
    with pytest.raises(IllegalMove):
        gpu.step(torch.full((11,), -1))
    with pytest.raises(InputError, match="integers"):
        gpu.step(torch.zeros(11))
    for _ in range(200):
        for name in ("obs", "mask", "to_act"):
            same(getattr(gpu, name), getattr(cpu, name))
        actions = agent.act(cpu.obs, cpu.mask)
        payoffs, done = cpu.step(actions)
        for ours, theirs in zip(gpu.step(torch.tensor(actions, device=gpu.obs.device)), (payoffs, done), strict=True):
            same(ours, theirs)
        if (ended := ended + done.sum()) >= 15:
            break
    for batch in (cpu, gpu):
        batch.deal(where=np.arange(11) % 2 == 0, numbers=np.arange(11) * 7)
    same(gpu.observe(1), cpu.observe(1))
    same(gpu.reveal(), cpu.reveal())
    assert gpu.obs.data_ptr() == address


def training(folder):
    settings = {"tables": 8, "rollout": 2, "width": 16, "layers": 1, "threads": 1}
    assert train("DouDizhu-v0", device="cuda", steps=32, out=folder, **settings).steps == 32
    assert Run(folder).resume(device="cpu", steps=48).steps == 48


if __name__ == "__main__":
    if numba.config.ENABLE_CUDASIM:
        wait_without_polling()
    for each in ENV_IDS:
        if each != "Guandan-v0":  # a match is too long for the simulator, and has the kernels of a single hand
            tables(each)
    training(Path(sys.argv[1]))
    print("all the same")
