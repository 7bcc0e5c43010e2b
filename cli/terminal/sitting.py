"""A sitting at the terminal: hand after hand, with a running score."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardgym.agents import Agent
from cardgym.agents.moves import after_move, hand_played
from cardgym.envs import Table

from .rule_pages import PAGES
from .table_view import TableView
from .turn import Turn, command_in, obey, plain

_YES = ("", "y", "yes", "是", "好", "要", "继续", "繼續", "再来", "再來")
_NO = ("n", "no", "q", "否", "不", "不要", "不了")


@contextmanager
def _one_interrupt() -> Iterator[None]:
    """`kill` and a closed terminal leave as Ctrl-C does, and a second signal cannot stop the record being written."""
    main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGHUP", "SIGTERM") if main and hasattr(signal, name)]
    usual = (signal.SIG_DFL, signal.default_int_handler)
    handlers = {number: handler for number in numbers if (handler := signal.getsignal(number)) in usual}
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            raise KeyboardInterrupt

    for number in handlers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@dataclass
class Sitting:
    """A move is made on a copy that then replaces `table`, so Ctrl-C at any moment leaves a whole record."""

    view: TableView
    table: Table
    agents: dict[int, Agent]  # by seat; a seat with none is the person's
    advisor: Agent
    odds: bool
    record: Callable[[dict[str, Any]], None] | None
    delay: float
    hands: int | None  # play so many without asking

    def __post_init__(self) -> None:
        self.screen = self.view.screen
        self.totals = np.zeros(self.table.game.players)
        self.hand_number, self.saved = 1, False

    @property
    def title(self) -> str:
        name, number = self.screen.phrase(PAGES[self.table.game.id].name), self.hand_number
        return name + self.screen.dot + self.screen.words(f"hand {number}", f"第 {number} 局")

    def run(self) -> None:
        """Play until the person leaves. Leaving by `quit` or the end of input raises `EOFError`."""
        with _one_interrupt():
            try:
                try:
                    while self._play_episode():
                        self._save()
                        if not self._goes_on(self.table.last_hand()):
                            break
                        self.table.deal()
                        self.saved = False
                finally:
                    self._save()
            finally:
                self._save()  # a terminal that closes ends the input and then sends a signal, which can stop the first

    def _save(self) -> None:
        if self.record and not self.saved and (record := self.table.record())["moves"]:
            self.record(record)
        self.saved = True

    def _play_episode(self) -> bool:
        """Returns whether it reached its end, and was not left between two of its hands."""
        you = self.view.you
        while True:
            hand = self._play_hand()
            if self.table.done or (you is not None and not self.table.scene(you).places[you].cards):
                if self.table.game.rules.get("rounds", 1) > 1:
                    self.screen.say(
                        "The game is over; a new one starts with fresh chips.", "这一场结束了；再玩会重新发筹码。"
                    )
                return True
            if not self._goes_on(hand):
                return False

    def _play_hand(self) -> Table:
        view, screen, finished = self.view, self.screen, self.table.hands_finished
        screen.show("")
        if view.you is None:
            screen.show(view.table(self.table, self.title))
        elif self.table.to_act != view.you:
            screen.say(self.title, self.title, "bold")
        while self.table.hands_finished == finished:
            before = self.table
            if before.to_act == view.you:
                self.table = Turn(view, before, self.title, self.advisor, self.odds).play()
            else:
                screen.pause(self.delay)
                self.table = after_move(self.agents[before.to_act], before)
            hand = hand_played(before, self.table)
            log = hand.log(view.viewer)
            screen.show(view.move_line(log, len(log) - 1))
        self.totals += hand.payoffs
        screen.pause(self.delay)
        screen.show(view.table(hand, self.title), view.result(hand.payoffs.tolist(), self.totals.tolist()))
        return hand

    def _goes_on(self, hand: Table) -> bool:
        if self.hand_number == self.hands:
            return False
        while self.hands is None:
            line = self.screen.ask("Another hand? [Y/n]", "再来一局？[Y/n]")
            if plain(line) in _NO:
                return False
            if plain(line) in _YES:
                break
            if (command := command_in(line)) in ("log", "table", "rules", "quit"):
                obey(command, self.view, hand, self.title)
            else:
                self.screen.say("Type y or n, or: log, table, rules.", "请输入 y 或 n，或者：记录、牌桌、规则。", "dim")
        self.hand_number += 1
        return True
