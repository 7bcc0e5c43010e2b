"""Users' games in which cards are laid down: by rank alone, from a deck with copies, and into another seat's hand."""

import pickle
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from registries import temporary_games
from tabletalk import after, random_play

from cardgym.envs import IllegalMove, InputError, Position, Table, TableBatch, aec_env, check_game, register
from cardgym.envs.cards import show_cards
from cardgym.envs.kit import (
    FULL_DECK,
    NAMES,
    OVER,
    Field,
    Game,
    Kernels,
    Layout,
    kernel,
    lot,
    option,
    rank_of,
    state_dtype,
)


@kernel
def deal(state, rules):
    for place in range(rules.cards_dealt):
        card = state.deck[place]
        state.hands[place % 2, rank_of(card) if rules.by_rank else card] += 1
    state.drawn = lot(state, 108)


@kernel
def legal(state, rules, mask):
    for action in range(len(mask)):
        mask[action] = state.hands[state.to_act, action] > 0


@kernel
def apply(state, rules, action):
    seat = state.to_act
    state.hands[seat, action] -= 1
    state.laid[state.turns] = action
    if state.turns == 0 and rules.passing:
        state.hands[1, action] += 1
    state.turns += 1
    state.to_act = OVER if state.turns == 5 else 1 - seat


@kernel
def payoffs(state, rules, out):
    out[0] += np.sign(state.laid[4] - state.laid[3])
    out[1] -= np.sign(state.laid[4] - state.laid[3])


@kernel
def observe(state, rules, seat, obs):
    for card in range(54):
        obs[rules.at_hand + card] = state.hands[seat, card]
    for turn in range(state.turns):
        obs[rules.at_laid + turn] = state.laid[turn] + 1


@dataclass(frozen=True)
class Swap(Game):
    """Seat 0 hands a card to seat 1. Then each plays two, and the higher last card wins."""

    id = "Swap-v0"
    players, hand_size, sorted_hands = 2, 3, True
    state_dtype = state_dtype(deck=108, hands=(np.int8, (2, 54)), laid=(np.int8, 5), turns=np.int8, drawn=np.int8)
    layout = Layout(Field("hand", 54, "own cards", 4), Field("laid", 5, "each card that left a hand", 54))
    action_names = NAMES
    kernels = Kernels(deal=deal, legal=legal, apply=apply, payoffs=payoffs, observe=observe)
    deck: str = option("2S 2S 3S 3S 4S 4S 5S 5S", "cards")

    def constants(self):
        return {"passing": True, "by_rank": False}

    def seen(self, state, seat):
        return self.dealt(state.deck, seat)

    def held(self, state, seat):
        return self.dealt(state.deck, seat) + state.laid[: min(state.turns, seat)].tolist()

    def move_cards(self, state, actions):
        return actions


@dataclass(frozen=True)
class Ranks(Swap):
    id = "Ranks-v0"
    hand_size, ranks_only, action_names = 4, True, tuple("A2345")
    deck: str = option("3S 3H 3C 4S 4H 4C 5S 5H 5C", "cards")
    held = Game.held

    def constants(self):
        return {"passing": False, "by_rank": True}

    def move_cards(self, state, actions):
        return [4 * actions[0] + 3]


@pytest.fixture(autouse=True)
def games():
    with temporary_games():
        register(Swap), register(Ranks)
        yield


TWO_DECKS = f"{FULL_DECK} {FULL_DECK}"


@pytest.mark.parametrize(
    ("env_id", "rules"),
    [
        ("Swap-v0", {}),
        ("Swap-v0", {"deck": TWO_DECKS}),
        ("Ranks-v0", {}),
        ("Ranks-v0", {"deck": "3S 3S 3H 4S 4S 4H 5S 5S 5H"}),
    ],
)
def test_they_keep_the_contract(env_id, rules):
    check_game(env_id, episodes=12, **rules)


def test_a_card_may_be_dealt_as_often_as_the_deck_has_it():
    assert Table("Swap-v0", hands=["2S 2S 3S", "3S 4S 4S"]).legal_moves() == ["2S", "3S"]
    with pytest.raises(InputError, match="2S is used 3 times in hands, but the deck has it 2 times"):
        Table("Swap-v0", hands=["2S 2S 3S", "2S 4S 4S"])
    with pytest.raises(InputError, match="one 2S too many: the deck has 2"):
        Position("Swap-v0", 1, "2S 2S 3S", moves=["2S"])
    decks = np.full((1, 108), -1)
    decks[0, :6] = 7, 7, 11, 11, 15, 15
    TableBatch("Swap-v0", 1).deal(decks=decks)
    decks[0, 5] = 7
    with pytest.raises(InputError, match="each of decks"):
        TableBatch("Swap-v0", 1).deal(decks=decks)


