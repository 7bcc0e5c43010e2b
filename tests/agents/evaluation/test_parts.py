"""`workers` and `out`: a result does not depend on where or when its parts are played."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import processes
import psutil
import pytest

from cardgym.agents import (
    EvaluationInterrupted,
    Pool,
    Search,
    TextAgent,
    compare,
    cross_play,
    evaluate,
    load_agent,
    tournament,
)
from cardgym.envs import InputError, Table
from cardgym.envs.kit import SearchDefaults
from cardgym.envs.registry import game_class

C = "ClimbCards-v0"
TESTS = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(result, expected):
    assert result == expected
    for name, column in getattr(expected, "episodes", {}).items():
        assert np.array_equal(result.episodes[name], column)


class Lowest:
    """Counts the turns that it plays in the class, which copies share. With `limit`, it presses Ctrl-C."""

    turns, limit = 0, None

    def act(self, obs, mask):
        Lowest.turns += len(mask)
        if Lowest.limit is not None and Lowest.turns > Lowest.limit:
            raise KeyboardInterrupt
        return mask.argmax(axis=1)


@pytest.fixture
def turns_of(monkeypatch):
    def count(call, limit=None):
        monkeypatch.setattr(Lowest, "turns", 0)
        monkeypatch.setattr(Lowest, "limit", limit)
        try:
            return call(), Lowest.turns
        except EvaluationInterrupted as stop:
            return stop.result, Lowest.turns

    return count


def test_each_part_has_a_random_stream_of_its_own():
    """In Niuniu every turn has the same ten actions, so equal streams would give equal moves."""
    records = []
    evaluate("random", "Niuniu-v0", "random", 256, record=records.append)
    moves = [Table.from_record(record).played_actions for record in records[:256]]
    assert moves[:128] != moves[128:]


def test_an_agent_scores_the_same_in_every_form_against_random_play():
    class ByMoves:
        def move(self, position):
            return position.legal_moves()[0]

    forms = (Lowest, lambda obs, mask: mask.argmax(), ByMoves)
    assert len({evaluate(form, "Leduc-v0", "random", 150).payoff for form in forms}) == 1


def test_a_search_plays_alike_in_any_part():
    """Its moves depend only on the position and the match's seed, which an agent with the index 0 is given."""
    from cardgym.envs.core.chance import seed_key

    records, search = [], Search("smallest", 4, seed=seed_key(0, "evaluation", 0))
    evaluate("smallest+search:4", C, deals=24, record=records.append)
    for record in records[16:24]:
        table = Table.dealt_as(record)
        for move in record["moves"]:
            assert table.to_act != 0 or search.move(table.position()) == move
            table.play(move)


def test_a_transcripts_reply_is_not_reused_for_the_same_turn_of_another_part():
    def model(prompt):
        return "call"

    def played():
        agent = TextAgent(model, transcript="calls.jsonl", name="model")
        evaluate(agent, "Leduc-v0", lambda obs, mask: 1, 270)
        return agent

    first, again = played(), played()
    assert first.calls == first.replies == again.replies and again.calls == 0


def test_a_stopped_match_has_its_result_so_far_and_goes_on_to_that_of_an_unbroken_one(turns_of):
    def match(deals=1000, **keywords):
        return lambda: evaluate(Lowest, C, "random", deals, **keywords)

    whole, turns = turns_of(match())
    so_far, _ = turns_of(match(out="match"), limit=0.8 * turns)
    assert_same(so_far, turns_of(match(512))[0])
    resumed, turns_again = turns_of(match(out="match"))
    assert_same(resumed, whole)
    assert turns_again < 0.7 * turns


def test_more_deals_extend_a_match_and_fewer_are_taken_from_it():
    for deals in (200, 700, 300):
        assert_same(evaluate("random", C, "random", deals, out="match"), evaluate("random", C, "random", deals))


def test_a_record_file_gets_each_episode_once_however_often_the_match_is_stopped(turns_of):
    def match(**keywords):
        return lambda: evaluate(Lowest, "Leduc-v0", "random", 300, **keywords)

    _, turns = turns_of(match(record="whole.jsonl"))
    turns_of(match(out="match", record="parts.jsonl"), limit=turns + 10_000)
    Path("parts.jsonl").write_text("".join(Path("parts.jsonl").read_text().splitlines(keepends=True)[:400]))
    next(Path("match").rglob("128+128.npz")).unlink()
    turns_of(match(out="match", record="parts.jsonl"))
    assert Path("parts.jsonl").read_text() == Path("whole.jsonl").read_text()


