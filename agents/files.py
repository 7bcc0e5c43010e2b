"""Reading and writing a run's files, so that a crash never leaves half of one."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import webencodings

from cardgym.envs.errors import InputError, quoted
from cardgym.envs.records import check_format

MAX_SETTINGS_BYTES = 2**20

PathName: TypeAlias = str | os.PathLike[str]
Json: TypeAlias = dict[str, Any]  # a stored object, whose reader checks the parts that it uses


def user_path(path: PathName) -> Path:
    """A path that a user gave, with `~` as the home folder."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{quoted(path)} is not a path")
    return Path(os.path.expanduser(path))


def write_whole(path: Path, content: bytes | str) -> None:
    """Write under another name, then rename."""
    partial = path.with_name(f".{path.name[:50]}.partial")  # the name itself may be as long as a name can be
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_json(path: Path, content: Json) -> None:
    write_whole(path, json.dumps(content, indent=2) + "\n")


def read_text(path: Path, limit: int = MAX_SETTINGS_BYTES) -> str:
    """A small text file as editors save it: UTF-8 with or without a BOM, or UTF-16 with one; any line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"{path} is larger than {limit:,} bytes")
        text: str = webencodings.decode(content, "utf-8", "strict")[0]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, known_format: int) -> Json:
    """A stored JSON object whose format this release can read."""
    text = read_text(path)
    try:
        content: Json = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(content, known_format, str(path))
    return content
