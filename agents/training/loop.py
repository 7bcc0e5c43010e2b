"""The one training loop, for every algorithm: start or resume, update, measure, save, stop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from cardgym.envs.errors import InputError

from ..runs import folder as runs
from .checkpoint import Checkpoint
from .distributed import Distributed, TrainingError
from .learner import Learner
from .logger import RunLogger
from .settings import RESUMABLE, Plan, checked


@dataclass(frozen=True)
class Status:
    """Where a run stands."""

    plan: Plan
    folder: Path
    steps: int
    seconds: float
    win_rate: float  # at the latest point of the learning curve
    payoff: float

    @property
    def progress(self) -> float:
        return self.plan.progress(self.steps, self.seconds)


def train(
    given: dict[str, Any],
    out: Path | None = None,
    resume: Path | None = None,
    report: Callable[[Status], None] = lambda status: None,
) -> Status | None:
    """Train until the budget is spent or Ctrl-C is pressed. In a team, all but the first process return `None`."""
    team = Distributed()
    with team.joined(), ExitStack() as stack:
        if resume:
            stored, start = team.from_leader(lambda: _open_run(resume, stack))
            plan = _resumed_plan(stored["settings"], checked(given), out)
        else:
            team.from_leader(lambda: runs.refuse_taken(out))
            stored, start, plan = None, Checkpoint(0, 0.0, [], {}), Plan(given, team.on_this_machine)
        learner = _learner(plan, team, start, resume)

        logger = RunLogger(plan, learner, start.metrics) if team.leads else None
        folder = team.from_leader(lambda: _prepare(logger, resume, out, stack))
        steps, seconds = start.steps, start.seconds
        stop_asked = stack.enter_context(_stop_on_interrupt())
        try:
            if logger:
                runs.write_settings(folder, plan.values, stored)
                logger.save(folder, steps, seconds)
            began, stopping = time.monotonic() - seconds, False
            while True:
                status = _status(logger, folder, steps, seconds) if logger else None
                if status:
                    report(status)
                if stopping or plan.progress(steps, seconds) >= 1:
                    return status
                made, figures = _checked_update(learner, plan.progress(steps, seconds))
                steps += made
                seconds, asked = team.largest([time.monotonic() - began, stop_asked.is_set()])
                stopping = bool(asked) or plan.progress(steps, seconds) >= 1
                if logger:
                    logger.after_update(folder, steps, seconds, figures, last=stopping)
        except OSError as error:
            raise TrainingError(f"cannot write to {folder}: {error.strerror}. {_way_on(folder)}") from None
        except TrainingError as error:
            raise TrainingError(f"{error}. {_way_on(folder)}") from None


def _way_on(folder: Path) -> str:
    return f"The last good checkpoint is kept: --resume {folder}"


def _status(logger: RunLogger, folder: Path, steps: int, seconds: float) -> Status:
    return Status(logger.plan, folder, steps, seconds, logger.rows[-1]["win_rate"], logger.rows[-1]["payoff"])


def _open_run(folder: Path, stack: ExitStack) -> tuple[dict[str, Any], Checkpoint]:
    stored = runs.read_settings(folder)
    stack.enter_context(runs.sole_writer(folder))
    return stored, Checkpoint.load(folder)


def _resumed_plan(stored: dict[str, Any], given: dict[str, Any], out: Path | None) -> Plan:
    """A run keeps its settings, but for its budget and its hardware."""
    plan = Plan(stored)
    rules = Plan(stored | {"rules": plan.rules | given.pop("rules", {})}).rules
    changed = [name for name, value in (given | {"rules": rules}).items() if plan.values.get(name) != value]
    if fixed := [name for name in changed if name not in RESUMABLE] + ["out"] * (out is not None):
        raise InputError(f"{fixed[0]} cannot change when a run is resumed: only {', '.join(RESUMABLE)} can")
    new_budget = {"steps": None, "minutes": None} if given.keys() & {"steps", "minutes"} else {}
    return Plan(stored | new_budget | given)


def _learner(plan: Plan, team: Distributed, start: Checkpoint, resumed: Path | None) -> Learner:
    torch.set_num_threads(plan.threads)
    learner: Learner
    if plan.algo == "selfplay":
        from .selfplay import SelfPlay, starting_point

        first = team.from_leader(lambda: starting_point(plan)) if plan.init and not resumed else None
        if first:
            plan.adopt({name: first[0].details[name] for name in ("width", "layers")}, "init")
        learner = SelfPlay(plan, team, start.steps)
        if first:
            learner.start_from(*first)
    elif team.size > 1:
        raise InputError(f"only --algo selfplay trains across processes, not {plan.algo}")
    else:
        from .sb3_learners import LEARNERS

        learner = LEARNERS[plan.algo](plan, start.steps)
    if resumed:
        try:
            learner.restore(start.tensors)
        except (RuntimeError, ValueError, LookupError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{resumed} is damaged: its checkpoint does not fit its settings ({cause})") from None
    return learner


def _prepare(logger: RunLogger | None, resumed: Path | None, out: Path | None, stack: ExitStack) -> Path:
    """Make the folder, once a first measurement has shown that every agent plays."""
    assert logger is not None
    if not logger.rows:
        logger.measure(0, 0.0, {})
    if resumed:
        return resumed
    folder = runs.new_folder(out, logger.plan.env, logger.plan.seed)
    stack.enter_context(runs.sole_writer(folder))
    return folder


def _checked_update(learner: Learner, progress: float) -> tuple[int, dict[str, float]]:
    diverged = TrainingError("the loss or the weights turned NaN; a lower --learning-rate may help in a new run")

    def sound() -> bool:
        return all(bool(parameter.isfinite().all()) for parameter in learner.network.parameters())

    try:
        made, figures = learner.update(progress)
    except (ValueError, RuntimeError):  # torch's distributions refuse NaN
        if sound():
            raise
        raise diverged from None
    if not sound() or not all(map(math.isfinite, figures.values())):
        raise diverged
    return made, figures


@contextmanager
def _stop_on_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C, or a scheduler's SIGTERM, into a request to stop after this update. A second one acts at once."""
    asked = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def ask(number: int, frame: Any) -> None:
        asked.set()
        signal.signal(number, before[signal.Signals(number)])

    for number in numbers:
        signal.signal(number, ask)
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