def test_playing_one_copy_leaves_the_other_and_a_passed_card_shows_in_its_new_hand():
    table = after("Swap-v0", ["2S 2S 3S", "3S 4S 4S"], "2S")
    assert table.describe(0).splitlines()[1:3] == ["seat 0: 2S 3S", "seat 1: 2S and 3 hidden cards"]
    table.play("4S")
    assert table.describe(1).splitlines()[1:3] == ["seat 0: 2 hidden cards", "seat 1: 3S 4S 2S"]


def test_the_second_copy_of_a_seen_card_stays_hidden():
    """Seat 1 plays the 3S that it was passed. Whether it was dealt the other one is not told."""
    one = after("Swap-v0", ["3S 2S 2S", "3S 4S 5S"], "3S", "3S").position(0)
    other = after("Swap-v0", ["3S 2S 2S", "4S 4S 5S"], "3S", "3S").position(0)
    assert pickle.dumps(one) == pickle.dumps(other)
    batch = one.sample(3000, 0)
    dealt = Counter(show_cards(sorted(batch.game.dealt(deck, 1))) for deck in batch.states["deck"])
    # Three of 3S 4S 4S 5S 5S, of which there are ten ways.
    ways = {"3S 4S 4S": 1, "3S 4S 5S": 4, "3S 5S 5S": 1, "4S 4S 5S": 2, "4S 5S 5S": 2}
    assert {hand: round(count / 300) for hand, count in dealt.items()} == ways


@pytest.mark.parametrize("seed", range(4))
def test_a_typed_position_is_that_of_the_table(seed):
    table, seat = Table("Swap-v0", seed), seed % 2
    hand = table.record()["chance"]["hands"][0][seat]
    for _ in random_play(table, seed):
        if not table.done:
            typed = Position("Swap-v0", seat, hand, moves=[move.text for move in table.log()])
            assert np.array_equal(typed.observe(), table.observe(seat)) and typed.describe() == table.describe(seat)


def test_the_lot_tells_nothing_of_any_place_of_a_large_deck(monkeypatch):
    """With one count for both, a lot of 108 would follow the card in that place of a shuffled deck."""
    monkeypatch.setattr(Swap, "hand_size", 54)
    states = TableBatch("Swap-v0", 20_000, 0, deck=" ".join(sorted(TWO_DECKS.split(), key=NAMES.index))).states
    assert np.abs(np.corrcoef(states["drawn"], states["deck"].T)[0, 1:]).max() < 0.03


def test_a_central_critic_is_given_counts():
    env = aec_env("Swap-v0")
    env.reset(options={"hands": ["2S 2S 3S", "3S 4S 4S"]})
    assert env.state_space.contains(env.state()) and env.state()[-54:].max() == 2


def test_a_deck_has_at_most_108_cards():
    with pytest.raises(InputError, match="deck must be a whole number from 1 to 108"):
        state_dtype(deck=109)


def test_a_game_of_ranks_reads_them_without_suits():
    position = Position("Ranks-v0", 1, "3445", moves=["4"])
    assert position.legal_moves() == ["3", "4", "5"] and position.observe()[:5].tolist() == [0, 0, 1, 2, 1]
    assert position.actions_of("4") == position.actions_of("4H") == position.actions_of("四") == [3]
    with pytest.raises(InputError, match="one 4 too many: the deck has 3"):
        Position("Ranks-v0", 0, "4444")
    with pytest.raises(IllegalMove):
        position.actions_of("44")


def test_a_game_of_ranks_lays_down_the_suit_that_is_typed():
    table = after("Ranks-v0", ["3S 4S 4H 5S", "3H 3C 4C 5H"], "4H", "3")
    assert show_cards(table.scene(0).places[0].cards) == "3S 4S 5S"
    assert Table.from_record(table.record()).describe() == table.describe()


@pytest.mark.parametrize("names", [NAMES, [f"play {name}" for name in NAMES]])
def test_check_game_asks_for_move_cards(monkeypatch, names):
    monkeypatch.setattr(Swap, "action_names", names)
    monkeypatch.delattr(Swap, "move_cards")
    monkeypatch.setattr(Swap, "held", Game.held)
    monkeypatch.setattr(Swap, "constants", lambda self: {"passing": False, "by_rank": False})
    with pytest.raises(InputError, match="name a card of the hand, but the game has no move_cards"):
        check_game("Swap-v0", episodes=20)


def test_check_game_finds_a_hidden_copy_on_the_screen(monkeypatch):
    def scene(self, state, viewer, log):
        shown, own = Game.scene(self, state, None, log), self.dealt(state.deck, viewer or 0)
        for place in shown.places if viewer is not None else ():
            place.cards = [card if card in own else -1 for card in place.cards]
        return shown

    monkeypatch.setattr(Swap, "scene", scene, raising=False)
    with pytest.raises(InputError, match=r"scene shows seat . a hidden card"):
        check_game("Swap-v0", episodes=20)
