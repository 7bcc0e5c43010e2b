"""A real server on 127.0.0.1, in a thread of this process."""

import http.client
import json
import threading
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from cardgym.cli.web.api import Api
from cardgym.cli.web.offers import Offers
from cardgym.cli.web.server import listen, make_app, make_server


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage

    @property
    def json(self):
        return json.loads(self.text)


class Site:
    def __init__(self, port, stop):
        self.port, self.stop, self.url = port, stop, f"http://127.0.0.1:{port}/"

    def ask(self, path, content=None, **headers):
        """A GET; or with content, a POST of bytes or of JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if isinstance(content, dict):
            content, headers = json.dumps(content).encode(), {"Content-Type": "application/json"} | headers
        connection.request("GET" if content is None else "POST", path, content, headers)
        with connection.getresponse() as response:
            reply = Reply(response.status, response.read().decode(), response.headers)
        connection.close()
        return reply

    def ok(self, path, content=None):
        reply = self.ask(f"/api/{path}", content)
        assert reply.status == 200, reply.text
        return reply.json

    def sit(self, env, agents, seed=3, advisor="random", **more):
        return self.ok("tables", {"env": env, "agents": agents, "seed": seed, "advisor": advisor, **more})

    def step(self, table, step, move=""):
        return self.ok(f"tables/{table['id']}/{step}", {"version": table["version"], "move": move})


@contextmanager
def serving(agents=(), records=None, names=()):
    server = make_server(make_app(Api(Offers(agents), records), names))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)

        def stop():
            server.should_exit = True
            thread.join()

        site = Site(listener.getsockname()[1], stop)
        thread.start()
        try:
            yield site
        finally:
            stop()


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        yield site


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """`with serve(...) as site`: a server of the test's own, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return serving
