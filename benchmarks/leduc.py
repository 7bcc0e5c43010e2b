"""Plot NashConv against CPU time in Leduc poker: the default run, and OpenSpiel's NFSP and Deep CFR through the bridge.

It needs the `peers` extra. Each method has one thread. The peers have the settings of OpenSpiel's own examples for this
game, `nfsp_leduc_pytorch.py` and `deep_cfr_tf2.py`, and their clocks stop while they are measured.
"""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro
from matplotlib.figure import Figure
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import deep_cfr, nfsp
from open_spiel.python.rl_agent_policy import JointRLAgentPolicy

from cardgym.agents import Run, exploitability, from_openspiel, train
from cardgym.envs import openspiel_game

LEDUC = "Leduc-v0"
Learning = Iterator[Callable[[], Any]]  # after each piece of work, a function that gives the policy so far


@dataclass
class Args:
    folder: Path = Path("runs/leduc")
    """Keeps each method's result. One that is there is not run again."""
    methods: tuple[str, ...] = ("cardgym", "NFSP", "Deep CFR")
    minutes: float = 5
    """For each peer."""
    seed: int = 0


def learn_nfsp(seed: int) -> Learning:
    env = rl_environment.Environment(game := openspiel_game(LEDUC))
    env.seed(seed)
    sizes = env.observation_spec()["info_state"][0], game.num_distinct_actions()
    settings = {"reservoir_buffer_capacity": 2_000_000, "replay_buffer_capacity": 200_000, "anticipatory_param": 0.1}
    settings |= {"learn_every": 64, "update_target_network_every": 19_200, "epsilon_decay_duration": 20_000_000}
    settings |= {"epsilon_start": 0.06, "epsilon_end": 0.001, "seed": seed}
    agents = {seat: nfsp.NFSP(seat, *sizes, [128], **settings) for seat in range(2)}

    class Average(JointRLAgentPolicy):
        def action_probabilities(self, state: Any, player_id: int | None = None) -> Any:
            with agents[state.current_player()].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                return super().action_probabilities(state, player_id)

    while True:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents.values():
            agent.step(step)
        yield lambda: Average(game, agents, use_observation=False)


def learn_deep_cfr(seed: int) -> Learning:
    """The average policy's network is trained only for a measurement, so that time is not counted."""
    settings = {"policy_network_layers": (64,) * 4, "advantage_network_layers": (64,) * 4, "learning_rate": 1e-3}
    settings |= {"num_traversals": 150, "batch_size_advantage": 2048, "batch_size_strategy": 2048, "seed": seed}
    settings |= {"policy_network_train_steps": 5000, "advantage_network_train_steps": 500}

    class Solver(deep_cfr.DeepCFRSolver):
        def _learn_strategy_network(self) -> None:
            """`solve` ends with this."""

        def average(self) -> "Solver":
            self._reinitialize_policy_network()
            super()._learn_strategy_network()
            return self

    solver = Solver(openspiel_game(LEDUC), num_iterations=1, **settings)
    while True:
        solver.solve()
        yield solver.average


def peer_curve(learning: Learning, minutes: float) -> list[tuple[float, float]]:
    curve, spent = [], 0.0
    for due in 60 * minutes * np.array([1 / 8, 1 / 4, 1 / 2, 1]):
        began = time.process_time()
        policy = next(policy for policy in learning if spent + time.process_time() - began >= due)
        spent += time.process_time() - began
        curve.append((spent, exploitability(from_openspiel(policy()), LEDUC).nash_conv))
    return curve


def curve_of(method: str, args: Args) -> list[tuple[float, float]]:
    """Ours is the run's own curve, whose clock also counts its measurements."""
    if method == "cardgym":
        out = args.folder / f"cardgym-s{args.seed}"
        run = Run(out) if out.exists() else train(LEDUC, seed=args.seed, out=out)
        return [(row["seconds"], row["nash_conv"]) for row in run.metrics[1:] if "nash_conv" in row]
    if not (kept := args.folder / f"{method}-s{args.seed}.json").exists():
        learning = {"NFSP": learn_nfsp, "Deep CFR": learn_deep_cfr}[method](args.seed)
        kept.write_text(json.dumps(peer_curve(learning, args.minutes)))
    return list(map(tuple, json.loads(kept.read_text())))


def main(args: Args) -> None:
    torch.set_num_threads(1)
    args.folder.mkdir(parents=True, exist_ok=True)
    figure = Figure((6.4, 3.8), dpi=100, layout="constrained")
    axes = figure.subplots()
    for method in args.methods:
        seconds, nash_conv = np.transpose(curve_of(method, args))
        axes.semilogy(seconds / 60, nash_conv, marker=".", label=method)
        print(f"{method}: NashConv {nash_conv[-1]:.3f} after {seconds[-1] / 60:.1f} minutes")
    axes.set(title="Leduc poker", xlabel="minutes of one core", ylabel="NashConv", xlim=(0, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right center")
    figure.savefig(args.folder / "leduc.png")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
