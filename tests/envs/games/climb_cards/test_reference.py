"""The kernels beside the second implementation, what a seat is not shown, and what a critic is."""

from games.cards import DECK, JOKERS
from games.climb_cards import reference
from games.refereeing import first_deal, play_together, revealed
from games.secrecy import Twins
from hypothesis import assume, given
from tabletalk import RULES, SEEDS

from cardgym.envs import IllegalMove, Table


@given(RULES["ClimbCards-v0"], SEEDS)
def test_it_plays_as_the_reference_does(rules, seed):
    table = Table("ClimbCards-v0", seed, **rules)
    play_together(table, reference.ClimbCards(first_deal(table), **rules), reference.shown, seed)


@given(RULES["ClimbCards-v0"], SEEDS)
def test_hidden_cards_do_not_show(rules, seed):
    twins = Twins("ClimbCards-v0", rules, seed)
    moves = [move.text for move in twins.table.log()]
    twins.deal_twin(DECK + JOKERS, known=twins.hands[twins.seat] + moves)
    try:
        for move in moves:
            twins.twin.play(move)
    except IllegalMove:  # with forced_play, a pass says something of the hand
        assume(False)
    assert twins.look_alike_after([])


def test_the_critic_sees_how_many_cards_each_other_seat_has_at_each_rank_or_above():
    hands = ["3S KD", "3H RJ", "4C 5C"]
    king, three_and_red_joker, four_and_five = [1] * 13 + [0] * 2, [2] * 3 + [1] * 12, [2] * 4 + [1] + [0] * 10
    assert revealed("ClimbCards-v0", hands) == three_and_red_joker + four_and_five
    assert revealed("ClimbCards-v0", hands, "3S") == four_and_five + king
    king_and_red_joker = [2] * 13 + [1] * 2
    assert revealed("ClimbCards-v0", hands, skills=[None, "hearts_as_king", None]) == king_and_red_joker + four_and_five
