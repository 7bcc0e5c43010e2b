import re
import signal
import socket
import subprocess
import sys
import urllib.request
from types import SimpleNamespace

import pytest

from cardgym.cli.commands import serve
from cardgym.cli.web.server import listen


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = cli("serve", "--no-browser", "--port", port := other.getsockname()[1])
    assert done.returncode == 2 and f"port {port} is taken" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--port", 70000], "--port"),
        (["--records", "missing.jsonl"], "cannot read missing.jsonl"),
        (["--records", "."], "plain file"),
        (["--agents", "runs/missing"], "no folder"),
    ],
)
def test_a_mistake_is_told_before_it_listens(cli, flags, cause):
    done = cli("serve", "--no-browser", *flags)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize(("flags", "host"), [([], "127.0.0.1"), (["--host", "0.0.0.0"], "0.0.0.0")])
def test_only_another_host_opens_it_further_and_that_warns(cli, monkeypatch, flags, host):
    asked = []
    monkeypatch.setattr(serve, "listen", lambda host, port: asked.append(host) or listen("127.0.0.1", 0))
    monkeypatch.setattr(serve, "make_server", lambda app: SimpleNamespace(run=lambda sockets: None))
    done = cli("serve", "--no-browser", *flags)
    assert asked == [host] and ("there is no password" in done.stderr) == bool(flags)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_serves_the_page_until_ctrl_c(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "cardgym", "serve", "--no-browser", "--port", "0"],
        cwd=tmp_path,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}main.js") as reply:
                assert reply.headers.get_content_type() == "text/javascript"
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)
