"""A run's folder: making one without touching an earlier one, and the settings that every run records."""

import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from cardgym.envs.errors import InputError

from ..files import read_json, write_json

FORMAT = 1
SETTINGS = "settings.json"
_PACKAGES = ("cardgym", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


def refuse_taken(out: Path | None) -> None:
    """Say at once, before any work, that `out` cannot hold a new run."""
    if out is not None and os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} already exists, and is never overwritten: choose another --out, or --resume a run")


def new_folder(out: Path | None, env_id: str, seed: int) -> Path:
    """`out`, or else `runs/<id>/<time>-s<seed>`, made and empty."""
    refuse_taken(out)
    stem = Path("runs", env_id, f"{time.strftime('%Y%m%d-%H%M%S')}-s{seed}")
    for attempt in count(1):
        folder = out or stem.with_name(stem.name + (f"-{attempt}" if attempt > 1 else ""))
        try:
            folder.mkdir(parents=True, exist_ok=out is not None)
        except OSError as error:
            if out is None and isinstance(error, FileExistsError) and folder.exists():
                continue
            raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
        break
    return folder


def write_settings(folder: Path, settings: dict[str, Any], earlier: dict[str, Any] | None = None) -> None:
    """Record the settings, with this command and its package versions after any `earlier` ones."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    start = {"command": [Path(sys.argv[0]).name, *sys.argv[1:]], "versions": versions}
    starts = [*(earlier["starts"] if earlier else []), start]
    write_json(folder / SETTINGS, {"format": FORMAT, "settings": settings, "starts": starts})


def read_settings(folder: Path) -> dict[str, Any]:
    if not os.path.isfile(folder / SETTINGS):
        raise InputError(f"{folder} is not a training run: it has no {SETTINGS}")
    stored = read_json(folder / SETTINGS, FORMAT)
    if not isinstance(stored.get("settings"), dict) or not isinstance(stored.get("starts"), list):
        raise InputError(f"{folder / SETTINGS} is damaged: it lacks its settings")
    return stored


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep a second trainer out of a run, where the system can lock a folder. The lock dies with the process."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # a file system without locks
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{folder} is being trained by another process") from None
        yield
    finally:
        os.close(handle)
