"""`cardgym replay`."""

import io
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from PIL import Image
from rich.text import Text

from cardgym.agents.moves import hand_played
from cardgym.envs import InputError, Table
from cardgym.envs.errors import check_int
from cardgym.envs.record_files import read_lines
from cardgym.envs.render.picture import draw

from ..image_files import check_image_path, write_image
from ..output import escape, print_json
from ..terminal.rule_pages import PAGES
from ..terminal.screen import Language, Screen
from ..terminal.table_view import TableView

MAX_FRAMES = 300
FAULTS_NAMED = 100
_MOVE_MS, _RESULT_MS = 1000, 3000


@dataclass(kw_only=True)
class Args:
    """Print recorded episodes move by move, and check each against the engine."""

    file: tyro.conf.Positional[Path]
    """A file that --record wrote."""
    line: int | None = None
    """Replay only the episode on this line, counted from 1."""
    seat: int | None = None
    """Show what this seat saw. By default every card is shown."""
    check: bool = False
    """Only check the episodes, and print how many are good."""
    gif: Path | None = None
    """Write an animation of the first good episode."""
    png: Path | None = None
    """Write a picture of the first good episode."""
    move: int | None = None
    """Take that picture after this many moves. By default, after the last."""
    lang: Language = "en"
    """English or Chinese."""
    json: bool = False
    """Check the episodes, and print one JSON object with their payoffs."""


def run(args: Args) -> int:
    _check_flags(args)
    screen, faults, episodes = Screen("en" if args.json else args.lang), [], []
    good = bad = 0
    first: dict[str, Any] = {}
    for line in read_lines(args.file):
        if args.line not in (None, line.number):
            continue
        try:
            table = Table.from_record(record := line.record())
        except InputError as error:
            if (bad := bad + 1) <= FAULTS_NAMED:
                faults.append({"line": line.number, "error": str(error)})
                print(escape(f"error: {args.file}, line {line.number}: {error}"), file=sys.stderr)
        else:
            good, first = good + 1, first or record
            if args.json:
                figures = {"env": table.game.id, "done": table.done, "payoffs": table.payoffs.tolist()}
                episodes.append({"line": line.number, **figures})
            elif not args.check:
                _print_episode(screen, record, line.number, args.seat)
        if args.line:
            break
    if not good:
        where = f" on line {args.line}" if args.line else ""
        raise InputError(f"{args.file} has no {'good ' * bool(bad)}record{where}")
    _write_pictures(args, first)
    if args.json:
        print_json({"good": good, "bad": bad, "episodes": episodes, "errors": faults})
    else:
        screen.say(
            f"{good:,} episode{'s agree' if good > 1 else ' agrees'} with the engine"
            + (f"; {bad:,} line{'s do' if bad > 1 else ' does'} not." if bad else "."),
            f"{good:,} 条记录与引擎一致" + (f"，另有 {bad:,} 行有误。" if bad else "。"),
        )
    return 2 if bad else 0


def _check_flags(args: Args) -> None:
    for flag, number, low in (("--line", args.line, 1), ("--seat", args.seat, 0), ("--move", args.move, 0)):
        if number is not None:
            check_int(flag, number, low)
    if args.move is not None and args.png is None:
        raise InputError("--move chooses the moment of a picture, so it needs --png FILE")
    for ending, path in (("gif", args.gif), ("png", args.png)):
        if path is not None:
            check_image_path(f"--{ending}", path, [ending])


def _positions(record: dict[str, Any]) -> Iterator[tuple[int, Table]]:
    """Each hand as dealt and after each of its moves, with the number of moves that the episode has had."""
    table = Table.dealt_as(record)
    yield 0, table
    for number, move in enumerate(record["moves"], 1):
        before, table = table, table.clone()
        table.play(move)
        yield number, (hand := hand_played(before, table))
        if hand.done and not table.done and number < len(record["moves"]):
            yield number, table


def _print_episode(screen: Screen, record: dict[str, Any], line: int, seat: int | None) -> None:
    game = Table.dealt_as(record).game
    view = TableView(screen, game, None if seat is None else check_int("--seat", seat, 0, game.players - 1), {})
    title = screen.phrase(PAGES[game.id].name) + screen.dot + screen.words(f"line {line}", f"第 {line} 行")
    totals, moves = np.zeros(game.players), []
    for _, hand in _positions(record):
        if log := hand.log(seat):
            moves.append(view.move_line(log, len(log) - 1, numbered=True))
        else:
            screen.show(view.table(hand, title))
        if hand.done:
            totals += hand.payoffs
            screen.show(Text("\n").join(moves), view.table(hand, title))
            screen.show(view.result(hand.payoffs.tolist(), totals.tolist()), "")
            moves = []
    if not hand.done:
        screen.show(*moves)
        screen.say("The record stops before the end of this hand.", "记录到此为止，这一局没有打完。")
        screen.show("")


def _write_pictures(args: Args, record: dict[str, Any]) -> None:
    if args.png:
        moves = len(record["moves"])
        wanted = moves if args.move is None else check_int("--move", args.move, 0, moves)
        hand = next(hand for number, hand in _positions(record) if number == wanted)
        Image.fromarray(draw(hand, args.seat)).save(content := io.BytesIO(), "png", optimize=True)
        write_image(args.png, content.getvalue())
    if args.gif:
        write_image(args.gif, _animation(record, args.seat))


def _animation(record: dict[str, Any], seat: int | None) -> bytes:
    hands = [hand for _, hand in islice(_positions(record), MAX_FRAMES + 1)]
    if len(hands) > MAX_FRAMES:
        warnings.warn(f"the animation shows only the episode's first {MAX_FRAMES} positions", stacklevel=2)
        hands.pop()
    # One palette for all, so that the felt does not flicker and a frame is stored as its change. The first and the
    # last position between them show backs and faces.
    palette = Image.fromarray(np.vstack([draw(hands[0], seat), draw(hands[-1], None)])).quantize(255)
    first, *rest = (
        Image.fromarray(draw(hand, seat)).quantize(palette=palette, dither=Image.Dither.NONE) for hand in hands
    )
    times = [_RESULT_MS if hand.done else _MOVE_MS for hand in hands]
    content = io.BytesIO()
    first.save(content, "gif", save_all=True, append_images=rest, duration=times if rest else times[0], loop=0)
    return content.getvalue()
