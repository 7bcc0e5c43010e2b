"""Files of records, as JSON Lines: appending to one, and reading one as a stream."""

import io
import json
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import webencodings

from .errors import InputError

MAX_LINE = 2**22  # characters; the longest episode of a built-in game takes under a quarter of that
_OPENING = '{"format": 1, "env": "'  # of every line that `appending` writes for a table
_LINES_TO_JUDGE = 20


class Line(NamedTuple):
    """A line that is not blank. `text` is `None` if it is longer than `MAX_LINE`."""

    number: int
    text: str | None

    def record(self) -> dict[str, Any]:
        """The line as a dict for `Table.from_record`. Raises `InputError` if it is not a JSON object."""
        if self.text is None:
            raise InputError(f"it is longer than {MAX_LINE:,} characters", f"这一行超过 {MAX_LINE:,} 个字符")
        try:
            record = json.loads(self.text)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            chinese = f"这一行不完整，或者不是一个 JSON 对象（第 {error.colno} 列）"
            raise InputError(f"it is cut short, or is not one JSON object ({cause})", chinese) from None
        except (ValueError, RecursionError):
            raise InputError("it holds a number too long, or lists too deep, for a record") from None
        if not isinstance(record, dict):
            raise InputError("it is not a JSON object: a record file has one on each line", "这一行不是 JSON 对象")
        return record


def read_lines(path: str | os.PathLike[str]) -> Generator[Line, None, None]:
    """Read a record file one line at a time: UTF-8, or UTF-16 with a BOM, with any line ends.

    Args:
        path: The file. `~` is the home folder.

    Returns:
        Each line that is not blank, with its `number` from 1, and `record()` for `Table.from_record`.

    Example:
        >>> list(read_lines(os.devnull))
        []
    """
    try:
        with open(os.path.expanduser(path), "rb") as file:
            yield from lines_in(iter(file.read1, b""))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def lines_in(chunks: Iterable[bytes]) -> Iterator[Line]:
    """The lines of a record file whose content comes in pieces of any size."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    number, text = 1, ""
    for piece in chain(webencodings.iter_decode(chunks, "utf-8")[0], ["\n"]):
        for part in io.StringIO(line_ends.decode(piece)):
            if len(text) <= MAX_LINE:  # past that, the rest of the line is dropped as it comes
                text += part.removesuffix("\n")
                if len(text) > MAX_LINE:
                    yield Line(number, None)
            if part.endswith("\n"):
                # Files that were joined have a BOM wherever one began.
                if len(text) <= MAX_LINE and (text := text.strip().strip("\ufeff\x1a").strip()):
                    yield Line(number, text)
                number, text = number + 1, ""


@contextmanager
def appending(path: str | os.PathLike[str]) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Open a record file, to add episodes to it.

    A path that cannot be written, or that holds anything but records, is refused on entry. The file is made by the
    first record, so a mistake leaves none behind. A last line that was cut is left as it is, and ended.

    Args:
        path: The file. `~` is the home folder.

    Returns:
        A context whose value is a function. It appends one `Table.record()` as a whole line.

    Example:
        >>> from cardgym.envs import Table
        >>> with appending(os.devnull) as append:
        ...     append(Table("ClimbCards-v0", seed=0).record())
    """
    target = Path(os.path.expanduser(path))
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
            if webencodings.decode(file.read(4), "utf-8")[1].name != "utf-8":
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
