"""Compile kernels with Numba, and run one over many rows: on a thread, on several, or on a GPU."""

import hashlib
import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

Array: TypeAlias = np.ndarray[Any, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MAX_THREADS = 256
_ROWS_PER_THREAD = 256  # with fewer, waking a thread costs more than it saves
# Reference counting halves the speed of small kernels, so they allocate nothing and are compiled without it.
_OPTIONS: dict[str, Any] = {"_nrt": False, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Mark a function as compiled, for a CPU or a GPU. Other kernels take it inline."""
    return cast(Function, numba.njit(function, forceinline=True, no_cfunc_wrapper=True, **_OPTIONS))


def subroutine(function: Function) -> Function:
    """A kernel that is too long to be worth a copy in each caller."""
    return cast(Function, numba.njit(function, no_cfunc_wrapper=True, **_OPTIONS))


def _row(row: int, *arguments: Any) -> None:
    """The name under which a `RowKernel`'s loop finds its kernel."""


def _loop(start: int, stop: int, *arguments: Any) -> None:
    for row in range(start, stop):
        _row(row, *arguments)


def bound(loop: Callable[..., None], row: Callable[..., None], name: str) -> FunctionType:
    """A copy of `loop` whose global `_row` is `row`. Numba's cache never hits for a closure over a function."""
    copy = FunctionType(loop.__code__, {**loop.__globals__, "_row": row}, loop.__name__)
    copy.__qualname__ = name
    return copy


@cache
def _digest(*files: Path) -> str:
    """A hash of the sources that a kernel may call or read constants from. Numba's cache sees only the caller's."""
    envs = Path(__file__).parents[1]
    engine = (envs / "engine" / f"{name}.py" for name in ("bits", "chance", "compiler", "drivers", "game", "layout"))
    sources = {envs / "cards.py", *engine, *envs.glob("games/**/*.py"), *files}
    digest = hashlib.blake2b(repr(numba.config.BOUNDSCHECK).encode(), digest_size=8)
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="cardgym")


class RowKernel:
    """A kernel `(row, *arguments)` that touches only its own row, made callable from Python and cached on disk.

    It is compiled anew when the engine, a game, its own module, or one that it imports kernels from changes.
    `game` is the module that it closes over, if any.
    """

    def __init__(self, function: Callable[..., None], game: ModuleType | None = None) -> None:
        self.row = kernel(function)
        self.name = f"{function.__module__}.{function.__name__}" + (f".{game.__name__}" if game else "")
        helpers = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
        self._files = [Path(inspect.getfile(source)) for source in (function, game, *helpers) if source]

    @cached_property
    def loop(self) -> Callable[..., None]:
        """The compiled `(start, stop, *arguments)`."""
        loop = bound(_loop, self.row, f"{self.name.replace('cardgym.', '')}.{_digest(*self._files)}")
        try:
            return cast(Callable[..., None], numba.njit(loop, cache=True, **_OPTIONS))
        except RuntimeError:  # no folder to cache in
            return cast(Callable[..., None], numba.njit(loop, **_OPTIONS))

    def __call__(self, rows: int, *arguments: Any, threads: int = 1, device: str = "cpu") -> None:
        """Run on every row. Threads take slices: Numba's own `parallel` dies after a fork."""
        if device != "cpu":
            from .cuda import launch

            launch(self, rows, arguments, device)
        elif (parts := min(threads, rows // _ROWS_PER_THREAD)) <= 1:
            self.loop(0, rows, *arguments)
        else:
            cuts = [rows * part // parts for part in range(parts + 1)]
            pool = _pool(os.getpid())
            others = [pool.submit(self.loop, cuts[part], cuts[part + 1], *arguments) for part in range(1, parts)]
            try:
                self.loop(0, cuts[1], *arguments)
            finally:
                for other in others:
                    other.result()
