"""Each mistake gets an error that names its cause, and changes nothing."""

import numpy as np
import pytest
from tabletalk import after, everything_about

from cardgym.envs import IllegalMove, InputError, Table, TableBatch, aec_env, layout

FIVES = ["KS QS JS 4D 6C", "AS 2S 7D 3H 4H", "AD AC 2D 2C KD"]
SEVENTEENS = ["33344455566677789", "3456788899TTTJJJQ", "9TJQQQKKKKAAAA222", "2BR"]


@pytest.mark.parametrize("make", [Table, layout, aec_env, lambda env_id, **rules: TableBatch(env_id, 2, **rules)])
def test_unknown_ids_and_rules_get_the_nearest_name(make):
    with pytest.raises(InputError, match="Did you mean 'ClimbCards-v0'"):
        make("climbcards")
    with pytest.raises(InputError, match=r"unknown rule 'handsize'.*Did you mean 'hand_size'"):
        make("ClimbCards-v0", handsize=4)


@pytest.mark.parametrize(
    ("env_id", "rules", "cause"),
    [
        ("ClimbCards-v0", {"players": 1}, "players .* from 2 to 6"),
        ("ClimbCards-v0", {"players": 7}, "players .* from 2 to 6"),
        ("ClimbCards-v0", {"players": "3"}, "players .* from 2 to 6"),
        ("ClimbCards-v0", {"hand_size": 19}, "hand_size .* from 1 to 18"),
        ("ClimbCards-v0", {"hand_size": True}, "hand_size .* not True"),
        ("ClimbCards-v0", {"forced_play": "no"}, "forced_play must be True or False"),
        ("ClimbCards-v0", {"skills": [None]}, "skills must be a list of 3"),
        ("ClimbCards-v0", {"skills": "hearts_as_king"}, "skills must be a list of 3"),
        ("ClimbCards-v0", {"skills": [None, None, "heart_as_king"]}, "Did you mean 'hearts_as_king'"),
        ("HighCard-v0", {"players": 2.5}, "players .* from 2 to 6"),
        ("HighCard-v0", {"chips": 4}, "chips .* from 5 to 1,000,000"),
        ("HighCard-v0", {"chips": 10**6 + 1}, "chips .* from 5 to 1,000,000"),
        ("HighCard-v0", {"chips": (100, 100, 4)}, "chips .* from 5 to 1,000,000"),
        ("HighCard-v0", {"chips": (100, 100)}, "chips must be one number, or 3"),
        ("HighCard-v0", {"ante": 0}, "ante .* from 1"),
        ("HighCard-v0", {"bet_sizes": (20, 10)}, "bet_sizes must be ascending"),
        ("HighCard-v0", {"bet_sizes": (10, 10)}, "bet_sizes must be ascending"),
        ("HighCard-v0", {"bet_sizes": (0, 10)}, "bet_sizes .* from 1 to 1,000,000"),
        ("HighCard-v0", {"bet_sizes": range(1, 66)}, "bet_sizes .* up to 64"),
        ("HighCard-v0", {"bet_sizes": 10}, "bet_sizes must be a list"),
        ("HighCard-v0", {"max_laps": 11}, "max_laps .* from 1 to 10"),
        ("HighCard-v0", {"rounds": 1001}, "rounds .* from 1 to 1,000"),
        ("HighCard-v0", {"rounds": float("nan")}, "rounds .* from 1 to 1,000"),
        ("Niuniu-v0", {"players": 11}, "players .* from 2 to 10"),
        ("Niuniu-v0", {"jokers": 1}, "jokers must be True or False"),
        ("NiuniuBanker-v0", {"players": 1}, "players .* from 2 to 10"),
        ("NiuniuBanker-v0", {"special_hands": None}, "special_hands must be True or False"),
        ("NiuniuBanker-v0", {"jokers": True}, "unknown rule 'jokers'"),
        ("DouDizhu-v0", {"players": 3}, "unknown rule 'players'"),
        ("DouDizhuPlay-v0", {"scoring": "wins"}, "Did you mean 'win'"),
        ("ClimbCards-v0", {"seed": -1}, "seed must be a whole number"),
        ("ClimbCards-v0", {"seed": 1.5}, "seed must be a whole number"),
    ],
)
def test_a_bad_option_is_refused_by_name(env_id, rules, cause):
    with pytest.raises(InputError, match=cause):
        Table(env_id, **rules)


