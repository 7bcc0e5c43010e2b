"""One loaded agent may serve many environments and threads: a seed decides its own episodes alone."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import gymnasium as gym
import pytest

from cardgym.agents import Agent, Pool, evaluate, load_agent

ID = "ClimbCards-v0"


class Uniform(Agent):
    def distribution(self, obs, mask):
        return mask / mask.sum(axis=1, keepdims=True)


SPECS = ["random", Uniform(), Pool(["random", "largest"])]


@pytest.mark.parametrize("make", [gym.make, lambda *a, **k: gym.make_vec(*a, 4, **k)])
@pytest.mark.parametrize("spec", SPECS)
def test_another_environments_seed_and_play_change_nothing(spec, make):
    shared = load_agent(spec, ID)
    ours, theirs = (make(ID, opponents=shared, seat=2, hand_size=5) for _ in range(2))

    def episode(meanwhile):
        (_, info), seen = ours.reset(seed=1), []
        for _ in range(3):
            meanwhile()
            obs, _, _, _, info = ours.step(info["action_mask"].argmax(axis=-1))
            seen.append(obs.tolist())
        return seen

    assert episode(lambda: None) == episode(lambda: (theirs.reset(seed=999), load_agent(shared, ID, seed=5)))


@pytest.mark.parametrize("spec", SPECS)
def test_threads_that_evaluate_one_agent_get_what_each_would_alone(spec):
    shared, in_step = load_agent(spec, ID), Barrier(2, timeout=60)

    def score(seed, meetings=6):
        due = iter(range(meetings))  # the matches differ in length, so they keep in step over their first turns

        def progress(share):
            if next(due, None) is not None:
                in_step.wait()

        return evaluate(shared, ID, shared, deals=50, seed=seed, progress=progress)

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(score, [1, 2])) == [score(1, 0), score(2, 0)]
