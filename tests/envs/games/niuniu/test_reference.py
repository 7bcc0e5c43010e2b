"""The kernels beside the second implementation, what a seat is not shown, and what a critic is."""

from games.cards import DECK, JOKERS
from games.fields import thermometer
from games.niuniu import reference
from games.refereeing import first_deal, play_together, revealed
from games.secrecy import Twins
from hypothesis import given
from tabletalk import RULES, SEEDS

from cardgym.envs import Table


@given(RULES["Niuniu-v0"], SEEDS)
def test_it_plays_as_the_reference_does(rules, seed):
    table = Table("Niuniu-v0", seed, **rules)
    play_together(table, reference.Niuniu(first_deal(table), **rules), reference.shown, seed)


@given(RULES["Niuniu-v0"], SEEDS)
def test_hidden_cards_and_sealed_choices_do_not_show(rules, seed):
    twins = Twins("Niuniu-v0", rules, seed)
    twins.deal_twin(DECK + JOKERS * rules["jokers"], known=twins.hands[twins.seat])
    assert twins.look_alike_after(twins.with_other_choices(range(10)))


def test_the_critic_sees_the_best_bull_of_each_other_seat():
    hands = ["AS 2S 7D 3H 4H", "KS QS JS 4D 6C", "AD AC 2D 2C KD"]
    seven, niuniu, no_bull = (thermometer(bull, 10) for bull in (7, 10, 0))
    assert revealed("Niuniu-v0", hands) == niuniu + no_bull
    assert revealed("Niuniu-v0", hands, "AS 2S 3H") == no_bull + seven  # though seat 0 has missed its bull
