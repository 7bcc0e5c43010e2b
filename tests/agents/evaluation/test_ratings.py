import math

import numpy as np
import pytest

from cardgym.agents.evaluation.ratings import Wins

STRENGTHS = np.array([-350, -50, 0, 120, 280])


def simulated(strengths, deals, seed):
    """Two seats, in which each game is won with the chance that the Elo scale gives."""
    random, wins = np.random.default_rng(seed), Wins(len(strengths), deals)
    for agent, own in enumerate(strengths):
        for opponent, theirs in enumerate(strengths):
            chance = 1 / (1 + 10 ** ((theirs - own) / 400))
            wins.add(agent, opponent, np.where(random.random((deals, 2)) < chance, 1, -1))
    return wins


def between_two(payoffs):
    wins = Wins(2, len(payoffs))
    wins.add(0, 1, payoffs)
    wins.add(1, 0, -payoffs)
    return wins


def test_known_strengths_are_recovered():
    assert simulated(STRENGTHS, 20_000, seed=0).ratings() == pytest.approx(STRENGTHS, abs=3)


@pytest.mark.slow
def test_about_95_in_100_intervals_hold_the_true_strength():
    intervals = np.array([simulated(STRENGTHS, 100, seed).intervals(seed) for seed in range(60)])
    assert 0.92 <= np.mean((intervals[..., 0] < STRENGTHS) & (intervals[..., 1] > STRENGTHS)) <= 0.98


@pytest.mark.parametrize("outcomes", [[1, 1, 1, -1], [50, 0, 0, 2]])
def test_a_score_of_three_quarters_is_a_lead_of_191_points(outcomes):
    first, second = between_two(np.tile(outcomes, 10_000)[:, None]).ratings()
    assert (first - second, first + second) == pytest.approx((400 * math.log10(3), 0), abs=0.1)


def test_the_deal_is_the_unit_so_luck_that_cancels_within_it_widens_no_interval():
    first_seat_wins = np.tile([1, -1], (500, 1))
    one_agent_wins_both = np.tile([[1, 1], [-1, -1]], (250, 1))
    narrow, wide = (np.ptp(between_two(each).intervals(0)[0]) for each in (first_seat_wins, one_agent_wins_both))
    # The share of wins has an error of sqrt(1/4 / 500), and each rating moves by half of 4 times that in log odds.
    assert wide == pytest.approx(2 * 1.96 * 2 * math.sqrt(0.25 / 500) * 400 / math.log(10), rel=0.1)
    assert narrow < wide / 10


def test_an_agent_that_never_wins_has_a_rating_and_a_wide_interval():
    wins = between_two(np.ones((100, 2)))
    low, high = wins.intervals(0)[1]
    assert low < wins.ratings()[1] < high < -200 and high - low > 200


def test_too_few_deals_give_no_interval():
    assert between_two(np.ones((19, 2))).intervals(0) == [None, None]
