"""Where results go, checked before the work starts."""

import os
import tempfile
from pathlib import Path

from cardgym.envs.errors import InputError

from ..files import write_whole
from ..runs import folder as runs


def refuse_taken(out: Path | None) -> None:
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
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, content: bytes | str) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
