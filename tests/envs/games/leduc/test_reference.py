"""The kernels beside the second implementation and OpenSpiel's, what a seat is not shown, and what a critic is."""

import pytest
from games.leduc import reference
from games.refereeing import first_deal, play_together, revealed
from games.secrecy import Twins
from hypothesis import given, settings
from tabletalk import SEEDS, random_play

from cardgym.envs import Table

LEDUC = "Leduc-v0"
CARDS = ["JS", "JH", "QS", "QH", "KS", "KH"]  # in the order of OpenSpiel's numbers


@settings(max_examples=200)
@given(SEEDS)
def test_it_plays_as_the_reference_does(seed):
    table = Table(LEDUC, seed)
    play_together(
        table, reference.Leduc(first_deal(table)), reference.shown, seed, lambda move: 1 if move == "fold" else 3
    )


def test_it_plays_as_open_spiel_does():
    game = pytest.importorskip("pyspiel").load_game("leduc_poker")
    for seed in range(200):
        table, state = Table(LEDUC, seed), game.new_initial_state()
        cards, replay = [CARDS.index(card) for [card] in first_deal(table)], table.clone()
        for action in random_play(table, seed):
            while state.is_chance_node():
                state.apply_action(cards.pop(0))
            assert (state.current_player(), state.legal_actions()) == (replay.to_act, replay.legal_actions())
            state.apply_action(action)
            replay.step(action)
        assert state.is_terminal() and state.returns() == table.payoffs.tolist()


@given(SEEDS)
def test_the_other_card_and_a_board_that_is_face_down_do_not_show(seed):
    twins = Twins(LEDUC, {}, seed)
    turned_up = twins.table.observe(twins.seat)[twins.table.game.layout["board"]].any()
    twins.deal_twin(CARDS, known=twins.hands[twins.seat] + (twins.hands[2] if turned_up else []))
    assert twins.look_alike_after(twins.actions)


def test_the_critic_sees_the_other_rank_and_the_boards():
    assert revealed(LEDUC, ["JS", "KS", "QH"]) == [0, 0, 1, 0, 1, 0]
    assert revealed(LEDUC, ["JS", "KS", "QH"], "call") == [1, 0, 0, 0, 1, 0]