def test_after_ctrl_c_the_record_has_the_finished_episodes_of_an_unfinished_part(turns_of):
    whole, stopped = [], []
    _, turns = turns_of(lambda: evaluate(Lowest, C, "random", 50, record=whole.append))
    result, _ = turns_of(lambda: evaluate(Lowest, C, "random", 50, record=stopped.append), limit=turns - 1)
    assert result is None and 100 < len(stopped) < 150 and all(record in whole for record in stopped)


def test_ctrl_c_while_records_are_written_loses_none_of_them(request):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    records = []

    def record(episode):
        if len(records) == 5:
            signal.raise_signal(signal.SIGINT)
        records.append(episode)

    with pytest.raises(EvaluationInterrupted) as stop:
        evaluate("random", C, "random", 300, record=record)
    assert len(records) == 3 * stop.value.result.deals == 384


def test_records_keep_their_order_across_parts():
    records = []
    compare("random", "caller", "Leduc-v0", "random", 150, record=records.append)
    assert [record["agents"][1] for record in records[300:]] == ["random"] * 150 + ["caller"] * 150
    assert all(records[deal]["chance"] == records[deal + 150 * block]["chance"] for deal, block in np.ndindex(150, 4))


def test_a_stopped_tournament_has_every_cell_on_the_first_deals():
    def stop_late(done):
        if done > 0.7:
            raise KeyboardInterrupt

    agents = ["random", "largest"]
    with pytest.raises(EvaluationInterrupted, match="goes on from match") as stop:
        tournament(agents, C, 4096, out="match", progress=stop_late)
    assert stop.value.result == tournament(agents, C, 2048)
    assert tournament(agents, C, 4096, out="match") == tournament(agents, C, 4096)


def test_a_damaged_part_is_played_again():
    whole = evaluate("random", C, "random", 300, out="match")
    first, second, third = Path("match").rglob("*.npz")
    first.write_bytes(first.read_bytes()[:100])
    second.write_bytes(second.read_bytes()[:150] + bytes(20) + second.read_bytes()[170:])
    third.write_bytes(b"")
    assert_same(evaluate("random", C, "random", 300, out="match"), whole)


def test_a_folder_of_format_1_is_read():
    shutil.copytree(TESTS / "stored" / "match-1", "match")
    before = {path: path.stat().st_mtime_ns for path in Path("match").rglob("*.npz")}
    assert_same(evaluate("smallest", C, "largest", 30, out="match"), evaluate("smallest", C, "largest", 30))
    assert before == {path: path.stat().st_mtime_ns for path in Path("match").rglob("*.npz")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"env_id": "DouDizhu-v0"}, "its game is 'DouDizhuPlay-v0'"),
        ({"scoring": "win"}, "its option scoring"),
        ({"agent": "random"}, "list of agents is .'smallest'"),
        ({"partner": "random"}, "list of agents"),
        ({"opponents": ["random", "random"]}, "list of agents"),
    ],
)
def test_a_folder_that_holds_another_match_is_refused(change, cause):
    match = {"agent": "smallest", "env_id": "DouDizhuPlay-v0", "opponents": "random", "deals": 5, "out": "match"}
    evaluate(**match)
    before = sorted(Path("match").rglob("*"))
    with pytest.raises(InputError, match=f"match holds another match: .*{cause}"):
        evaluate(**match | change)
    assert sorted(Path("match").rglob("*")) == before


def named_mine(function):
    function.__name__ = "mine"
    return function


@pytest.mark.parametrize(
    "wrap", [lambda agent: agent, lambda agent: Pool([agent, "random"]), lambda agent: Search(agent, 4)]
)
def test_a_changed_agent_is_refused_by_name_and_a_rewritten_one_is_not(wrap):
    evaluate(wrap(named_mine(lambda obs, mask: mask.argmax())), C, deals=2, out="match")
    evaluate(wrap(named_mine(lambda obs, mask: np.flatnonzero(mask)[0])), C, deals=3, out="match")
    with pytest.raises(InputError, match=r"mine.* has changed"):
        evaluate(wrap(named_mine(lambda obs, mask: np.flatnonzero(mask)[-1])), C, deals=3, out="match")


