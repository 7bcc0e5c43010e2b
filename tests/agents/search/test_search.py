import pickle

import numpy as np
import pytest
from agenttalk import LowestFirst
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from cardgym.agents import Pool, Search, evaluate, load_agent
from cardgym.agents.search import beliefs
from cardgym.agents.search.beliefs import Sample, sample_weighted_worlds
from cardgym.agents.search.candidates import Candidate
from cardgym.agents.search.distinct import distinct_turns
from cardgym.agents.search.successive_halving import SuccessiveHalving, rounds_of
from cardgym.envs import ENV_IDS, InputError, Table

CLIMB, PLAY = "ClimbCards-v0", "DouDizhuPlay-v0"


def somewhere(env_id, seed, moves, **rules):
    """A table after up to so many random moves, with a seat still to act."""
    table, random = Table(env_id, seed, **rules), np.random.default_rng(seed)
    for _ in range(moves):
        after = table.clone()
        after.play(str(random.choice(after.legal_moves())))
        if after.hands_finished:
            break
        table = after
    return table


@pytest.mark.slow
def test_search_wins_an_endgame_that_its_base_agent_loses():
    for spec, payoff in ((LowestFirst, -2), (Search(LowestFirst), 4), ("pretrained+search", 4)):
        table, landlord = Table(PLAY, hands=["3BR", "4", "5"]), load_agent(spec, PLAY)
        while not table.done:
            if table.to_act != 0:
                table.step(table.legal_actions()[-1])
            elif landlord.form == "plain":
                table.step(landlord.act(table.observe(), table.mask()))
            else:
                table.play(landlord.move(table.position()))
        assert table.payoffs[0] == payoff


def test_a_move_with_kickers_is_searched_as_a_whole():
    # A solo lets a peasant out, so one of the two must go with the trio, and the other be the last card.
    position = Table(PLAY, hands=["35556", "2", "R"]).position()
    assert Search("smallest").move(position) in ("3555", "5556")


@pytest.mark.slow
def test_search_improves_on_smallest():
    # Among equals each deal is won from exactly one seat of three, so any excess is the search's doing.
    assert evaluate(Search("smallest", worlds=32), CLIMB, "smallest", deals=60).win_rate > 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENV_IDS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10_000), moves=st.integers(0, 12), base=st.sampled_from(["baseline", "random"]))
def test_hidden_cards_and_the_tables_seed_change_no_searched_move(env_id, seed, moves, base):
    table = somewhere(env_id, seed, moves)
    position = table.position()
    batch, actions = position.history(1, seed + 1)
    twin = Table.from_batch(batch, 0)
    for action in actions[:, 0]:
        twin.step(action)
    assert (twin.observe() == table.observe()).all()
    assert Search(base, 4, seed=5).move(twin.position()) == Search(base, 4, seed=5).move(position)


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "base"), [(PLAY, "pretrained"), (CLIMB, "smallest"), (CLIMB, "random")])
def test_a_move_does_not_depend_on_what_else_is_searched(env_id, base):
    positions = [somewhere(env_id, seed, 2 * seed).position() for seed in range(8)]
    search = Search(base, worlds=8)
    together = search.moves(positions)
    assert [search.move(position) for position in reversed(positions)] == together[::-1]
    assert pickle.loads(pickle.dumps(search)).moves(positions) == together


def test_the_seed_decides_the_worlds():
    position = Table(CLIMB, seed=0).position()
    assert len({Search("random", worlds=1, seed=seed).move(position) for seed in range(8)}) > 1


def last_action(obs, mask):
    return (mask * np.arange(mask.shape[-1])).argmax(axis=-1)


class WithMemory:
    def initial_state(self, n):
        return np.zeros(n)

    def act(self, obs, mask, state):
        return last_action(obs, mask), state + 1


class ByMoves:
    def move(self, position):
        return position.legal_moves()[-1]


@pytest.mark.parametrize("base", [WithMemory(), ByMoves(), Pool(["smallest"]), last_action])
def test_any_kind_of_agent_can_be_the_base(base):
    table = Table(PLAY, hands=["342R", "78", "9T"])
    for move in ("3", "7", "9", "2", "pass", "pass"):
        table.play(move)
    assert Search(base, worlds=4).move(table.position()) == "R"


