import pytest

from cardgym.envs import Table
from cardgym.envs.replay import moments

TWO_HANDS = [(0, 0, False), (1, 0, False), (2, 0, True), (2, 1, False), (3, 1, True)]


@pytest.mark.parametrize(("first_hand", "expected"), [(0, TWO_HANDS), (1, TWO_HANDS[3:]), (2, [])])
def test_each_hand_is_shown_from_its_deal_to_its_end(first_hand, expected):
    table = Table("HighCard-v0", 0, players=2, rounds=5)
    for move in ["bet 20", "fold", "fold"]:
        table.play(move)
    found = list(moments(table.record(), first_hand))
    assert [(moment.moves, moment.hand_number, moment.hand.done) for moment in found] == expected
