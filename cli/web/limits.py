"""Limits on what the server keeps, and on what it does at once."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Generic, TypeVar

from cardgym.envs.phrase import Phrase

from .refusals import Refusal

MAX_TABLES, MAX_REVIEWS, MAX_FILES = 64, 32, 8
MAX_THINKING = 4  # requests for advice at one time
WORLDS = 128  # in which advice plays each move out

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """Things under ids that cannot be guessed. When it is full, the one that was used longest ago goes."""

    def __init__(self, what: Phrase, limit: int) -> None:
        self._what, self._limit = what, limit
        self._items: OrderedDict[str, Item] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, item: Item) -> str:
        with self._lock:
            self._items[key := secrets.token_hex(12)] = item
            if len(self._items) > self._limit:
                self._items.popitem(last=False)
        return key

    def __getitem__(self, key: str) -> Item:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
                return self._items[key]
        raise Refusal(
            HTTPStatus.NOT_FOUND,
            f"That {self._what.en} is no longer open: the server was restarted, or keeps only the last {self._limit}.",
            f"{self._what.zh}已经关闭：服务器重启过，或者它只保留最近的 {self._limit} 个。",
        )


class Thinking:
    """Turns away advice that would only queue, so that threads stay free for moves."""

    def __init__(self) -> None:
        self._places = threading.Semaphore(MAX_THINKING)

    @contextmanager
    def place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            busy = Phrase("The server is busy with other advice. Try again soon.", "服务器正忙，请稍后再试。")
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, *busy)
        try:
            yield
        finally:
            self._places.release()
