"""Files of records, as JSON Lines: appending to one, and reading one as a stream."""

import codecs
import io
import json
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError

MAX_LINE = 2**22  # characters; the longest episode, 1,000 hands of HighCard, takes under a quarter of that
_OPENING = '{"format": 1, "env": "'  # of every line that `appending` writes for a table
_LINES_TO_JUDGE = 20
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Line(NamedTuple):
    """A line that is not blank. `text` is `None` if it is longer than `MAX_LINE`."""

    number: int
    text: str | None

    def record(self) -> dict[str, Any]:
        """The line as a dict for `Table.from_record`. Raises `InputError` if it is not a JSON object."""
        if self.text is None:
            raise InputError(f"it is longer than {MAX_LINE:,} characters")
        try:
            record = json.loads(self.text)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise InputError(f"it is cut short, or is not one JSON object ({cause})") from None
        except (ValueError, RecursionError):
            raise InputError("it holds a number too long, or lists too deep, for a record") from None
        if not isinstance(record, dict):
            raise InputError("it is not a JSON object: a record file has one on each line")
        return record


def read_lines(path: str | os.PathLike[str]) -> Generator[Line, None, None]:
    """A record file's lines, one at a time: UTF-8, or UTF-16 with a BOM, with any line ends."""
    try:
        with open(path, "rb") as binary:
            encoding = "utf-16" if binary.peek(2)[:2] in _UTF16_MARKS else "utf-8"
            with io.TextIOWrapper(binary, encoding, errors="replace") as file:
                for number, text in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                    if len(text.rstrip("\n")) > MAX_LINE:
                        yield Line(number, None)
                        while text and not text.endswith("\n"):
                            text = file.readline(MAX_LINE)
                    # Files that were joined have a BOM wherever one began.
                    elif text := text.strip().strip("\ufeff\x1a").strip():
                        yield Line(number, text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def appending(path: str | os.PathLike[str]) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Yields a function that appends one record to a file, as a whole line.

    A path that cannot be written, or that holds anything but records, is refused on entry. The file is made by the
    first record, so a mistake leaves none behind. A last line that was cut is left as it is, and ended.
    """
    target = Path(path)
    with _writing(target):
        _check_target(target)
    file: io.FileIO | None = None

    def append(record: dict[str, Any]) -> None:
        nonlocal file
        line = json.dumps(record, allow_nan=False).encode() + b"\n"
        with _writing(target):
            if file is None:
                file = stack.enter_context(io.FileIO(target, "a"))
                line = b"\n" * _ends_mid_line(target) + line
            # Unbuffered and in one call, so that neither Ctrl-C nor a second writer can split the line.
            written = file.write(line)
            while written < len(line):
                written += file.write(line[written:])

    with ExitStack() as stack:
        yield append


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write records to {path}: {error.strerror}") from None


def _check_target(path: Path) -> None:
    if not path.exists():
        made = Path(os.path.realpath(path))
        made.touch(exist_ok=False)
        made.unlink()
    elif path.is_file() or path.is_dir():  # a pipe or a device has no earlier lines to spoil
        with path.open("r+b") as file:
            if file.read(2) in _UTF16_MARKS:
                raise InputError(f"{path} is in UTF-16, and records are added in UTF-8: convert it, or name a new file")
        with closing(read_lines(path)) as lines:
            first = list(islice(lines, _LINES_TO_JUDGE))
        if first and not any(_is_record(line) for line in first) and not all(_is_cut_record(line) for line in first):
            raise InputError(f"{path} is not a record file, so nothing is added to it: name another file")


def _is_record(line: Line) -> bool:
    try:
        return {"format", "env", "moves"} <= line.record().keys()
    except InputError:
        return False


def _is_cut_record(line: Line) -> bool:
    return line.text is not None and _OPENING.startswith(line.text[: len(_OPENING)])


def _ends_mid_line(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"