def test_a_base_agents_memory_sees_each_of_its_seats_turns_once():
    layout = Table(PLAY).game.layout

    class Counter(WithMemory):
        def act(self, obs, mask, state):
            moves_so_far = np.count_nonzero(obs[:, layout["history"]][:, ::8], axis=1)
            assert (state == moves_so_far // 3).all()
            return super().act(obs, mask, state)

    table = Table(PLAY, hands=["34K", "567", "89T"])
    for move in ("3", "5", "8", "pass", "pass"):
        table.play(move)
    assert Search(Counter(), worlds=4).move(table.position()) in ("9", "T")


def test_a_playout_ends_with_its_hand():
    asked = []

    def folder(obs, mask):
        asked.append(1)
        return mask.argmax()

    table = Table("HighCard-v0", seed=0, rounds=500)
    Search(folder, worlds=1).move(table.position())
    assert 0 < len(asked) < 30 * len(table.legal_moves())


def test_worlds_are_weighed_by_the_others_moves():
    table = Table(PLAY, hands=["5A2", "34", "QK"])
    for move in ("5", "pass", "Q"):
        table.play(move)
    # Seat 2 holds the 3, the 4 or the K. Without the K, seat 1 had to pass; with it, `smallest` would not have.
    with_king, with_another = (0.9 + 0.1 / 3) ** 0.6, (0.1 / 2 * (0.9 + 0.1 / 2)) ** 0.6
    worlds, [sample] = sample_weighted_worlds(load_agent("smallest", PLAY), [table.position()], [0], 2000)
    holds_king = worlds.batch.reveal()[:, 64 + "3456789TJQK".index("K")]
    assert holds_king @ sample.weights(2000) == pytest.approx(with_king / (with_king + 2 * with_another), abs=0.03)


@pytest.mark.slow
def test_guessing_finds_likelier_worlds_than_drawing_as_many(monkeypatch):
    table, planner = Table(PLAY, seed=1), load_agent("planner", PLAY)
    for _ in range(18):
        table.step(planner.act(table.observe(), table.mask()))

    def effective_worlds():
        _, samples = sample_weighted_worlds(planner, [table.position()] * 6, range(6), 128)
        return np.mean([1 / np.sum(sample.weights(128) ** 2) for sample in samples])

    guessed = effective_worlds()
    monkeypatch.setattr(beliefs, "_fit", lambda hidden, logs: np.zeros(hidden.shape[1], np.float32))
    assert guessed > 1.3 * effective_worlds()


def test_the_regression_runs_on_one_blas_thread_and_leaves_the_callers_setting(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    during, solve = [], np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *matrices: during.append(threads()) or solve(*matrices))
    with threadpool_limits(2, user_api="blas"):
        sample_weighted_worlds(load_agent("smallest", PLAY), [Table(PLAY, seed=0).position()], [0], 4)
        assert (during, threads()) == ([{1}], {2})


def test_the_first_few_of_a_priority_sample_give_fair_means():
    random, values = np.random.default_rng(0), np.linspace(0, 1, 200)
    samples = [Sample.of(4 * values, random) for _ in range(300)]
    for first in (30, 60):
        estimate = np.mean([values[sample.rows(60)[:first]] @ sample.weights(first) for sample in samples])
        assert estimate == pytest.approx(np.average(values, weights=np.exp(4 * values)), abs=0.01)


def test_every_candidate_gets_its_value_and_the_searched_move_is_first():
    # Either peasant goes out on a 3, which `smallest` leads after a single joker too. The rocket doubles the stake.
    position = Table(PLAY, hands=["3BR", "4", "5"]).position()
    [values] = Search("smallest").values([position])
    assert values == {"BR": 4, "B": -2, "R": -2, "3": -2} and next(iter(values)) == Search("smallest").move(position)
    assert Search("smallest").values([Table(PLAY, hands=["3", "4", "5"]).position()]) == [{"3": 2}]


def test_turns_are_the_same_only_if_all_their_numbers_are():
    batch = Table("HighCard-v0", seed=0).position().sample(6, 0)
    batch.obs[1:3, batch.game.layout["pot"]] *= 2  # the hash does not see this
    asked, alike = distinct_turns(batch, np.arange(6), np.array([0, 0, 0, 0, 1, 0]))
    assert (asked.tolist(), alike.tolist()) == ([0, 1, 4], [0, 1, 1, 0, 2, 0])


@pytest.mark.parametrize("worlds", [1, 2, 15, 16, 17, 33, 256, 8192])
def test_the_rounds_use_each_world_once_and_leave_one_move(worlds):
    rounds = rounds_of(worlds)
    assert [world for each in rounds for world in range(each.first, each.end)] == list(range(worlds))
    assert rounds[-1].survivors == 1


@pytest.mark.parametrize(
    ("rival", "winner"),
    [([2, 2, 2, 2], "rival"), ([1, -1, 1, -1], "favourite"), ([-1, 1, -1, 1.1], "favourite")],
    ids=["surely better", "the same", "better by less than the noise"],
)
def test_the_agents_prior_decides_only_between_close_moves(rival, winner):
    halving = SuccessiveHalving([Candidate("favourite", [0], 1.0), Candidate("rival", [1], 1e-9)])
    halving.eliminate(np.array([[1, -1, 1, -1], rival]), np.full(4, 0.25), survivors=1)
    assert halving.best.move == winner and halving.is_decided


def test_a_move_that_is_dropped_keeps_its_distance_and_a_close_one_goes_on():
    halving = SuccessiveHalving([Candidate(name, [0], 1 / 3) for name in ("best", "close", "bad")])
    noise = np.tile([1, -1], 50)
    halving.eliminate(np.array([1 + noise, 0.9 - noise, -1 + noise]), np.full(100, 1 / 100), survivors=3)
    assert halving.left.tolist() == [0, 1]
    halving.eliminate(np.array([3 + noise, 2.9 - noise]), np.full(200, 1 / 200), survivors=1)
    assert halving.values.tolist() == pytest.approx([2, 1.9, 0])
    best, close, bad = halving.improved_probabilities()
    assert best > close > 0.05 and bad < 1e-6


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Search("smallest", worlds=0), "worlds must be a whole number from 1 to 8,192"),
        (lambda: Search("smallest", worlds=10**9), "worlds must be"),
        (lambda: load_agent("smalest+search", CLIMB), "Did you mean 'smallest'"),
        (lambda: load_agent("smallest+search:many", CLIMB), "takes a whole number"),
        (lambda: load_agent("smallest+search:0", CLIMB), "worlds must be"),
        (lambda: load_agent("smallest+search+search", CLIMB), "search over a search"),
        (lambda: load_agent(Search(Pool(["random", "smallest+search"])), CLIMB), "search over a search"),
        (lambda: Search("smallest").move(Table(CLIMB).position(1)), "it is the turn of seat 0"),
        (lambda: Search("smallest").move(Table(CLIMB)), r"table.position\(\)"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
