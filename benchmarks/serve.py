"""How soon `cardgym serve` is ready, and how soon it answers a move, also while a search runs at another table.

    python benchmarks/serve.py

The start is compared with importing the libraries that it needs, and a move during a search with one at rest.
"""

import http.client
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

GAME = "DouDizhuPlay-v0"
STARTS, MOVES = 3, 40


def ask(port: int, path: str, content: dict[str, object] | None = None) -> Any:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        method, body = ("GET", None) if content is None else ("POST", json.dumps(content).encode())
        connection.request(method, f"/api/{path}", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())


@contextmanager
def server() -> Iterator[int]:
    """Yields the port, once the page has all that it needs for its first screen."""
    command = [sys.executable, "-m", "cardgym", "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = int(re.findall(r":(\d+)/", process.stdout.readline())[0])
            ask(port, "games")
            yield port
        finally:
            process.terminate()


def start_seconds() -> tuple[float, float]:
    """Of the server, and of its libraries alone."""
    began = time.perf_counter()
    with server():
        ready = time.perf_counter() - began
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import fastapi, gymnasium, numba, tyro, uvicorn"], check=True)
    return ready, time.perf_counter() - began


def move_seconds(port: int) -> float:
    """The median, over first moves that are each taken back."""
    table = ask(port, "tables", {"env": GAME, "agents": [None, "random", "random"], "advisor": "random", "seed": 0})
    times = []
    for _ in range(MOVES):
        move, began = {"version": table["version"], "move": table["choices"][0]["text"]}, time.perf_counter()
        table = ask(port, f"tables/{table['id']}/move", move)
        times.append(time.perf_counter() - began)
        table = ask(port, f"tables/{table['id']}/undo", {"version": table["version"]})
    return statistics.median(times)


def keep_searching(port: int, begun: threading.Event, stop: threading.Event) -> None:
    table = ask(port, "tables", {"env": GAME, "agents": ["pretrained+search"] * 3, "advisor": "random", "seed": 0})
    while not stop.is_set():
        step = "next" if table["scene"]["payoffs"] else "advance"
        table = ask(port, f"tables/{table['id']}/{step}", {"version": table["version"]})
        begun.set()


def main() -> None:
    ready, imports = map(statistics.median, zip(*(start_seconds() for _ in range(STARTS)), strict=True))
    print(f"ready in {ready:.2f} s: {ready / imports:.2f} times the import of its libraries")
    begun, stop = threading.Event(), threading.Event()
    with server() as port:
        at_rest = move_seconds(port)
        searcher = threading.Thread(target=keep_searching, args=(port, begun, stop))
        searcher.start()
        begun.wait()
        busy = move_seconds(port)
        stop.set()
        searcher.join()
    print(f"a move takes {1000 * at_rest:.0f} ms, and {1000 * busy:.0f} ms during a search: {busy / at_rest:.1f} times")


if __name__ == "__main__":
    main()