def test_numpy_values_are_accepted_and_stored_as_plain_ones():
    rules = Table("HighCard-v0", np.int64(1), players=np.int8(2), chips=np.array([50, 60])).record()["rules"]
    assert repr([rules["players"], rules["chips"]]) == "[2, [50, 60]]"


@pytest.mark.parametrize(
    ("env_id", "hands", "cause"),
    [
        ("ClimbCards-v0", ["3S", "4S", "5X"], "unknown card '5X'"),
        ("ClimbCards-v0", ["3S", "4S", "黑桃3"], "3S is used twice"),
        ("ClimbCards-v0", ["3S 3S", "4S", "5S"], "3S is used twice"),
        ("ClimbCards-v0", ["3S", "4S"], "list of 3 strings"),
        ("ClimbCards-v0", "3S4", "list of 3 strings"),
        ("ClimbCards-v0", ["3S", "4S", 5], "expected text"),
        ("ClimbCards-v0", ["3S", "", "5S"], "seat 1 0 cards.*1 to 5"),
        ("ClimbCards-v0", ["AH 2H 3H 4H 5H 6H", "4S", "5S"], "seat 0 6 cards.*1 to 5"),
        ("HighCard-v0", ["3S", "4S", "5S 6S"], "seat 2 2 cards"),
        ("HighCard-v0", ["3S", "4S", "RJ"], "RJ is not in this game's deck"),
        ("Niuniu-v0", [*FIVES[:2], "AD AC 2D 2C BJ"], "BJ is not in this game's deck"),
        ("NiuniuBanker-v0", [*FIVES[:2], "AD AC 2D 2C"], "seat 2 4 cards"),
        ("DouDizhu-v0", SEVENTEENS[:3], "list of 4 strings"),
        ("DouDizhu-v0", [*SEVENTEENS[:3], "2B"], "the bottom 2 cards"),
        ("DouDizhu-v0", [*SEVENTEENS[:3], "3BR"], "used twice"),
        ("DouDizhuPlay-v0", ["3", "4", "5Z"], "unknown card"),
        ("DouDizhuPlay-v0", ["3S", "3S", "5"], "3S is used twice"),
        ("DouDizhuPlay-v0", ["R", "R", "5"], "used twice"),
        ("DouDizhuPlay-v0", ["3333444455556666777789", "9", "T"], "seat 0 22 cards.*1 to 20"),
        ("DouDizhuPlay-v0", ["T", "333344445555666677", "9"], "seat 1 18 cards.*1 to 17"),
        ("DouDizhuPlay-v0", ["345", "6", "7", "346"], "bottom must be cards of the landlord"),
        ("DouDizhuPlay-v0", ["345", "6", "7", "34"], "the bottom 2 cards"),
    ],
)
def test_bad_hands_are_refused_with_the_cause(env_id, hands, cause):
    table = Table(env_id, seed=0)
    before = everything_about(table)
    with pytest.raises(InputError, match=cause):
        table.deal(hands)
    assert everything_about(table) == before


def test_a_deal_has_hands_or_a_number_but_not_both():
    with pytest.raises(InputError, match="number cannot go with hands"):
        Table("HighCard-v0").deal(["3S", "4S", "5S"], number=3)


CLIMB = ("ClimbCards-v0", ["3S KD", "3H RJ", "4C 5C"])
HIGH = ("HighCard-v0", ["9S", "9H", "2C"])
ENDGAME = ("DouDizhuPlay-v0", ["35556A", "44477789BR", "T"])


