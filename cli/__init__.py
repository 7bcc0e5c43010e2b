"""The `cardgym` command. Each subcommand is a module with a dataclass `Args` and a function `run`."""

import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr

import cardgym
from cardgym.envs.errors import InputError, quoted, unknown

from .output import escape
from .streams import BestEffortStream, discard, is_closed_pipe, tolerate_any_encoding

COMMANDS = {
    "train": "train an agent",
    "evaluate": "measure an agent against opponents, with error bars",
    "tournament": "play every agent against every other",
    "cross-play": "play every agent with every other as its partner",
    "exploitability": "how much a best response gains against an agent",
    "solve": "approach an equilibrium of a small game with CFR",
    "play": "play at the keyboard, or watch agents",
    "advise": "say what each move is worth, in a position that you type in",
    "endgame": "solve a puzzle with open hands, or play it against the solver",
    "serve": "play and review in the browser",
    "join": "seat an agent at a server that uses the Guandan competition's protocol",
    "host": "run such a server, for other people's bots",
    "replay": "print, check or animate recorded episodes",
    "plot": "draw the learning curves of runs",
    "export": "write a trained network as an ONNX model",
    "deal": "shuffle and show a deal",
    "rules": "print a game's rules",
    "list": "show the environments, their options and agents",
}
_MODULES = {  # for the commands whose module has another name
    "evaluate": "matches.evaluate",
    "tournament": "matches.tournament",
    "cross-play": "matches.cross_play",
    "join": "protocol.join",
    "host": "protocol.host",
}
FAILURE, MISTAKE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, as the shell would.

    Args:
        argv: The arguments after `cardgym`. By default, `sys.argv[1:]`.

    Returns:
        The exit status: 0 for success, 2 for invalid input, 1 for an error of the operating system, and 130 after
        Ctrl-C. An error is reported in one line on standard error.

    Example:
        >>> main(["deal", "--env", "HighCard-v0", "--rule", "players=9"])
        2
    """
    name, *flags = (sys.argv[1:] if argv is None else argv) or ["--help"]
    tolerate_any_encoding()
    # By default torch's threads spin while they wait for each other, which stalls a run if another program has a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # torch reads it on import
    with warnings.catch_warnings(), redirect_stderr(BestEffortStream(sys.stderr)):
        warnings.showwarning = _show_warning
        try:
            status = _run(name, flags)
            print(end="", flush=True)
        except InputError as error:
            print(f"error: {escape(str(error))}", file=sys.stderr)
            status = MISTAKE
        except KeyboardInterrupt:
            status = INTERRUPTED
        except OSError as error:
            if is_closed_pipe(error):
                status = 0
            else:
                where = f": {quoted(str(error.filename), 200)}" if error.filename else ""
                print(f"error: {escape(error.strerror or str(error))}{where}", file=sys.stderr)
                status = FAILURE
        try:
            print(end="", flush=True)
        except OSError:
            discard(sys.stdout)
    return status


def _run(name: str, flags: list[str]) -> int:
    if name in ("-h", "--help"):
        print("usage: cardgym COMMAND [--help] ...\n")
        print("\n".join(f"  {command:16}{purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name == "--version":
        print(f"cardgym {cardgym.__version__}")
        return 0
    name = name.replace("_", "-")  # as in flags
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    from cardgym.agents.runs.folder import started_by  # a slow import, which --version does not need

    from .parsing import parse

    command = importlib.import_module(f".commands.{_MODULES.get(name, name)}", __package__)
    try:
        args = parse(command, f"cardgym {name}", flags)
    except SystemExit as stop:
        return int(stop.code or 0)
    with started_by(["cardgym", name, *flags]):
        return command.run(args) or 0


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {escape(str(message))}", file=sys.stderr)
