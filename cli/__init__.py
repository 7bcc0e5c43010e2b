"""The `cardgym` command. Each subcommand is a module with a dataclass `Args` and a function `run`."""

import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import cardgym
from cardgym.envs.errors import InputError, unknown

from .output import escape, tolerate_any_encoding

COMMANDS = {
    "train": "train an agent",
    "evaluate": "measure an agent against opponents, with error bars",
    "tournament": "play every agent against every other",
    "exploitability": "how much a best response gains against an agent",
    "solve": "approach an equilibrium of HighCard with CFR",
    "play": "play at the keyboard, or watch agents",
    "replay": "print, check or animate recorded episodes",
    "plot": "draw the learning curves of runs",
    "deal": "shuffle and show a deal",
    "rules": "print a game's rules",
    "list": "show the environments, their options and agents",
}
MISTAKE, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A user's mistake is one message on standard error, and status 2."""
    name, *flags = (sys.argv[1:] if argv is None else argv) or ["--help"]
    tolerate_any_encoding()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _run(name, flags)
        sys.stdout.flush()
    except InputError as error:
        print(f"error: {escape(str(error))}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _run(name: str, flags: list[str]) -> int:
    if name in ("-h", "--help"):
        print("usage: cardgym COMMAND [--help] ...\n")
        print("\n".join(f"  {command:16}{purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name == "--version":
        print(f"cardgym {cardgym.__version__}")
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    import tyro

    command = importlib.import_module(f".commands.{name}", __package__)
    config = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    try:
        args = tyro.cli(command.Args, prog=f"cardgym {name}", args=flags, config=config)
    except SystemExit as stop:
        return int(stop.code or 0)
    return command.run(args) or 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {escape(str(message))}", file=sys.stderr)
