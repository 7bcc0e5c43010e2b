import json

import pytest

TYPED = ["advise", "--env", "DouDizhuPlay-v0", "--agent", "planner", "--worlds", 4, "--seat", 1]
HAND = ["--hand", "3445789TTJQQKKA2B", "--shown", "56R"]


def test_it_lists_every_answer_to_a_pair_with_its_worth(cli):
    advice = json.loads(cli(*TYPED, *HAND, "--moves", "33", "--json").stdout)["advice"]
    assert {each["move"] for each in advice} == {"44", "TT", "QQ", "KK", "pass"}
    assert all(list(each) == ["move", "probability", "payoff", "win_rate", "cost", "margin"] for each in advice)
    printed = cli(*TYPED, *HAND, "--moves", "33").stdout
    assert [line.split()[-1] for line in printed.splitlines()[-5:]] == [each["move"] for each in advice]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([*HAND], "it is the turn of seat 0"),
        ([*HAND, "--moves", "KKK"], "KKK"),
        ([*HAND, "--moves", "33", "55"], "55"),
        (["--hand", HAND[1], "--moves", "33"], "bottom"),
        ([*HAND, "--moves", "33", "--worlds", "0"], "worlds"),
    ],
)
def test_a_position_that_cannot_be_advised_is_one_line_with_the_cause(cli, flags, cause):
    result = cli(*TYPED, *flags)
    assert result.returncode == 2 and cause in result.stderr and result.stderr.count("\n") == 1


def test_it_advises_and_refuses_in_chinese(cli):
    assert "不出" in cli(*TYPED, *HAND, "--moves", "33", "--lang", "zh").stdout.split("期望得分")[1]
    assert "现在轮到座位 0" in cli(*TYPED, *HAND, "--lang", "zh").stderr


@pytest.mark.parametrize("moves", ["3,pass,pass", "3，不出，不出", "3;pass;pass"])
def test_moves_with_commas_between_them_read_as_those_with_spaces(cli, moves):
    flags = [*TYPED[:-1], 0, "--hand", "33445789TTJQQKKA2", "--shown", "56R", "--moves"]
    done = cli(*flags, moves)
    assert done.returncode == 0 and done.stdout == cli(*flags, "3", "pass", "pass").stdout


NOW = ["--held", "4499KA2", "--unseen", "3355TJQ2R", "--to-beat", 0, 88, "--cards-left"]


def test_the_cards_held_now_are_enough_and_it_says_what_that_costs(cli):
    advice = json.loads(cli(*TYPED, *NOW, 4, 7, 5, "--json").stdout)["advice"]
    assert {each["move"] for each in advice} == {"99", "pass"}
    assert "Without the earlier moves" in cli(*TYPED, *NOW, 4, 7, 5).stdout
    assert "合计 10" in cli(*TYPED, *NOW, 4, 7, 6, "--lang", "zh").stderr
    assert "give either hand" in cli(*TYPED, *HAND, *NOW, 4, 7, 5).stderr
