import io
import sys

import pytest


@pytest.fixture
def play(cli, monkeypatch):
    """`cardgym play` with these lines typed, and then the end of input."""

    def run(lines, *flags):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return cli("play", *flags)

    return run
