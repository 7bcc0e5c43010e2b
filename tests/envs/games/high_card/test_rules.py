from functools import partial

import numpy as np
import pytest
import tabletalk
from hypothesis import given
from tabletalk import RULES, SEEDS, deals, random_play

from cardgym.envs import Table

after = partial(tabletalk.after, "HighCard-v0")
HANDS = ["9S", "9H", "2C"]


def test_a_short_all_in_refunds_the_others():
    table = after(["2D", "KS", "AH"], "bet 20", "call", "all-in", chips=(1000, 1000, 20))
    assert (table.done, table.payoffs.tolist()) == (True, [-20, -20, 40])


def test_a_compare_costs_the_stake_and_the_lower_suit_is_out():
    assert after(HANDS, "compare +1", "fold").payoffs.tolist() == [10, -5, -5]


def test_a_compare_needs_a_live_seat():
    moves = after(HANDS, "call", "fold", "call").legal_moves()
    assert [move for move in moves if "compare" in move] == ["compare +2"]


def test_a_compare_shows_neither_card():
    table = after(HANDS, "compare +1")
    assert "9H" not in table.describe(0)
    assert "9S" not in table.describe(1)


def test_a_bet_is_above_the_stake_and_below_the_chips_left():
    moves = after(HANDS, "bet 20", chips=105).legal_moves()
    assert moves == ["fold", "call", "all-in", "bet 50", "compare +1", "compare +2"]


@pytest.mark.parametrize("chips", [5, 10])
def test_a_seat_with_no_more_than_the_stake_folds_or_goes_all_in(chips):
    assert after(HANDS, chips=chips).legal_moves() == ["fold", "all-in"]


def test_each_turn_costs_the_full_stake_until_the_laps_run_out():
    table = after(HANDS, "call", "bet 10", "call", "call", "call", "call", max_laps=2)
    assert (table.done, table.payoffs.tolist()) == (True, [50, -25, -25])


def test_an_all_in_gives_a_turn_beyond_the_laps():
    table = after(HANDS, "call", "call", "all-in", max_laps=1)
    assert (table.to_act, table.legal_moves()) == (0, ["fold", "all-in"])


def test_a_shorter_all_in_lowers_the_cap():
    assert after(HANDS, "all-in", "all-in", "all-in", chips=(500, 100, 30)).payoffs.tolist() == [60, -30, -30]


def test_a_seat_that_is_out_gets_nothing_back():
    table = after(["2D", "KS", "AH"], "bet 200", "compare +2", "all-in", chips=(1000, 1000, 20))
    assert table.payoffs.tolist() == [-205, -20, 225]


def test_chips_carry_over_and_the_first_turn_moves_on():
    table = after(HANDS, "fold", "fold", rounds=2)
    assert (table.done, table.to_act, table.payoffs.tolist()) == (False, 1, [-5, -5, 10])
    table.play("fold")
    table.play("fold")
    assert (table.done, table.payoffs.tolist()) == (True, [5, -10, 5])


def test_a_seat_with_less_than_the_ante_sits_out():
    table = after(HANDS, "fold", "fold", chips=(100, 9, 100), rounds=2)
    assert table.to_act == 2
    table.play("fold")
    assert (table.done, table.payoffs.tolist()) == (True, [0, -5, 5])


def test_the_episode_ends_when_fewer_than_two_can_pay_the_ante():
    table = after(HANDS, "all-in", "all-in", "all-in", rounds=10)
    assert (table.done, table.payoffs.tolist()) == (True, [2000, -1000, -1000])


def test_hands_fixes_only_the_first_hand():
    first, second = deals(after(HANDS, "fold", "fold", rounds=2))
    assert first == HANDS != second


@given(RULES["HighCard-v0"], SEEDS)
def test_chips_are_conserved_no_stack_is_negative_and_every_hand_ends(rules, seed):
    table = Table("HighCard-v0", seed, **rules)
    stacks, at = np.broadcast_to(rules["chips"], rules["players"]), table.game.layout
    for turns, _ in enumerate(random_play(table, seed), 1):
        chips, paid = (np.rint(table.observe(0)[at[name]] * stacks.max()) for name in ("chips", "paid"))
        assert chips.min() >= 0
        assert (chips + paid * (not table.done)).tolist() == (stacks + table.payoffs).tolist()
        assert table.payoffs.sum() == 0
        assert turns <= rules["rounds"] * rules["players"] * (rules["max_laps"] + 1)


LARGEST = {"players": 6, "chips": 10**6, "bet_sizes": range(15_001, 15_065), "max_laps": 10, "rounds": 1000}


@pytest.mark.slow
def test_the_largest_options_play_all_their_rounds():
    table = Table("HighCard-v0", 0, **LARGEST | {"ante": 1})
    turns = 0
    while not table.done:
        table.step(1)
        turns += 1
    assert (turns, table.hands_finished, table.payoffs.sum()) == (6 * 10 * 1000, 1000, 0)
    assert all(payoff % 66 == -11_000 % 66 for payoff in table.payoffs)  # each pays 11 a hand, and a pot is 66


def test_six_stacks_of_a_million_fit_in_one_pot():
    table = after(["AS", "2D", "3D", "4D", "5D", "6D"], "bet 15064", *["all-in"] * 6, **LARGEST)
    assert table.payoffs.tolist() == [5 * 10**6] + [-(10**6)] * 5
    assert (table.observe(0) <= table.game.layout.high).all()


@pytest.mark.parametrize(
    ("rules", "all_hands"),
    [
        ({"players": 2}, [["9S", "2D"]]),
        ({"bet_sizes": (10, 20), "max_laps": 2, "chips": (40, 25, 60)}, [["9S", "9H", "9C"], ["9S", "AH", "9C"]]),
        ({"players": 4, "bet_sizes": (10,), "max_laps": 1}, [["9S", "9H", "9C", "2D"], ["9S", "9H", "AC", "AD"]]),
    ],
)
def test_two_histories_never_look_alike_to_the_seat_to_act(rules, all_hands):
    histories = {}

    def walk(table, history):
        live = table.observe(0)[table.game.layout["live"]].tolist()
        history = [*history, live]  # who lost a compare is a part of the history
        assert histories.setdefault(table.observe().tobytes(), history) == history
        for action in table.legal_actions():
            branch = table.clone()
            branch.step(action)
            if not branch.done:
                walk(branch, [*history, action])

    for hands in all_hands:
        walk(after(hands, **rules), [])
    assert len(histories) > 200
