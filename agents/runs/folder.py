"""A run's folder: making one without touching an earlier one, and the settings that every run records."""

import os
import platform
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path

import filelock

from cardgym.envs.errors import InputError

from ..files import Json, PathName, read_json, user_path, write_json

FORMAT = 1
SETTINGS, CHECKPOINT = "settings.json", "checkpoint.safetensors"
_WORTH_KEEPING = (CHECKPOINT, "agent.json")
_LOCK = ".lock"
_PACKAGES = ("cardgym", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


def refuse_taken(out: PathName | None) -> None:
    """Say at once, before any work, that `out` cannot hold a new run."""
    if out is not None and os.path.lexists(path := user_path(out)) and not _is_empty_folder(path):
        raise InputError(f"{path} already exists, and is never overwritten: choose another --out, or --resume a run")


def _is_empty_folder(path: Path) -> bool:
    try:
        return os.listdir(path) in ([], [_LOCK])
    except OSError:
        return False


def new_folder(out: PathName | None, env_id: str, seed: int | None) -> Path:
    """`out`, or else `runs/<id>/<time>-s<seed>`, made and empty. With no seed, it is for several."""
    refuse_taken(out)
    stem = Path("runs", env_id, time.strftime("%Y%m%d-%H%M%S-") + ("seeds" if seed is None else f"s{seed}"))
    for attempt in count(1):
        folder = stem.with_name(stem.name + (f"-{attempt}" if attempt > 1 else "")) if out is None else user_path(out)
        try:
            folder.mkdir(parents=True, exist_ok=out is not None)
        except OSError as error:
            if out is None and isinstance(error, FileExistsError) and folder.exists():
                continue
            raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
        break
    return folder


@contextmanager
def new_run(out: PathName | None, env_id: str, seed: int) -> Iterator[Path]:
    """A new folder, locked. If the work fails before it has stored an agent or a checkpoint, nothing is left."""
    was_there = out is not None and os.path.isdir(user_path(out))
    folder = new_folder(out, env_id, seed)
    with sole_writer(folder):
        refuse_taken(folder)  # another run may have come and gone before the lock was ours
        try:
            yield folder
        except BaseException:
            if not holds_work(folder):
                for name in (SETTINGS, "agent.safetensors"):
                    (folder / name).unlink(missing_ok=True)
                if not was_there and _is_empty_folder(folder):
                    shutil.rmtree(folder, ignore_errors=True)
            raise


def holds_work(folder: Path) -> bool:
    """Whether a run has stored an agent or a checkpoint."""
    return any(os.path.isfile(folder / name) for name in _WORTH_KEEPING)


def write_settings(folder: Path, settings: Mapping[str, object], earlier: Json | None = None) -> None:
    """Record the settings, with this command and its package versions after any `earlier` ones."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    start = {"command": [Path(sys.argv[0]).name, *sys.argv[1:]], "versions": versions}
    starts = [*(earlier["starts"] if earlier else []), start]
    write_json(folder / SETTINGS, {"format": FORMAT, "settings": settings, "starts": starts})


def read_settings(folder: Path) -> Json:
    """All of a run's `settings.json`."""
    if not os.path.isfile(folder / SETTINGS):
        hint = f". It holds a run for each seed, such as {seeds[0]}" if (seeds := seed_folders(folder)) else ""
        raise InputError(f"{folder} is not a training run: it has no {SETTINGS}{hint}")
    stored = read_json(folder / SETTINGS, FORMAT)
    if not isinstance(stored.get("settings"), dict) or not isinstance(stored.get("starts"), list):
        raise InputError(f"{folder / SETTINGS} is damaged: it lacks its settings")
    return stored


def seed_folders(folder: Path) -> list[Path]:
    """The runs in the folder of several seeds; none for any other folder."""
    return sorted(path.parent for path in folder.glob(f"s[0-9]*/{SETTINGS}")) if os.path.isdir(folder) else []


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep a second trainer out of a run. The lock dies with the process."""
    lock = filelock.FileLock(folder.absolute() / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder} is being trained by another process") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()
