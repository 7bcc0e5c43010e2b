"""`train_seeds`: one run for each seed, one after another or side by side, and their mean."""

import multiprocessing
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnProcess
from pathlib import Path
from typing import Any, TypeAlias

from cardgym.envs.errors import InputError, check_int, quoted
from cardgym.envs.plugins import import_plugin

from ..agent import AgentSpec
from ..evaluation.intervals import Interval
from ..evaluation.match import Evaluation, Progress, evaluate
from ..files import PathName
from ..runs.across_seeds import MAX_SEEDS, mean_across
from ..runs.folder import new_folder
from ..runs.signals import stop_requests
from .defaults import cores, refuse_idle, settings_from
from .errors import TrainingError
from .run import Callback, Run, train
from .settings import Settings, checked, one_or_each

FINAL_DEALS = 10_000
Outcome: TypeAlias = Evaluation | Exception  # of one seed


@dataclass(frozen=True)
class SeedRuns:
    """The runs of several seeds, and their mean score against `opponents`. Iterating gives the runs.

    Attributes:
        folder: It holds the runs, as `s0`, `s1` and so on.
        runs: The runs that finished, in the order of the seeds.
        scores: The evaluation of each, all on the same deals.
        win_rate: The mean across the seeds.
        win_rate_ci95: Its 95% interval across the seeds; `None` with only one.
        payoff: The mean across the seeds.
        payoff_ci95: Its interval.
        failed: For each seed that failed, why.
    """

    folder: Path
    runs: list[Run]
    scores: list[Evaluation]
    win_rate: float
    win_rate_ci95: Interval | None
    payoff: float
    payoff_ci95: Interval | None
    failed: dict[int, str]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)


class SeedsInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the seeds. Those that had begun are saved in `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"the runs that had begun are saved in {folder}")
        self.folder = folder


def final_deals(settings: Settings) -> int:
    """How many deals a finished run is scored on."""
    return max(20, FINAL_DEALS // settings.game.hands_per_episode)


def train_seeds(
    env_id: str,
    seeds: Iterable[int],
    out: PathName | None = None,
    *,
    workers: int | None = 1,
    imports: Sequence[str] = (),
    progress: Progress | None = None,
    callback: Callback | None = None,
    **settings: object,
) -> SeedRuns:
    """Train the same settings with each seed, as `cardgym train --seeds` does. A seed that fails stops no other.

    Args:
        env_id: The game.
        seeds: Up to 100 different seeds.
        out: A new folder for the runs. By default `runs/<id>/<time>-seeds`.
        workers: How many train side by side, each in a new process; `None` is as many as the cores allow. With more
            than one, the settings must pickle, and a script needs `if __name__ == "__main__":`.
        imports: Modules that those processes import first, for the games and networks that they register.
        progress: Called with the share of all the work that is done.
        callback: As for `train`.
        **settings: Any other argument of `train`.

    Returns:
        The runs, and the mean of their scores on 10,000 deals, with its interval across the seeds.

    Example:
        >>> study = train_seeds("ClimbCards-v0", [0, 1], steps=512, tables=32)
        >>> [run.folder.name for run in study.runs]
        ['s0', 's1']
    """
    seeds = _checked_seeds(seeds)
    if settings.get("seed") is not None:
        raise InputError("give either one seed or several seeds, not both")
    given = checked(settings | {"env": env_id})
    refuse_idle(usual := settings_from(given), given)
    if workers is None:
        workers = max(1, cores() // usual.threads) if usual.device == "cpu" else 1
    workers = min(check_int("workers", workers, 1, MAX_SEEDS), len(seeds))
    if workers > 1:
        _check_pickles(settings | {"callback": callback})
    folder = new_folder(out, usual.env, None)
    scored = usual.env, usual.game.rules, one_or_each(usual.opponents), final_deals(usual)
    jobs = {seed: _Job(*scored, settings | {"seed": seed, "out": folder / f"s{seed}"}, callback) for seed in seeds}
    shares = dict.fromkeys(seeds, 0.0)

    def report(seed: int, share: float) -> None:
        shares[seed] = share
        if progress:
            progress(sum(shares.values()) / len(shares))

    try:
        outcomes = _one_by_one(jobs, report) if workers == 1 else _side_by_side(jobs, workers, imports, report)
    except KeyboardInterrupt:
        raise SeedsInterrupted(folder) from None
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if no run was made
    return _summed_up(folder, {seed: outcomes[seed] for seed in seeds})


def _checked_seeds(seeds: Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds must be a list of seeds, such as [0, 1, 2], not {quoted(seeds)}")
    found = [check_int("each seed", seed, 0, 2**63 - 1) for seed, _ in zip(seeds, range(MAX_SEEDS + 1), strict=False)]
    if not 1 <= len(found) <= MAX_SEEDS or len(set(found)) < len(found):
        raise InputError(f"seeds must be 1 to {MAX_SEEDS} different seeds, not {quoted(seeds)}")
    return found


def _check_pickles(arguments: Mapping[str, object]) -> None:
    for name, value in arguments.items():
        try:
            pickle.dumps(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(f"{name} cannot be sent to another process ({error}): use workers=1") from None


def _summed_up(folder: Path, outcomes: Mapping[int, Outcome]) -> SeedRuns:
    scores = {seed: score for seed, score in outcomes.items() if isinstance(score, Evaluation)}
    errors = {seed: error for seed, error in outcomes.items() if isinstance(error, Exception)}
    if not scores:
        raise next(iter(errors.values()))
    for seed, error in errors.items():
        warnings.warn(f"seed {seed} failed, and is left out of the mean: {error}", stacklevel=3)
    win_rate = mean_across([score.win_rate for score in scores.values()], 0, 1)
    payoff = mean_across([score.payoff for score in scores.values()])
    runs, failed = [Run(folder / f"s{seed}") for seed in scores], {seed: str(error) for seed, error in errors.items()}
    return SeedRuns(folder, runs, list(scores.values()), *win_rate, *payoff, failed)


@dataclass
class _Job:
    """One seed: the game, what it is scored against, and the arguments of `train`."""

    env_id: str
    rules: dict[str, Any]
    opponents: AgentSpec | list[AgentSpec]
    deals: int
    arguments: dict[str, Any]
    callback: Callback | None

    def run(self, report: Callable[[float], None]) -> Outcome:
        def watch(run: Run) -> object:
            report(run.progress)
            return self.callback(run) if self.callback else None

        try:
            run = train(self.env_id, callback=watch, **self.arguments)
            return evaluate(run, self.env_id, self.opponents, self.deals, **self.rules)
        except Exception as error:
            return error


def _one_by_one(jobs: Mapping[int, _Job], report: Callable[[int, float], None]) -> dict[int, Outcome]:
    return {seed: job.run(partial(report, seed)) for seed, job in jobs.items()}


def _side_by_side(
    jobs: Mapping[int, _Job], workers: int, imports: Sequence[str], report: Callable[[int, float], None]
) -> dict[int, Outcome]:
    """A process for each seed, so that even one that is killed takes no other with it."""
    context = multiprocessing.get_context("spawn")  # torch does not survive a fork
    waiting, outcomes = list(jobs), {}
    running: dict[Connection, tuple[int, SpawnProcess]] = {}
    with stop_requests() as asked:
        try:
            while (waiting or running) and not asked.is_set():
                while waiting and len(running) < workers:
                    seed, (ours, theirs) = waiting.pop(0), context.Pipe(duplex=False)
                    process = context.Process(target=_work, args=(jobs[seed], imports, theirs))
                    process.start()
                    theirs.close()
                    running[ours] = seed, process
                ready = wait(list(running), timeout=0.2)
                for pipe in [pipe for pipe in running if pipe in ready]:
                    seed, process = running[pipe]
                    if isinstance(message := _receive(pipe, process), float):
                        report(seed, message)
                    else:
                        outcomes[seed] = message
                        running.pop(pipe)[1].join()
        finally:
            for pipe in running:
                pipe.close()  # which tells its process to save and stop
            for _, process in running.values():
                process.join()
    if asked.is_set():
        raise KeyboardInterrupt
    return outcomes


def _receive(pipe: Connection, process: SpawnProcess) -> float | Outcome:
    try:
        message: float | Outcome = pipe.recv()
    except EOFError:
        process.join()
        return TrainingError(f"its process ended with status {process.exitcode}")
    return message


def _work(job: _Job, imports: Sequence[str], pipe: Connection) -> None:
    """In a worker. Once the first process stops listening, `send` raises in the callback, which saves the run."""
    sys.stdout = sys.stderr  # what a user's agent prints must not spoil --json
    with suppress(OSError, KeyboardInterrupt):
        for module in imports:
            import_plugin(module)
        outcome = job.run(pipe.send)
        if isinstance(outcome, Exception):  # not every exception pickles
            mistake = isinstance(outcome, InputError)
            outcome = InputError(str(outcome)) if mistake else TrainingError(f"{type(outcome).__name__}: {outcome}")
        pipe.send(outcome)