def test_a_search_is_refused_once_its_game_declares_other_defaults(monkeypatch):
    game = game_class(C)
    monkeypatch.setattr(game, "search_defaults", SearchDefaults(worlds=2))
    evaluate("smallest+search", C, deals=1, out="match")
    monkeypatch.setattr(game, "search_defaults", SearchDefaults(worlds=4))
    with pytest.raises(InputError, match=r"smallest\+search.* has changed"):
        evaluate("smallest+search", C, deals=2, out="match")


def test_a_stored_agent_that_was_trained_on_is_refused():
    agent = load_agent("pretrained", "Leduc-v0")
    agent.save("mine")
    evaluate("random", "Leduc-v0", "mine", 2, out="match")
    agent.weights = {name: values * 1.01 for name, values in agent.weights.items()}
    agent.save("mine")
    with pytest.raises(InputError, match="'mine' has changed"):
        evaluate("random", "Leduc-v0", "mine", 2, out="match")


def test_two_calls_on_one_folder_do_not_mix():
    def second_call(done):
        with pytest.raises(InputError, match="match is being played by another"):
            evaluate("random", C, deals=5, out="match")

    assert evaluate("random", C, deals=5, out="match", progress=second_call).deals == 5


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 2.5}, "workers must be"),
        ({"out": 3}, "not a path"),
        ({"out": "notes.txt"}, "is a file"),
        ({"out": "."}, "holds other files, such as notes.txt"),
        ({"out": "notes.txt/match"}, "cannot write"),
        ({"out": "match", "opponents": lambda obs, mask: 99}, "illegal action"),
        (
            {"out": "match", "workers": 2, "opponents": TextAgent(threading.Lock().acquire, name="locked")},
            "cannot be sent",
        ),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(wrong, cause):
    Path("notes.txt").write_text("mine")
    with pytest.raises(InputError, match=cause):
        evaluate("random", C, deals=5, **wrong)
    assert os.listdir() == ["notes.txt"]


THREADS = set()


def noting_its_thread(obs, mask):
    THREADS.add(threading.current_thread())
    return mask.argmax()


def test_joblibs_configuration_chooses_the_workers():
    with joblib.parallel_config(backend="threading", n_jobs=2):
        result = evaluate(noting_its_thread, C, "random", 300)
    assert THREADS and threading.current_thread() not in THREADS
    assert_same(result, evaluate(noting_its_thread, C, "random", 300))


def test_another_language_model_is_refused_without_a_call_to_either():
    def ask(prompt, model):
        calls.append(model)
        return "call"

    def match(**keywords):
        return evaluate(TextAgent(partial(ask, model="a"), **keywords), "Leduc-v0", deals=2, out="match")

    calls = []
    result = match(name="a")
    calls.clear()
    assert match(name="a") == result and result.fallback_rate is not None
    for other, cause in [({"name": "b"}, "another match"), ({"name": "a", "lang": "zh"}, "has changed")]:
        with pytest.raises(InputError, match=cause):
            match(**other)
    with pytest.raises(InputError, match="name="):
        evaluate(TextAgent(partial(ask, model="a")), "Leduc-v0", deals=2, out="unnamed")
    assert calls == []


@pytest.mark.slow
def test_two_workers_give_the_result_of_one():
    pool = Pool(["random", lambda obs, mask: mask.argmax()])
    for agent, opponents, deals in [("random", pool, 600), ("smallest+search:4", "random", 40)]:
        records, fractions = ([], []), []
        one = evaluate(agent, C, opponents, deals, record=records[0].append)
        two = evaluate(agent, C, opponents, deals, record=records[1].append, workers=2, progress=fractions.append)
        assert_same(two, one)
        assert records[0] == records[1] and fractions == sorted(fractions) and fractions[-1] == 1
    assert compare("random", pool, C, deals=300, workers=2) == compare("random", pool, C, deals=300)
    assert tournament(["random", pool], C, 300, workers=2) == tournament(["random", pool], C, 300)
    pairs = (["random", "pretrained"], "DouDizhuPlay-v0", "random", 150)
    assert cross_play(*pairs, workers=2) == cross_play(*pairs)


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced_and_one_that_always_dies_is_reported(tmp_path):
    def dies_once(obs, mask):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return mask.argmax()

    with pytest.warns(UserWarning, match="a worker died"):
        result = evaluate(dies_once, C, "random", 300, workers=2)
        with pytest.raises(InputError, match="died 3 times"):
            evaluate(lambda obs, mask: os._exit(1), C, "random", 300, workers=2)
    assert_same(result, evaluate(dies_once, C, "random", 300))