@pytest.mark.parametrize(
    ("position", "move", "cause"),
    [
        ((*CLIMB, "3S"), "3H", r"^seat 1 cannot play 3H: it does not beat 3S\. Legal moves: RJ, pass$"),
        (CLIMB, "pass", "the leader may not pass"),
        (CLIMB, "RJ", "not in the hand"),
        (CLIMB, "3S KD", "one card"),
        (CLIMB, "", "one card"),
        (CLIMB, "3Z", "unknown card"),
        (CLIMB, 0, "expected text"),
        ((*CLIMB, "3S", "pass", "4C", "KD"), "pass", "the episode is over"),
        (HIGH, "bet 15", "not a move.*bet 10, bet 20"),
        ((*HIGH, "bet 20"), "bet 20", "above the stake, 20"),
        ((*HIGH, "all-in"), "call", "only fold or go all-in"),
        ((*HIGH, "fold"), "compare +2", "seat 0 is out"),
        (("Niuniu-v0", FIVES), "KS QS", "three different cards"),
        (("Niuniu-v0", FIVES), "KS KS QS", "three different cards"),
        (("Niuniu-v0", FIVES), "KS QS AS", "lacks AS"),
        (("NiuniuBanker-v0", FIVES), "bet 1", "after the bidding"),
        (("NiuniuBanker-v0", FIVES, "pass", "pass", "bid 1"), "bid 2", "bidding is over"),
        (("DouDizhu-v0", SEVENTEENS), "333", "auction is not over"),
        (("DouDizhu-v0", SEVENTEENS), "bid 4", "not a move"),
        (("DouDizhu-v0", SEVENTEENS, "bid 2"), "bid 2", "not above the highest bid"),
        (ENDGAME, "pass", "the leader may not pass"),
        (ENDGAME, "bid 1", "landlord is already known"),
        (ENDGAME, "", "not a combination"),
        (ENDGAME, "55536", "not a combination"),
        (ENDGAME, "55555", "not a combination"),
        (ENDGAME, "5557", "not in the hand, which lacks 7"),
        (ENDGAME, "55566", "not in the hand, which lacks 6"),
        ((*ENDGAME, "5553"), "4448", "does not beat 3555"),
        ((*ENDGAME, "5553"), "77744", "does not beat 3555"),
        ((*ENDGAME, "5553"), "777", "does not beat 3555"),
        ((*ENDGAME, "5553"), "777K", "not in the hand"),
    ],
)
def test_a_bad_move_says_why_and_changes_nothing(position, move, cause):
    table = after(*position)
    before = everything_about(table)
    with pytest.raises(IllegalMove, match=cause):
        table.play(move)
    assert everything_about(table) == before


@pytest.mark.parametrize(
    ("position", "typed", "move"),
    [
        ((*CLIMB, "3S"), " PASS ", "pass"),
        ((*CLIMB, "3S"), "不出", "pass"),
        (HIGH, "Bet20", "bet 20"),
        (HIGH, "all in", "all-in"),
        (("Niuniu-v0", FIVES), "6c,ks,4♦", "4D 6C KS"),
        (("DouDizhu-v0", SEVENTEENS), "叫2分", "bid 2"),
    ],
)
def test_typed_moves_are_forgiving(position, typed, move):
    assert after(*position, typed).log()[-1].text == move


@pytest.mark.parametrize("action", [-1, 6, 2**70, 1.0, True, np.True_, "0", None, [0]])
def test_an_action_is_a_whole_number_in_the_space(action):
    with pytest.raises(IllegalMove, match="whole number from 0 to 5"):
        after(*CLIMB).step(action)


@pytest.mark.parametrize("view", ["observe", "describe", "log", "scene"])
@pytest.mark.parametrize("seat", [-1, 3, True, "0"])
def test_only_a_seat_at_the_table_has_a_view(view, seat):
    for table in (after(*CLIMB), after(*CLIMB, "3S", "pass", "4C", "KD")):
        with pytest.raises(InputError, match="seat must be a whole number from 0 to 2"):
            getattr(table, view)(seat)
