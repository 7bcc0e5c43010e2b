"""Threads that each play, and learn from, a share of the tables.

Torch's own threads split each operation, and most of self-play's are too small for that. A share is a long stretch of
work, nearly all of it outside the GIL.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

import torch

from ..networks.registry import BUILT_IN
from .settings import Settings

Map: TypeAlias = Callable[..., Iterable[Any]]  # as the built-in `map`

SMALLEST_SHARE = 1024  # tables; with fewer, Python's part of the work would keep the threads waiting for each other


def share_sizes(settings: Settings) -> list[int]:
    """How many tables each thread takes. A user's code is never called from two threads, so it leaves one share."""
    users_code = settings.reward or settings.pool or settings.network not in BUILT_IN
    most = 1 if users_code or settings.device != "cpu" else max(1, settings.tables // SMALLEST_SHARE)
    shares = max(count for count in range(1, min(most, settings.threads) + 1) if settings.threads % count == 0)
    return [len(range(first, settings.tables, shares)) for first in range(shares)]


@contextmanager
def crew(shares: int, threads: int) -> Iterator[Map]:
    """Yields a `map` with a thread for each share. Torch splits each share's operations among the threads left over."""
    if shares == 1:
        yield map
        return
    torch.set_num_threads(threads // shares)  # a new thread takes this up when it first calls torch
    try:
        with ThreadPoolExecutor(shares) as executor:
            yield executor.map
    finally:
        torch.set_num_threads(threads)