OWN_GAME_AND_MODELS = """
import torch
from sb3_contrib import MaskablePPO
import gymnasium
from cardgym.envs.kit import RowKernel
from cardgym.agents import Features, make_policy, register_network, register_policy, tournament
from cardgym.envs.registry import load_game

@register_network
def own_trunk(inputs, width):
    return torch.nn.Sequential(torch.nn.Linear(inputs, width), torch.nn.Tanh())

@register_policy
class OwnPolicy(torch.nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.layer = torch.nn.Linear(game.layout.size, game.actions)

    def forward(self, turns):
        return self.layer(turns.obs)[turns.rows, turns.actions]

@RowKernel
def describe(i, obs, actions, starts, features, action_features):
    features[i, 0] = obs[i, 0]
    for k in range(starts[i], starts[i + 1]):
        action_features[k, 0] = actions[k]

flag = Layout(Field("flag", 1, "0 or 1"))
register_agents("KuhnPoker-v0", features=[Features("own-1", flag, flag, describe)])

agents = {
    "features": make_policy(load_game("KuhnPoker-v0")).agent(),
    "policy": make_policy(load_game("KuhnPoker-v0"), policy=OwnPolicy).agent(),
    "lambda": lambda obs, mask: mask.argmax(),
    "heuristic": "honest",
    "model": MaskablePPO("MlpPolicy", gymnasium.make("KuhnPoker-v0"), seed=0),
    "network": make_policy(load_game("KuhnPoker-v0"), network="own_trunk", width=8).agent(),
}
assert tournament(agents, "KuhnPoker-v0", 200, workers=2) == tournament(agents, "KuhnPoker-v0", 200)
"""


@pytest.mark.slow
def test_a_scripts_own_game_and_models_reach_the_workers(python):
    game = (TESTS.parent / "examples/kuhn_poker/kuhn_poker.py").read_text("utf-8")
    Path("script.py").write_text(game + OWN_GAME_AND_MODELS, "utf-8")
    done = python("script.py")
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_command_that_is_stopped_goes_on_to_the_same_result(cli, stop):
    Path("slow.py").write_text(
        "import os, time\n"
        "def play(obs, mask):\n"
        "    if 'SLOW' in os.environ:\n"
        "        print('thinking')\n"
        "        time.sleep(0.0002)\n"
        "    return mask.argmax()\n"
    )
    match = ["evaluate", "--env", C, "--agent", "slow:play", "--opponents", "random", "--deals", "4000", "--json"]
    command = [sys.executable, "-m", "cardgym", *match, "--out", "match", "--workers", "2"]
    with open("log.txt", "w") as log:
        process = processes.start(command, env=os.environ | {"SLOW": "1"}, stdout=subprocess.PIPE, stderr=log)
    while len(list(Path().glob("match/parts/0/*.npz"))) < 3 and process.poll() is None:
        time.sleep(0.02)
    workers = psutil.Process(process.pid).children(recursive=True)
    if stop == "SIGINT":
        processes.send(process, signal.SIGINT)
        so_far = json.loads(process.communicate(timeout=60)[0])
        log = Path("log.txt").read_text()
        assert (process.returncode, so_far["finished"]) == (130, False) and 128 <= so_far["deals"] < 4000
        assert "To go on:\n  cardgym evaluate" in log and "Traceback" not in log and "warning" not in log
    else:
        process.kill()
        process.communicate(timeout=60)  # which waits for the workers too, since they hold the pipe
    assert workers and cli(*match, "--out", "match").stdout == cli(*match).stdout
    del sys.modules["slow"]
