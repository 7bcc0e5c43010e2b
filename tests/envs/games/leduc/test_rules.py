import pytest
from tabletalk import after

from cardgym.envs import IllegalMove

LEDUC = "Leduc-v0"


@pytest.mark.parametrize(
    ("hands", "moves", "won"),
    [
        (["JS", "KS", "JH"], "raise call raise raise call", 11),
        (["JS", "KS", "QH"], "call raise raise call call raise raise call", -13),
        (["QS", "QH", "KS"], "raise call raise call", 0),
        (["KS", "JS", "QH"], "raise raise fold", -3),
    ],
    ids=["a pair beats a king", "the most that can be lost", "equal ranks share", "a fold loses what was paid"],
)
def test_payoffs(hands, moves, won):
    assert after(LEDUC, hands, *moves.split()).payoffs.tolist() == [won, -won]


def test_seat_0_opens_the_second_round_whoever_closed_the_first():
    assert after(LEDUC, None, "call", "raise", "call").to_act == after(LEDUC, None, "raise", "call").to_act == 0


@pytest.mark.parametrize(("moves", "cause"), [(["fold"], "a call is free"), (["raise"] * 3, "its two raises")])
def test_an_illegal_move_is_explained(moves, cause):
    with pytest.raises(IllegalMove, match=cause):
        after(LEDUC, None, *moves)


def test_the_usual_words_of_poker_are_read():
    assert [move.text for move in after(LEDUC, None, "check", "bet", "加注", "跟注", "过牌").log()] == [
        *("call", "raise", "raise", "call", "call")
    ]
