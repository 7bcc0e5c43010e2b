import json
import os
import re
import subprocess
import sys

import processes
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cardgym.agents import Run
from cardgym.agents.runs.metrics import read_metrics
from cardgym.envs import ENV_IDS

TINY = ["--env", "ClimbCards-v0", "--tables", 32, "--rollout", 4, "--width", 16, "--threads", 1, "--steps", 256]


def settings_of(folder):
    return json.loads((folder / "settings.json").read_text())["settings"]


def test_a_run_leaves_its_files_and_the_command_that_gives_its_figures_again(cli, tmp_path):
    trained = cli("train", *TINY, "--rule", "hand_size=3", "--seed", 7)
    (run,) = (tmp_path / "runs" / "ClimbCards-v0").glob("*-s7")
    names = {"settings.json", "metrics.csv", "curve.png", "agent.json", "agent.safetensors", "checkpoint.safetensors"}
    assert {path.name for path in run.iterdir() if "tfevents" not in path.name} == names | {"model.zip"}
    assert [row["steps"] for row in read_metrics(run)] == [0, 256]
    assert [event.step for event in EventAccumulator(str(run)).Reload().Scalars("win_rate")] == [0, 256]

    rows = {line.split()[0]: line.split()[1:] for line in trained.stdout.splitlines() if line}
    assert {"smallest", "largest", "random"} <= rows.keys()
    again = cli(*processes.words_of(trained.stdout.splitlines()[-1])[1:])
    assert again.stdout.splitlines()[-1].split()[1:] == rows["smallest"]


