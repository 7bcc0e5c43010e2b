"""The game interface: a subclass of `Game` for options and text, and a module of six kernels for the rules.

deal(state, rules)                  start a hand from `state.deck`; the first finds the rest of the state zeroed
legal(state, rules, mask)           set the legal actions in a zeroed mask
apply(state, rules, action)         play a legal action; `state.to_act = OVER` ends the hand, and with
                                    `state.deal_again` set, another follows in the same episode
payoffs(state, rules, out)          add each seat's payoff for the hand that is over
observe(state, rules, seat, obs)    write the whole of a seat's observation
reveal(state, rules, seat, out)     set, in a zeroed row, the cards hidden from the seat: for a critic
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, cast

import numpy as np

from ..cards import NAMES, NO_CARD, parse_cards, refuse_repeats, show_cards, words
from ..errors import InputError, quoted
from .compiler import Array, kernel
from .layout import Layout
from .scene import Phrase, Scene

State: TypeAlias = Any  # one record of the game's `state_dtype`
Rules: TypeAlias = Any  # the record of `Game.packed_rules`

OVER = -1
NOBODY = -1
DECK_PLACES = 64


def state_dtype(**fields: Any) -> np.dtype[Any]:
    """A game's state: its own fields, after those that the engine keeps for every game."""
    common = {
        "key": np.int64,  # decides all of this episode's chance
        "episodes": np.int64,  # how many this table has been dealt
        "hand_number": np.int16,  # from 0, within the episode
        "to_act": np.int8,
        "deal_again": np.int8,
    }
    aligned = np.dtype([*common.items(), *fields.items(), ("deck", np.int8, DECK_PLACES)], align=True)  # for GPUs
    return np.dtype((np.record, aligned))


def option(default: Any, allowed: str) -> Any:
    """A field of a game's dataclass, with the words that `cardgym list` shows for it."""
    return dataclasses.field(default=default, metadata={"allowed": allowed})


@kernel
def seats_after(seat: int, other: int, players: int) -> int:
    """How many turns after `seat` the `other` seat sits."""
    return other - seat if other >= seat else other - seat + players


@kernel
def share_win(winners: int, count: int, players: int, out: Array) -> None:
    """The `count` seats whose bits are set split +1 and the others -1. If all win, nobody is paid."""
    if count < players:
        for seat in range(players):
            out[seat] += 1 / count if winners >> seat & 1 else -1 / (players - count)


