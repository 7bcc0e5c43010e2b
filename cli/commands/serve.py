"""`cardgym serve`."""

import socket
import threading
import warnings
import webbrowser
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from cardgym.envs import InputError
from cardgym.envs.errors import check_int
from cardgym.envs.record_files import read_lines

from ..web.api import Api
from ..web.guard import OWN_NAMES
from ..web.offers import Offers
from ..web.server import listen, make_app, make_server

_EVERY_ADDRESS = ("0.0.0.0", "::", "")


@dataclass(kw_only=True)
class Args:
    """Open a table in the browser: play any agent, review a game, or get advice for a position."""

    port: int = 8765
    """The port to listen on; 0 takes any that is free."""
    host: str = "127.0.0.1"
    """The address to listen on. Any other lets other machines in, with no password."""
    no_browser: bool = False
    """Only print the address."""
    agents: list[str] = field(default_factory=list)
    """Agents to offer besides the built-in ones and the runs under runs/: folders, or package.module:name."""
    records: Path | None = None
    """A file of records to offer for review."""


def run(args: Args) -> None:
    check_int("--port", args.port, 0, 65535)
    if args.records:
        _check_records(args.records)
    names = [] if args.host.lower() in OWN_NAMES else [args.host, socket.gethostname()]
    app = make_app(Api(Offers(args.agents), args.records), names)
    with listen(args.host, args.port) as listener:
        if names:
            warnings.warn(
                f"with --host {args.host}, anyone who can reach this machine can use the agents and read the records "
                "that it offers, and keep it busy: there is no password",
                stacklevel=1,
            )
        host = "localhost" if args.host in _EVERY_ADDRESS else f"[{args.host}]" if ":" in args.host else args.host
        address = f"http://{host}:{listener.getsockname()[1]}/" + "#/records" * bool(args.records)
        print(f"The table is at {address} (Ctrl-C stops it)", flush=True)
        if not args.no_browser:  # in a thread, since some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        make_server(app).run([listener])


def _check_records(path: Path) -> None:
    if path.exists() and not path.is_file():  # it is read anew for each request, which a pipe would not survive
        raise InputError(f"--records takes a plain file, which {path} is not")
    with closing(read_lines(path)) as lines:
        if next(lines, None) is None:
            raise InputError(f"{path} has no record")
