"""What a run measures and writes as it goes."""

import os
import time
from pathlib import Path

from cardgym.envs.engine.chance import seed_key

from ..evaluation.match import play_deals, summarise
from ..files import write_whole
from ..loader import load_opponents
from ..runs.curves import METRICS, Row, draw_curves, metrics_text
from .checkpoint import Checkpoint
from .learner import Learner
from .settings import Plan

CURVE_DEALS = 2000
CURVE_POINTS = 25
SECONDS_BETWEEN_CHECKPOINTS = 30


class RunLogger:
    """Measures the agent for the learning curve, on deals of its own, and keeps the run's files current."""

    def __init__(self, plan: Plan, learner: Learner, rows: list[Row]) -> None:
        self.plan, self.learner, self.rows = plan, learner, rows
        self.opponents = load_opponents(plan.opponent_specs, plan.game)
        self.saved_at = rows[-1]["seconds"] if rows else 0.0
        self.board_name = f"events.out.tfevents.{time.time_ns() // 10**9}.{os.getpid()}"
        self.on_board = len(rows)

    def measure(self, steps: int, seconds: float, figures: dict[str, float]) -> None:
        plan = self.plan
        deals = max(20, CURVE_DEALS // plan.game.rules.get("rounds", 1))
        score = summarise(
            play_deals(plan.game, self.learner.agent(), self.opponents, deals, seed_key(plan.seed, "curve"))
        )
        row = {"steps": steps, "seconds": seconds}
        for name, value, interval in (
            ("win_rate", score.win_rate, score.win_rate_ci95),
            ("payoff", score.payoff, score.payoff_ci95),
        ):
            row |= {name: value} | dict(zip([f"{name}_low", f"{name}_high"], interval or (), strict=False))
        self.rows.append(row | figures)

    def after_update(self, folder: Path, steps: int, seconds: float, figures: dict[str, float], last: bool) -> None:
        latest, progress = self.rows[-1], self.plan.progress(steps, seconds)
        since_point = progress - self.plan.progress(int(latest["steps"]), latest["seconds"])
        point_due = since_point * CURVE_POINTS >= 1 and seconds - latest["seconds"] >= 2
        if last or point_due or seconds - latest["seconds"] >= 120:
            self.measure(steps, seconds, figures)
        if last or seconds - self.saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            self.save(folder, steps, seconds)

    def save(self, folder: Path, steps: int, seconds: float) -> None:
        """The checkpoint comes first: everything else can be made again from it."""
        Checkpoint(steps, seconds, self.rows, self.learner.state()).save(folder)
        self.learner.agent().save(folder)
        plan, self.saved_at = self.plan, seconds
        title = f"{plan.env}, {plan.algo}, against {' and '.join(plan.opponents)}"
        files = {METRICS: metrics_text(self.rows).encode(), "curve.png": draw_curves({"": self.rows}, title)}
        for name, content in (files | self.learner.extra_files()).items():
            write_whole(folder / name, content)
        self._write_board(folder)

    def _write_board(self, folder: Path) -> None:
        """TensorBoard follows a file as it grows, so this one is appended to; its reader skips a cut record."""
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.record_writer import RecordWriter

        with (folder / self.board_name).open("ab") as file:
            for row in self.rows[self.on_board :]:
                values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name != "steps"]
                event = Event(wall_time=time.time(), step=int(row["steps"]), summary=Summary(value=values))
                RecordWriter(file).write(event.SerializeToString())
        self.on_board = len(self.rows)