@dataclasses.dataclass(frozen=True)
class Game(ABC):
    """A game under one set of options: the fields of the subclass, which checks them in `__post_init__`."""

    id: ClassVar[str]
    title: ClassVar[Phrase]
    state_dtype: ClassVar[np.dtype[Any]]
    kernels: ClassVar[ModuleType]
    bluffing: ClassVar[bool] = False  # a fixed choice can be exploited, so trained agents sample

    if TYPE_CHECKING:  # an option of some games and a constant of others

        @property
        def players(self) -> int: ...

    @property
    @abstractmethod
    def actions(self) -> int:
        """The size of the action space."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @property
    @abstractmethod
    def hidden_size(self) -> int:
        """How many numbers `reveal` writes."""

    @property
    @abstractmethod
    def lowest_payoff(self) -> float:
        """The most that a seat can lose in an episode, as a negative number."""

    @property
    @abstractmethod
    def hand_sizes(self) -> range:
        """How many cards `hands=` may give a seat. A shuffled deal gives the most."""

    @property
    def action_set(self) -> str:
        """What a stored agent remembers of the actions: equal wherever each action means the same."""
        return f"{self.actions} actions"

    @property
    def deck_size(self) -> int:
        return 52

    @property
    def cards_dealt(self) -> int:
        return self.players * self.hand_sizes[-1]

    @property
    def sides(self) -> dict[str, tuple[int, ...]]:
        """The groups of seats that an agent under evaluation holds in turn."""
        return {f"seat {seat}": (seat,) for seat in range(self.players)}

    def constants(self) -> dict[str, Any]:
        """What the kernels read from `rules`, besides `players` and each field's start as `at_<field>`."""
        return {}

    @cached_property
    def packed_rules(self) -> Array:
        """The kernels' `rules`, as an array of one record. Its type must not depend on the options."""
        values = {"players": self.players, "deck_size": self.deck_size, "cards_dealt": self.cards_dealt}
        values["deck_start"] = cast(Any, self.state_dtype.fields)["deck"][1]
        values |= self.constants() | {f"at_{name}": start for name, start in self.layout.starts().items()}
        dtype = np.dtype([(name, np.int64, np.shape(value)) for name, value in values.items()], align=True)
        return np.array([tuple(values.values())], dtype)

    @classmethod
    def option_fields(cls) -> list[dataclasses.Field[Any]]:
        return list(dataclasses.fields(cls))

    @property
    def rules(self) -> dict[str, Any]:
        """Every option's value, as JSON would store it."""
        values = {field.name: getattr(self, field.name) for field in self.option_fields()}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    def _settle(self, name: str, value: Any) -> None:
        """Replace an option by its checked form."""
        object.__setattr__(self, name, value)

    def stack_deck(self, hands: Sequence[str]) -> Array:
        """The deck that deals these hands, one card at a time from seat 0."""
        piles = [parse_cards(hand) for hand in listed_hands(hands, [self.players], "one for each seat")]
        refuse_repeats(piles)
        deck = np.full(DECK_PLACES, NO_CARD, np.int8)
        for seat, pile in enumerate(piles):
            check_hand_size(f"seat {seat}", pile, self.hand_sizes)
            if max(pile) >= self.deck_size:
                raise InputError(f"{NAMES[max(pile)]} is not in this game's deck of {self.deck_size} cards")
            deck[seat : len(pile) * self.players : self.players] = pile
        return deck

    def dealt(self, deck: Array, seat: int) -> list[int]:
        """The cards that a deck deals to a seat, in the order dealt."""
        return [card for card in deck[seat : self.cards_dealt : self.players].tolist() if card != NO_CARD]

    def in_order(self, cards: list[int]) -> list[int]:
        """Cards from low to high."""
        return sorted(cards)

    def hands(self, deck: Array) -> list[str]:
        """The inverse of `stack_deck`."""
        return [show_cards(self.dealt(deck, seat)) for seat in range(self.players)]

    @abstractmethod
    def action_name(self, state: State, action: int) -> str: ...

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        """The text of the move that these actions make, or complete, from this state."""
        return self.action_name(state, actions[0])

    def mid_move(self, state: State) -> bool:
        """Whether the seat to act has begun a move and must go on with it."""
        return False

    def sealed_moves(self, state: State) -> int:
        """How many of the latest moves are still hidden from the other seats."""
        return 0

    def parse_move(self, state: State, text: str) -> list[int]:
        """The actions that a typed move asks for, legal or not. Raises `InputError` if it asks for none."""
        wanted = plain_move(text)
        for action in range(self.actions):
            if self.action_name(state, action).replace(" ", "") == wanted:
                return [action]
        raise InputError("it is not a move in this game", "这个游戏里没有这种走法")

    @abstractmethod
    def why_illegal(self, state: State, action: int) -> Phrase:
        """The rule that forbids an action, given that the mask does."""

    @abstractmethod
    def scene(self, state: State, viewer: int | None) -> Scene:
        """What a seat can see. `None` sees everything."""


_SYNONYMS = {
    "pass": ("不出", "不要", "过", "過", "不叫", "不抢", "不搶"),
    "bid": ("叫", "抢庄", "搶莊", "抢", "搶"),
    "bet": ("下注", "加注"),
    "fold": ("弃牌", "棄牌"),
    "call": ("跟注",),
    "all-in": ("allin", "全下"),
    "compare": ("比牌",),
}


def plain_move(text: str) -> str:
    """A typed move in lower case and without spaces, with its Chinese words in English."""
    move = "".join(words(text)).lower().rstrip("分倍")
    for word, synonyms in _SYNONYMS.items():
        for synonym in synonyms:
            if move.startswith(synonym):
                return word + move.removeprefix(synonym)
    return move


def is_list(value: Any) -> bool:
    """Whether an option's value has items: a list, a tuple, a range or an array."""
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)


def listed_hands(hands: Any, counts: Sequence[int], which: str) -> list[str]:
    if not is_list(hands) or len(hands) not in counts:
        raise InputError(
            f"hands must be a list of {' or '.join(map(str, counts))} strings, {which}: not {quoted(hands)}"
        )
    return list(hands)


def check_hand_size(holder: str, cards: Sized, sizes: range) -> None:
    if len(cards) not in sizes:
        allowed = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
        raise InputError(f"hands gives {holder} {len(cards)} cards, but the number must be {allowed}")
