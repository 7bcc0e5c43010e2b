"""Where a command writes a picture."""

import os
from collections.abc import Sequence
from pathlib import Path

from cardgym.agents.files import write_whole
from cardgym.envs.errors import InputError


def check_image_path(flag: str, path: Path, formats: Sequence[str]) -> str:
    """The format that a path's ending names. Asking for that ending keeps a slip from overwriting a record."""
    ending = path.suffix.lower().removeprefix(".")
    if ending not in formats:
        raise InputError(f"{flag} needs a name that ends in {' or '.join('.' + f for f in formats)}, not {path}")
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    return ending


def write_image(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
