import io
import json

import pytest

from cardgym.envs import Table


def test_it_prints_the_winning_moves_and_a_line_that_is_worth_as_much(cli):
    result = json.loads(cli("endgame", "3BR", "4", "5", "--json").stdout)
    assert result["values"] == {"BR": 4, "B": 2, "R": 2, "3": -2}
    table = Table.from_endgame("DouDizhuPlay-v0", ["3BR", "4", "5"])
    for seat, move in result["line"]:
        assert seat == table.to_act
        table.play(move)
    assert table.payoffs[0] == 4
    shown = cli("endgame", "3BR", "4").stdout
    assert "Seat 0 wins with: BR, " in shown and "seat 2" not in shown.partition("A best line")[2]
    assert "没有必胜的走法" in cli("endgame", "3", "45", "--to-act", 1, "--to-beat", 0, "A", "--lang", "zh").stdout


@pytest.mark.parametrize(
    ("typed", "ending"), [("hint\nK\nA\n3\n", "You win!"), ("3\n", "You lose."), ("quit\n", "quit")]
)
def test_it_plays_the_other_side_and_punishes_a_mistake(cli, monkeypatch, typed, ending):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    done = cli("endgame", "3A", "K", "--play")
    assert done.returncode == 0 and done.stdout.strip().endswith(ending)
    assert ("You cannot play 'K'" in done.stdout and "wins with: A" in done.stdout) == ("hint" in typed)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["KKK", "KK"], "one K too many"),
        (["34"], "2 to 3"),
        (["34", "56", "--to-beat", 1, 78], "78, is not a combination"),
        (["3344556789TJQQK", "345667788TTJJQ", "--max-nodes", 1000], "more than 1,000 nodes"),
        (["3S", "4S", "--env", "HighCard-v0"], "cannot be taken up"),
        (["34", "56", "--seat", 1], "only with --play"),
    ],
)
def test_a_mistake_is_one_line_with_the_cause(cli, words, cause):
    done = cli("endgame", *words)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1
