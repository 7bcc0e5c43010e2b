"""Where results go, checked before the work starts."""

import os
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from cardgym.envs.errors import InputError

from ..files import PathName, write_whole
from . import folder as runs


def refuse_taken(out: PathName | None) -> None:
    """As for a training run, but with no advice to resume."""
    try:
        runs.refuse_taken(out)
    except InputError:
        raise InputError(f"{out} already exists, and is never overwritten: choose another --out") from None


def check_file(path: Path) -> None:
    """Refuse a path that cannot take a file of results."""
    if os.path.lexists(path) and not os.path.isfile(path):
        raise InputError(f"cannot write {path}: it is not a plain file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
        with suppress(FileNotFoundError):
            path.lstat()  # which refuses a name that is too long
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, content: bytes | str) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_report(path: Path, content: bytes | str) -> None:
    """Write a file that a run can do without. A spreadsheet that holds it open must not end the run."""
    try:
        write_whole(path, content)
    except OSError as error:
        warnings.warn(f"cannot write {path}: {error.strerror}. The run goes on without it", stacklevel=2)
