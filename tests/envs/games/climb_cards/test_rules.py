from functools import partial

import pytest
import tabletalk

from cardgym.agents import evaluate

after = partial(tabletalk.after, "ClimbCards-v0")
HANDS = ["3S KD", "3H RJ", "4C 5C"]


def test_the_leader_may_not_pass():
    assert after(HANDS).legal_moves() == ["3S", "KD"]


def test_an_equal_rank_does_not_beat_the_top_card():
    assert after(HANDS, "3S").legal_moves() == ["RJ", "pass"]


def test_the_first_seat_with_no_cards_wins_at_once():
    table = after(HANDS, "3S", "pass", "4C", "KD")
    assert (table.done, table.to_act, table.payoffs.tolist()) == (True, -1, [1, -0.5, -0.5])


def test_aces_are_lowest_and_jokers_highest():
    assert after(["RJ AS BJ 2D KC", "3H", "4H"]).legal_moves() == ["AS", "2D", "KC", "BJ", "RJ"]


def test_a_seat_that_passed_may_play_later_in_the_trick():
    assert after(["3S 6D 7D", "8H 9H", "4C 5C"], "3S", "pass", "4C", "6D").legal_moves() == ["8H", "9H", "pass"]


def test_the_seat_that_played_last_leads_when_the_others_have_passed():
    table = after(HANDS, "3S", "RJ", "pass", "pass")
    assert (table.to_act, table.legal_moves()) == (1, ["3H"])


def test_playing_one_of_two_equal_ranks_keeps_the_other():
    assert after(["7H 7S", "2H", "2C"], "7S", "pass", "pass").legal_moves() == ["7H"]


def test_forced_play_allows_a_pass_only_without_a_higher_card():
    assert after(HANDS, "3S", forced_play=True).legal_moves() == ["RJ"]
    assert after(HANDS, "3S", "RJ", forced_play=True).legal_moves() == ["pass"]


def test_hearts_as_king_sort_and_play_as_kings():
    hands, skills = ["KS 9H 2H KD QS", "KC BJ"], ["hearts_as_king", None]
    assert after(hands, players=2, skills=skills).legal_moves() == ["QS", "KD", "2H", "9H", "KS"]
    assert after(hands, "2H", players=2, skills=skills).legal_moves() == ["BJ", "pass"]


@pytest.mark.parametrize(("top", "beaten"), [("TS", False), ("JS", True), ("QS", True), ("KS", True), ("BJ", False)])
def test_diamonds_beat_faces_and_nothing_else(top, beaten):
    table = after([f"{top} AS", "2D 2C"], top, players=2, skills=[None, "diamonds_beat_faces"])
    assert table.legal_moves() == ["2D"] * beaten + ["pass"]


def test_a_low_diamond_does_not_lower_the_top_rank():
    table = after(["QS JH QH KH", "2D 2C"], "QS", "2D", players=2, skills=[None, "diamonds_beat_faces"])
    assert table.legal_moves() == ["KH", "pass"]


@pytest.mark.parametrize(
    ("agent", "opponents", "by_seat", "mean"),
    [
        ("largest", "largest", [0.3398, 0.3485, 0.3125], 0.333),
        ("largest", "smallest", [0.1003, 0.0579, 0.0535], 0.071),
        ("smallest", "largest", [0.8075, 0.6175, 0.6271], 0.684),
        ("smallest", "smallest", [0.4558, 0.3101, 0.2346], 0.333),
        ("random", "random", [0.3965, 0.3053, 0.2981], 0.333),
    ],
)
@pytest.mark.slow
def test_win_rates_of_the_baselines(agent, opponents, by_seat, mean):
    result = evaluate(agent, "ClimbCards-v0", opponents, deals=40_000)  # a standard error of at most 0.0025
    assert [score.win_rate for score in result.by_seat] == pytest.approx(by_seat, abs=0.008)
    assert result.win_rate == pytest.approx(mean, abs=0.005)
