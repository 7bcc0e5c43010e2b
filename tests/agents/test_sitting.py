import numpy as np
import pytest

from cardgym.agents import Pool
from cardgym.agents.sitting import Sitting, agents_game, load_lineup
from cardgym.envs import IllegalMove, InputError, Table
from cardgym.envs.registry import load_game


def climbing(opponent="smallest", hands=("3S 4S KD", "5H RJ", "6C 7C")):
    table = Table("ClimbCards-v0", hands=hands)
    return Sitting(table, load_lineup([None, opponent, opponent], table.game, seed=0))


def until_your_turn(sitting):
    while not (sitting.your_turn or sitting.hand.done):
        sitting.play_agent()
    return [move.text for move in sitting.hand.log()]


class Counting:
    """Plays its lowest legal action, and notes how many turns it remembers."""

    def __init__(self):
        self.remembered = []

    def initial_state(self, n):
        return np.zeros(n, int)

    def act(self, obs, mask, state):
        self.remembered.append(int(state[0]))
        return mask.argmax(axis=1), state + 1


class Lowest:
    def move(self, position):
        return position.legal_moves()[0]


@pytest.mark.parametrize("opponent", ["smallest", Counting(), Lowest(), Pool(["smallest", Lowest()])], ids=type)
def test_agents_of_every_kind_can_sit(opponent):
    sitting = climbing(opponent)
    sitting.play("3S")
    until_your_turn(sitting)
    sitting.play("KD")
    assert until_your_turn(sitting) == ["3S", "5H", "6C", "KD", "RJ"] and sitting.totals == [-0.5, 1, -0.5]


def test_undo_takes_back_the_answers_and_the_score():
    sitting = climbing()
    for move in ("3S", "KD"):
        sitting.play(move)
        until_your_turn(sitting)
    sitting.undo()
    assert until_your_turn(sitting) == ["3S", "5H", "6C"] and sitting.totals == [0, 0, 0]
    sitting.undo()
    assert until_your_turn(sitting) == [] and not sitting.can_undo


def test_undo_goes_back_past_a_forced_pass():
    sitting = climbing(hands=["3S 4S", "5H 8H 9H", "6C 7C TC"])
    for move in ("3S", "pass"):
        sitting.play(move)
        until_your_turn(sitting)
    sitting.undo()
    assert sitting.hand.log() == []


def test_an_agent_forgets_the_turns_that_were_undone():
    sitting = climbing(counting := Counting())
    sitting.play("3S")
    until_your_turn(sitting)
    sitting.undo()
    sitting.play("4S")
    until_your_turn(sitting)
    assert counting.remembered == [0, 0, 0, 0]


def test_what_is_refused_changes_nothing():
    sitting = climbing()
    for refused in (sitting.play_agent, sitting.undo, sitting.next_hand, sitting.end_game):
        with pytest.raises(InputError):
            refused()
    with pytest.raises(IllegalMove):
        sitting.play("5H")
    assert not sitting.can_undo
    sitting.play("3S")
    for refused in (sitting.position, lambda: sitting.play("5H")):
        with pytest.raises(InputError, match="not your turn"):
            refused()
    assert sitting.hand.log() == [(0, "3S")]


def test_chips_carry_over_until_the_game_is_ended():
    sitting = Sitting.begin(load_game("HighCard-v0", players=2), ["players"], [None, "caller"], seed=0)
    for _ in range(2):
        until_your_turn(sitting)
        sitting.play("fold")
        assert sitting.hand.done and not sitting.game_over
        sitting.next_hand()
    assert sitting.table.hands_finished == 2 and agents_game(sitting.table.game).hands_per_episode == 1
    sitting.play("fold")
    sitting.end_game()
    sitting.next_hand()
    assert (sitting.table.hands_finished, sitting.hand_number, sitting.totals) == (0, 4, [-15, 15])
