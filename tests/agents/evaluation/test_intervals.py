import numpy as np
import pytest

from cardgym.agents import compare, evaluate
from cardgym.agents.evaluation.intervals import mean_interval, rate_interval


def coverage(interval_of, samples, truth):
    return np.mean([low <= truth <= high for low, high in map(interval_of, samples)])


def binomial_coverage(deals, rate):
    """Exact: the chance of each count of wins, summed over the counts whose interval holds the rate."""
    chance, covered = (1 - rate) ** deals, 0.0
    for wins in range(min(deals, int(deals * rate * 2) + 30) + 1):
        low, high = rate_interval((np.arange(deals) < wins).astype(float))
        covered += chance * (low <= rate <= high)
        chance *= (deals - wins) / (wins + 1) * rate / (1 - rate)
    return covered


@pytest.mark.parametrize("deals", [20, 100, 1000])
def test_no_win_rate_is_covered_much_less_than_95_times_in_100(deals):
    covered = [binomial_coverage(deals, rate) for rate in np.geomspace(0.05 / deals, 0.3, 25)]
    assert min(covered) > 0.93
    assert np.mean(covered[-8:]) < 0.99


@pytest.mark.parametrize("rate", [0.002, 0.01, 0.5, 0.99, 0.998])
def test_win_rates_near_the_ends_are_covered_about_95_times_in_100(rate):
    samples = (np.random.default_rng(0).random((1000, 4000)) < rate).astype(float)
    assert 0.93 < coverage(rate_interval, samples, rate) < 0.985


def test_no_wins_gives_the_exact_binomial_bound():
    assert rate_interval(np.zeros(100)) == pytest.approx((0, 0.0362), abs=1e-4)
    assert rate_interval(np.ones(100)) == pytest.approx((0.9638, 1), abs=1e-4)


def test_a_rate_gets_about_wilsons_interval():
    assert rate_interval((np.arange(1000) < 50).astype(float)) == pytest.approx((0.0381, 0.0653), abs=2e-4)


@pytest.mark.parametrize(("deals", "t"), [(20, 2.09302), (30, 2.04523), (1000, 1.96234)])
def test_a_symmetric_sample_gets_students_interval(deals, t):
    margin = t / np.sqrt(deals - 1)
    assert mean_interval(7 + np.resize([-1.0, 1.0], deals)) == pytest.approx((7 - margin, 7 + margin), abs=2e-5)


@pytest.mark.parametrize("deals", [200, 2000])
def test_a_payoff_with_rare_large_losses_is_covered(deals):
    payoffs, chances = np.array([-1000.0, -5, 10]), np.array([0.02, 0.58, 0.4])
    samples = np.random.default_rng(1).choice(payoffs, (1000, deals), p=chances)
    assert 0.93 < coverage(mean_interval, samples, payoffs @ chances) < 0.985


def test_deals_that_all_end_alike_do_not_give_a_point():
    result = evaluate("best", "Niuniu-v0", "best", deals=200, players=4)
    low, high = result.payoff_ci95
    assert -0.05 < low < -0.001 and 0.001 < high < 0.05


def test_too_few_deals_give_no_interval():
    assert mean_interval(np.arange(19.0)) is None
    assert rate_interval(np.zeros(19)) is None


def test_over_many_seeds_evaluations_cover_the_known_values():
    small = {"players": 2, "chips": 100, "bet_sizes": (20,), "max_laps": 1}
    chips = [evaluate("random", "HighCard-v0", "random", 200, seed, **small) for seed in range(400)]
    climbs = [evaluate("largest", "ClimbCards-v0", "smallest", 200, seed) for seed in range(400)]
    assert 0.92 < coverage(lambda result: result.by_seat[0].payoff_ci95, chips, -1.075) < 0.985
    assert 0.92 < coverage(lambda result: result.win_rate_ci95, climbs, 0.0706) < 0.985
    assert 0.92 < coverage(lambda result: result.by_seat[2].win_rate_ci95, climbs, 0.0535) < 0.985


def test_over_many_seeds_comparisons_cover_the_known_difference():
    results = [compare("smallest", "largest", "ClimbCards-v0", "largest", 200, seed) for seed in range(300)]
    assert 0.92 < coverage(lambda result: result.difference.win_rate_ci95, results, 0.684 - 1 / 3) < 0.985
