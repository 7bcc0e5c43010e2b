"""A person's turn: the list of moves, the commands, and what a typed line means."""

import re

from rich.columns import Columns
from rich.text import Text

from cardgym.agents import Agent
from cardgym.agents.moves import likeliest_moves
from cardgym.envs import IllegalMove, InputError, Table
from cardgym.envs.cards import MAX_TEXT, find_card, words
from cardgym.envs.table import Move

from ..commands.rules import rule_page
from .table_view import TableView

_MOVES_LISTED, _MOVES_ADVISED = 30, 5
_COMMANDS = {
    "hint": ("h", "提示"),
    "moves": ("m", "走法"),
    "log": ("l", "记录", "記錄"),
    "table": ("牌桌",),
    "rules": ("规则", "規則"),
    "help": ("?", "帮助", "幫助"),
    "quit": ("exit", "退出"),  # not `q`, which is a queen
}
_RANKS_ALONE = re.compile("(?:10|[2-9TJQKABR])+")


def plain(line: str) -> str:
    """A typed line in lower case, with full-width forms made plain."""
    return " ".join(words(line)).lower() if len(line) <= MAX_TEXT else line


def command_in(line: str) -> str | None:
    typed = plain(line)
    return next((name for name, others in _COMMANDS.items() if typed in (name, *others)), None)


def show_help(view: TableView) -> None:
    view.screen.say(
        "Type a move or its number, or: hint, moves, log, table, rules, help, quit.",
        "请输入走法或它的编号，也可以输入：提示、走法、记录、牌桌、规则、帮助、退出。",
        "dim",
    )


def obey(command: str, view: TableView, table: Table, title: str) -> None:
    """The commands that work between hands too. `quit` is the end of input, and raises `EOFError`."""
    screen = view.screen
    if command == "quit":
        raise EOFError
    if command == "rules":
        screen.show(rule_page(screen, table.game.id, table.game.rules))
    elif command == "table":
        screen.show(view.table(table, title))
    elif command != "log":
        show_help(view)
    elif log := table.log(view.viewer):
        screen.show(*(view.move_line(log, index, numbered=True) for index in range(len(log))))
    else:
        screen.say("No move has been made yet.", "还没有人行动。")


class Turn:
    """Asks until it is given a legal move. With `odds`, a hint lists the advisor's probabilities."""

    def __init__(self, view: TableView, table: Table, title: str, advisor: Agent, odds: bool) -> None:
        self.view, self.screen, self.table, self.title = view, view.screen, table, title
        self.advisor, self.odds, self.log = advisor, odds, table.log(view.viewer)
        # With the pass last, number 2 is `bid 2`.
        self.moves = sorted(table.legal_moves(), key=lambda move: move == "pass")
        # Where cards go by rank alone, `3` is a card and `33` a pair, so the list's numbers take a sign.
        by_rank = any(_RANKS_ALONE.fullmatch(move) and find_card(move) is None for move in self.moves)
        self.sign = "#" if by_rank else ""

    def play(self) -> Table:
        """A new table, on which the person's move is made."""
        self.screen.show(self.view.table(self.table, self.title))
        self._list(_MOVES_LISTED)
        while True:
            line = self.screen.ask("Your move", "轮到你")
            command = command_in(line) if line else "help"
            if command == "hint":
                self._hint()
            elif command == "moves":
                self._list(len(self.moves))
            elif command:
                obey(command, self.view, self.table, self.title)
            elif after := self._attempt(line):
                return after

    def _attempt(self, line: str) -> Table | None:
        """The table after the move that a line names; or `None`, having said why there is no such move."""
        number = re.fullmatch(r"(#?) ?([0-9]{1,9})[.)]?", plain(line))
        signed, digits = number.groups() if number else ("", "")
        listed = 1 <= int(digits or 0) <= len(self.moves)
        if listed and (signed or not (self.sign and _RANKS_ALONE.fullmatch(digits))):
            line = self.moves[int(digits) - 1]
        after = self.table.clone()
        try:
            # A move may be copied from the list, which adds whom a seat compares with.
            after.play(next((move for move in self.moves if self._words(move) == line), line))
        except IllegalMove as error:
            if not signed:
                reason = re.sub(r"^seat \d+", "You", str(error).rpartition(" Legal moves: ")[0] or str(error))
                self.screen.say(self.view.with_names(reason), self.view.with_names(error.zh), "red")
        else:
            return after
        if listed:
            self.screen.say(f"For that number in the list, type #{digits}.", f"按编号选请输入 #{digits}。")
        elif signed or (digits and not self.sign):
            self.screen.say(f"The list runs from 1 to {len(self.moves)}.", f"编号只有 1 到 {len(self.moves)}。")
        return None

    def _words(self, move: str) -> str:
        return self.view.move(Move(self.table.to_act, move), self.log)

    def _entry(self, move: str) -> Text:
        number = f"{self.sign}{self.moves.index(move) + 1}".rjust(len(f"{self.sign}{len(self.moves)}"))
        return Text.assemble((f"{number})", "dim"), " ", (self._words(move), "bold"), overflow="fold")

    def _list(self, most: int) -> None:
        entries = [self._entry(move) for move in self.moves[:most]]
        self.screen.console.print(Columns(entries, padding=(0, 3)), width=self.view.width)
        if more := len(self.moves) - len(entries):
            self.screen.say(f"and {more} more: type moves to see all", f"还有 {more} 种：输入“走法”查看全部", "dim")

    def _hint(self) -> None:
        try:
            advice = likeliest_moves(self.advisor, self.table, _MOVES_ADVISED if self.odds else 1)
        except InputError as error:  # a user's own agent is at fault, which need not end the game
            self.screen.say(str(error), error.zh, "red")
        else:
            if self.odds:
                self.screen.say(f"{self.advisor.name} would play:", f"{self.advisor.name} 的建议：")
                self.screen.show(*(Text.assemble(f"{chance:8.1%}  ", self._entry(move)) for move, chance in advice))
            else:
                self.screen.show(Text.assemble(self.screen.words("Hint: ", "提示："), self._entry(advice[0][0])))
