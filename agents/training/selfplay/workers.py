"""Threads that each play, and learn from, a shard of the tables.

Torch's own threads split each operation, and most of self-play's are too small for that. A shard is a long stretch of
work, nearly all of it outside the GIL.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

from ...networks.registry import BUILT_IN
from ..muon import Map
from .settings import SelfPlaySettings

SMALLEST_SHARD = 1024  # tables; with fewer, Python's part of the work would keep the threads waiting for each other


def shard_sizes(settings: SelfPlaySettings) -> list[int]:
    """How many tables each thread takes. A user's code is never called from two threads, so it leaves one shard."""
    users_code = settings.reward or settings.pool or settings.network not in BUILT_IN
    most = 1 if users_code or settings.device != "cpu" else max(1, settings.tables // SMALLEST_SHARD)
    shards = max(count for count in range(1, min(most, settings.threads) + 1) if settings.threads % count == 0)
    return [len(range(first, settings.tables, shards)) for first in range(shards)]


class WorkerThreads:
    """A thread for each shard. They last as long as this object: a new thread may not reuse an old one's memory."""

    def __init__(self, shards: int, threads: int) -> None:
        self._shards, self._threads, self._executor = shards, threads, ThreadPoolExecutor(shards)

    @contextmanager
    def at_work(self) -> Iterator[Map]:
        """Yields a `map` over the threads. Torch splits each shard's operations among the threads left over."""
        if self._shards == 1:
            yield map
            return
        torch.set_num_threads(self._threads // self._shards)  # a new thread takes this up when it first calls torch
        try:
            yield self._executor.map
        finally:
            torch.set_num_threads(self._threads)
