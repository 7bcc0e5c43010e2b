"""A record file that pages may open: an upload, or the one that the command named."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cardgym.envs import InputError, Table
from cardgym.envs.record_files import Line

from .reviews import Review
from .scenes import Json, People, words

LINES_AT_ONCE = 50
MAX_MOVES = 20_000  # in an episode; a listing also stops when it has checked this many


@dataclass(frozen=True)
class RecordSource:
    name: str
    lines: Callable[[], Iterator[Line]]  # from the start, each time

    def listing(self, first: int) -> Json:
        """Some lines from `first` on, each checked by the engine or named as bad, and the line to go on from."""
        entries: list[Json] = []
        moves = 0
        for line in self.lines():
            if line.number < first:
                continue
            if len(entries) == LINES_AT_ONCE or moves >= MAX_MOVES:
                return {"name": self.name, "lines": entries, "next": line.number}
            try:
                record = _within_limit(line)
                moves += _length(record)
                table = Table.from_record(record)
            except InputError as error:
                entries.append({"line": line.number, "error": {"en": str(error), "zh": error.zh}})
            else:
                facts = {"moves": _length(record), "payoffs": table.payoffs.tolist() if table.hands_finished else None}
                entries.append({"line": line.number, "name": words(table.game.page.name), **facts})
        return {"name": self.name, "lines": entries, "next": None}

    def review(self, number: int) -> Review:
        """Of the first hand of the episode on a line."""
        line = next((line for line in self.lines() if line.number >= number), None)
        if line is None or line.number != number:
            raise InputError(f"there is no record on line {number}", f"第 {number} 行没有记录")
        table = Table.from_record(record := _within_limit(line))
        hands = max(table.hands_finished + (not table.done and bool(table.log())), 1)
        return Review(record, 0, hands, People([None] * table.game.players), advisor=None, downloadable=True)


def _length(record: dict[str, Any]) -> int:
    return len(moves) if isinstance(moves := record.get("moves"), list) else 0


def _within_limit(line: Line) -> dict[str, Any]:
    if _length(record := line.record()) > MAX_MOVES:
        raise InputError(f"it has more than {MAX_MOVES:,} moves: print it with cardgym replay")
    return record
