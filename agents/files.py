"""Reading and writing a run's files, so that a crash never leaves half of one."""

import json
import os
from pathlib import Path
from typing import Any

from cardgym.envs.errors import InputError
from cardgym.envs.records import check_format

MAX_SETTINGS_BYTES = 2**20


def write_whole(path: Path, content: bytes | str) -> None:
    """Write under another name, then rename."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, json.dumps(content, indent=2) + "\n")


def read_text(path: Path, limit: int = MAX_SETTINGS_BYTES) -> str:
    """A small text file as editors save it: UTF-8 with or without a BOM, or UTF-16 with one; any line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"{path} is larger than {limit:,} bytes")
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, known_format: int) -> dict[str, Any]:
    """A stored JSON object whose format this release can read."""
    text = read_text(path)
    try:
        content: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(content, known_format, str(path))
    return content
