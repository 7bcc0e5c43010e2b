import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the command does: the other tests have a core too
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports usage by default

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the `cardgym` command in this process, in an empty folder. It has `returncode`, `stdout` and `stderr`."""
    from cardgym.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return subprocess.CompletedProcess(words, status, *capsys.readouterr())

    return run


@pytest.fixture
def python(tmp_path):
    """Run a new interpreter in an empty folder."""

    def run(*words, env=(), cwd=tmp_path, **keywords):
        command = [sys.executable, *map(str, words)]
        environment = os.environ | dict(env)
        return subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600, **keywords
        )

    return run


@pytest.fixture
def quick_reports(request, monkeypatch, tmp_path):
    """Most of a tiny run's time would go to its curve and its final table. Tests marked slow keep the real ones."""
    from cardgym.agents.training import logger
    from cardgym.agents.training.study import seeds

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logger, "SECONDS_BETWEEN_POINTS", (600, 600))  # on a busy machine too, only first and last
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(logger, "draw_curves", lambda *_: b"")
        monkeypatch.setattr(logger, "CURVE_DEALS", 50)
        monkeypatch.setattr(seeds, "FINAL_DEALS", 200)