def test_json_is_one_object_and_nothing_else(cli):
    result = json.loads(cli("train", *TINY, "--out", "run", "--json").stdout)
    assert (result["run"], result["steps"]) == ("run", 256)
    assert result["seconds"] > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_come_from_a_file_as_editors_save_it_and_flags_win(cli, tmp_path, encoding):
    lines = ["", 'Env = "ClimbCards-v0"', 'algo = "A2C"', "learning-rate = 0.01", "steps = 999", 'out = "run"', ""]
    lines += ["[Rules]", "players = 2", 'skills = ["none", "hearts_as_king"]']
    (tmp_path / "run.toml").write_bytes("\r\n".join(lines).encode(encoding))
    assert cli("train", "--config", "run.toml", *TINY[2:], "--rule", "hand_size=2").returncode == 0
    settings = settings_of(tmp_path / "run")
    assert (settings["algo"], settings["learning_rate"], settings["steps"]) == ("a2c", 0.01, 256)
    assert settings["rules"] == {"players": 2, "hand_size": 2, "forced_play": False, "skills": [None, "hearts_as_king"]}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--env"),
        (["--env", "ClimbCard-v0"], "Did you mean 'ClimbCards-v0'"),
        ([*TINY, "--rule", "handsize=3"], "Did you mean 'hand_size'"),
        ([*TINY, "--rule", "players=7"], "from 2 to 6"),
        ([*TINY, "--rule", "players"], "KEY=VALUE"),
        ([*TINY, "--algo", "pp0"], "Did you mean 'ppo'"),
        ([*TINY, "--opponents", "smalest"], "Did you mean 'smallest'"),
        ([*TINY, "--opponents", "random", "random", "random"], "one for each other seat"),
        ([*TINY, "--learning-rat", "0.1"], "--learning-rate"),
        ([*TINY, "--learning-rate", "nan"], "learning_rate must be a number"),
        ([*TINY, "--seed", "-1"], "seed must be a whole number"),
        ([*TINY, "--algo", "dqn", "--clip", "0.1"], "clip does not apply to dqn"),
        ([*TINY, "--device", "gpu"], "unknown device"),
        ([*TINY, "--config", "absent.toml"], "cannot read absent.toml"),
        ([*TINY, "--algo", "selfplay", "--init", "absent"], "not a training run"),
        (["--env", "DouDizhu-v0", "--tables", "16000000", "--rollout", "4096"], "GB of memory"),
        (["--resume", "absent"], "not a training run"),
        (["--resume", "x" * 300], "not a training run"),
        ([*TINY, "--out", "x" * 300], "cannot make the folder xxx"),
        ([*TINY, "--network", "absent"], "--import MODULE"),
        ([*TINY, "--features", "absent"], "has no features"),
        ([*TINY, "--snapshots", "101"], "from 0 to 100"),
        ([*TINY, "--pool", "snapshots", "--snapshots", "1"], "--snapshots 2 or more"),
        ([*TINY, "--pool", "smalest"], "Did you mean 'smallest'"),
        ([*TINY, "--algo", "selfplay", "--pool-share", "0.5"], "needs a pool"),
        ([*TINY, "--algo", "imitate"], "--teacher SPEC or --records FILE"),
        ([*TINY, "--algo", "imitate", "--records", "absent"], "absent: No such file"),
        ([*TINY, "--seeds", "1", "1"], "different seeds"),
        ([*TINY, "--seeds", "1", "--seed", "2"], "not both"),
        ([*TINY, "--seeds", "1", "--opponents", "smalest", "--out", "study"], "Did you mean 'smallest'"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(cli, tmp_path, flags, message):
    result = cli("train", *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step = 3", "Did you mean 'steps'"),
        ("steps = 2.5", "steps must be a whole number"),
        ("steps = true", "steps must be a whole number"),
        ("steps = 1\nSteps = 2", "twice"),
        ("rules = 3", "rules must be a table"),
        ("\nsteps 3", "line 2"),
    ],
)
def test_a_mistake_in_a_file_of_settings_is_named(cli, tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    result = cli("train", "--env", "ClimbCards-v0", "--config", "run.toml")
    assert result.returncode == 2
    assert "run.toml" in result.stderr and message in result.stderr


def default_of(flag, text):
    return re.search(rf"{flag} [A-Z].*?\((default: \S+)\)", " ".join(text.replace("│", "").split()))[1]


def test_help_shows_the_defaults_that_a_run_then_has(cli, tmp_path):
    flags = ["--env", "HighCard-v0", "--algo", "selfplay", "--rule", "chips=500"]
    text = cli("train", *flags, "--help").stdout
    cli("train", *flags, "--steps", 1, "--tables", 4, "--out", "run")
    settings = settings_of(tmp_path / "run")
    for name in ("width", "magnet", "reward_scale", "network"):
        assert default_of(f"--{name.replace('_', '-')}", text) == f"default: {settings[name]}"
    assert "--buffer-size" not in text and "--buffer-size" in cli("train", "--help").stdout
    assert "Units in a hidden layer" in text and "None" not in text + cli("train", "--help").stdout


def test_a_tilde_in_a_config_is_the_home_folder(cli, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "first.toml").write_text('out = "~/first"')
    (tmp_path / "second.toml").write_text('out = "~/second"\ninit = "~/first"\nopponents = "~/first"')
    assert [cli("train", *TINY, "--config", f"{name}.toml").returncode for name in ("first", "second")] == [0, 0]
    assert Run("~/second").folder == tmp_path / "home" / "second" and not (tmp_path / "~").exists()


@pytest.mark.slow
def test_a_run_whose_output_is_closed_goes_on_to_its_end(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    # The clock jumps, so that a line of progress is due at every update.
    script = (
        "import itertools, sys, types; from cardgym.cli import main, output; "
        "output.time = types.SimpleNamespace(monotonic=itertools.count(0, 60).__next__); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "train", *map(str, TINY), "--out", "run"]
    subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer, timeout=600)
    os.close(writer)
    assert Run(tmp_path / "run").steps == 256


def test_out_never_overwrites(cli, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "notes.txt").write_text("mine")
    for out in ("run", "run/notes.txt"):
        result = cli("train", *TINY, "--out", out)
        assert result.returncode == 2 and "already exists" in result.stderr
    assert [path.read_text() for path in (tmp_path / "run").iterdir()] == ["mine"]


def test_a_run_has_one_trainer_at_a_time(cli, tmp_path):
    from cardgym.agents.runs.folder import sole_writer

    cli("train", *TINY, "--out", "run")
    with sole_writer(tmp_path / "run"):
        assert "another process" in cli("train", "--resume", "run").stderr


def test_list_shows_options_and_agents(cli):
    listed = json.loads(cli("list", "--json").stdout)["environments"]
    assert list(listed) == list(ENV_IDS)
    assert listed["ClimbCards-v0"]["options"]["hand_size"]["default"] == 5
    assert {"random", "largest", "smallest", "baseline"} <= set(listed["ClimbCards-v0"]["agents"])
    assert "bet_sizes" in cli("list", "--env", "HighCard-v0").stdout
    assert "Did you mean 'list'" in cli("lst").stderr


def test_deal_prints_a_whole_deck_in_order(cli):
    def piles(*flags):
        return [line.split(": ")[1].split() for line in cli("deal", "--seed", 3, *flags).stdout.splitlines()]

    def rank(card):
        return "3456789TJQKA2BR".index(card[0])

    dealt = piles()
    assert [len(pile) for pile in dealt] == [17, 17, 17, 3]
    assert len({card for pile in dealt for card in pile}) == 54
    assert all(pile == sorted(pile, key=rank) for pile in dealt)
    assert piles("--descending") == [pile[::-1] for pile in dealt]
    assert [len(pile) for pile in piles("--env", "Niuniu-v0", "--rule", "players=2")] == [5, 5]


@pytest.mark.slow
@pytest.mark.parametrize(("given", "expected"), [({}, "PASSIVE"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "ACTIVE")])
def test_torch_is_imported_with_threads_that_do_not_spin_unless_the_user_says_so(python, monkeypatch, given, expected):
    monkeypatch.delenv("OMP_WAIT_POLICY")
    code = """
import os, sys

def report(event, arguments):
    if event == "import" and arguments[0] == "torch":
        sys.exit(os.environ.get("OMP_WAIT_POLICY"))

sys.addaudithook(report)
from cardgym.cli import main
main(["train", "--env", "ClimbCards-v0", "--steps", "1"])
"""
    assert python("-c", code, env=given).stderr.strip() == expected
