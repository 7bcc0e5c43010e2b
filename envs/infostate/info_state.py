"""What one seat knows of a hand, in the form from which its hidden cards can be dealt again."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..cards import NO_CARD
from ..core.game import Game
from ..core.history import HandHistory, WholeMove
from ..core.scene import Move
from ..core.state import OVER, State
from ..jit.compiler import Array

HIDDEN = -2  # in a deck: a card lies here, and the seat does not know which


class KnownAction(NamedTuple):
    """An action as a seat knows it: by number, or by name where the number would betray a hand, or not at all."""

    action: int | None
    name: str | None
    cards: tuple[int, ...] = ()  # those of the move that it completes
    followed: bool = False  # whether it stands for a whole move, of which the kernel `follow` gives the rest


@dataclass(frozen=True)
class InfoState:
    """Nothing in it depends on a hidden card or a seed.

    In a game with the kernel `exchange`, `start` is the dealt state, and both it and `now` hold `stand_in_deck`. In any
    other, `start` is the state that the hand was dealt into, and tables are made by playing the steps again.
    """

    game: Game
    seat: int
    start: bytes
    deck: Array
    pool: tuple[int, ...]  # the cards that a hidden one may be
    ruled_out: Mapping[int, frozenset[int]]  # by seat
    steps: tuple[KnownAction, ...]
    evidence: Array | None = None  # before each step and after the last: the seat's observation, then the seat to act
    now: bytes = b""

    @property
    def stand_in_deck(self) -> Array:
        """The deck with the first cards of the pool in its hidden places."""
        deck = self.deck.copy()
        deck[deck == HIDDEN] = self.pool[: np.count_nonzero(deck == HIDDEN)]
        return deck


def empty_state(game: Game) -> bytes:
    return bytes(game.state_dtype.itemsize)


def with_ruled_out(known: Mapping[int, frozenset[int]], more: Mapping[int, Iterable[int]]) -> dict[int, frozenset[int]]:
    return {**known, **{int(seat): known.get(seat, frozenset()).union(cards) for seat, cards in more.items()}}


def known_move(
    game: Game, states: list[State], actions: list[int], cards: tuple[int, ...], seat: int
) -> list[KnownAction]:
    """A move's actions as a seat knows them. Each is played from its state."""
    own = states[0].to_act == seat
    if game.kernels.follow and not own:
        return [KnownAction(actions[0], None, cards, followed=True)]
    if own or game.kernels.exchange or hasattr(game, "action_names"):
        steps = [KnownAction(action, None) for action in actions]
    else:
        steps = [KnownAction(None, game.action_name(*pair)) for pair in zip(states, actions, strict=True)]
    return [*steps[:-1], steps[-1]._replace(cards=cards)]


def info_state_of(
    history: HandHistory, seat: int, carried: bytes, showdown: bool = True, gone: Iterable[int] = ()
) -> InfoState:
    """`showdown` says whether all the cards are shown once the hand is over, as they are at a table.

    `gone` has the cards that had left play before a hand was taken up in the middle.
    """
    game, last = history.game, history.known_actions(seat)
    now, turns = history.state_at(last), history.turns
    if last > history.move_start:
        cards = tuple(history.half_laid())
        turns = [*turns, WholeMove(Move(int(now.to_act), "", cards), history.move_start, last, False, cards)]
    told = [turn for number, turn in enumerate(turns) if not history.hides(number, seat)]
    steps, ruled_out = list[KnownAction](), with_ruled_out({}, game.lacks(now))
    for number, turn in enumerate(turns):
        states, actions = list(map(history.state_at, range(turn.start, turn.stop))), history.actions[turn.start :]
        if history.hides(number, seat):
            steps += [KnownAction(None, None)] * len(states)
            continue
        steps += known_move(game, states, actions[: len(states)], turn.move.cards, seat)
        for state, action in zip(states, actions, strict=False):
            ruled_out = with_ruled_out(ruled_out, game.ruled_out(state, action, seat))
    deck = _known_deck(game, now, seat, told, showdown and now.to_act == OVER)
    pool = game.in_order((Counter(game.cards_in_play(now.deck)) - Counter([*deck.tolist(), *gone])).elements())
    info_state = InfoState(game, seat, carried, deck, tuple(pool), ruled_out, tuple(steps))
    if not game.kernels.exchange:
        return replace(info_state, evidence=history.evidence(seat))
    scrubbed = []
    for state in (history.states[0], history.states[last]):
        history.scratch.load_with_deck(state, info_state.stand_in_deck)
        scrubbed.append(history.scratch.save())
    return replace(info_state, start=scrubbed[0], now=scrubbed[1])


def _known_deck(game: Game, now: State, seat: int, told: list[WholeMove], all_shown: bool) -> Array:
    """The deck with `HIDDEN` in each place whose card the seat does not know."""
    cards, known = now.deck.tolist(), dict[int, None]()  # the known places, in the order in which they became so
    places_of: dict[int, list[int]] = {}
    for place, card in enumerate(cards):
        places_of.setdefault(card, []).append(place)
    for turn in told:
        hand = game.places(turn.move.seat)
        for card in turn.dealt:
            known |= dict.fromkeys([place for place in places_of[card] if place in hand and place not in known][:1])
    known |= dict.fromkeys(game.seen_places(now, seat))
    for card in (card for turn in told for card in turn.move.cards):
        if not known.keys() & places_of[card]:  # the seat had drawn it, or was passed it in secret
            known[places_of[card][0]] = None
    known |= dict.fromkeys(range(len(cards)) if all_shown else ())
    deck = np.array([card if card == NO_CARD or at in known else HIDDEN for at, card in enumerate(cards)], np.int8)
    for other in range(game.players) if game.sorted_hands else ():
        if other != seat:  # where in its hand a played card lay is not known
            places = [place for place in game.places(other) if deck[place] != NO_CARD]
            shown = [cards[place] for place in known if place in places]
            deck[places] = shown + [HIDDEN] * (len(places) - len(shown))
    return deck
