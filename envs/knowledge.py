"""What one seat knows of a hand, in the form from which its hidden cards can be dealt again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cards import NO_CARD
from .engine.compiler import Array
from .engine.game import Game
from .engine.state import OVER, State
from .story import Story

HIDDEN = -2  # in a deck: a card lies here, and the seat does not know which


class Step(NamedTuple):
    """An action as a seat knows it: by number, or by name where the number would betray a hand, or not at all."""

    action: int | None
    name: str | None
    cards: tuple[int, ...] = ()  # those of the move that it completes


@dataclass(frozen=True)
class Knowledge:
    """Nothing in it depends on a hidden card or a seed."""

    game: Game
    seat: int
    carried: bytes  # the state that the hand was dealt into, with no key
    deck: Array
    pool: tuple[int, ...]  # the cards that a hidden one may be
    ruled_out: Mapping[int, frozenset[int]]  # by seat
    steps: tuple[Step, ...]
    evidence: Array | None  # before each step and after the last: the seat's observation, then the seat to act


def empty_state(game: Game) -> bytes:
    return bytes(game.state_dtype.itemsize)


def with_ruled_out(known: Mapping[int, frozenset[int]], more: Mapping[int, Iterable[int]]) -> dict[int, frozenset[int]]:
    return {**known, **{int(seat): known.get(seat, frozenset()).union(cards) for seat, cards in more.items()}}


def step_of(state: State, game: Game, action: int, own: bool, cards: tuple[int, ...] = ()) -> Step:
    if own or hasattr(game, "action_names"):
        return Step(action, None, cards)
    return Step(None, game.action_name(state, action), cards)


def knowledge_of(story: Story, seat: int, carried: bytes, showdown: bool = True) -> Knowledge:
    """`showdown` says whether all the cards are shown once the hand is over, as they are at a table."""
    game, now = story.game, story.state_at()
    steps, ruled_out, laid = _steps(story, seat)
    shown = now.deck.tolist() if showdown and now.to_act == OVER else []
    known = list(dict.fromkeys([*laid, *map(int, game.seen(now, seat)), *shown]))
    deck = np.array([card if card == NO_CARD or card in known else HIDDEN for card in now.deck.tolist()], np.int8)
    for other in range(game.players) if game.sorted_hands else ():
        if other != seat:  # where in its hand a played card lay is not known
            places = [place for place in game.places(other) if deck[place] != NO_CARD]
            cards = deck[places].tolist()
            deck[places] = [card for card in known if card in cards] + [HIDDEN] * cards.count(HIDDEN)
    pool = tuple(game.in_order(card for card in game.cards_in_play(now.deck) if card not in known))
    evidence = None if game.kernels.exchange else story.evidence(seat)
    return Knowledge(game, seat, carried, deck, pool, ruled_out, tuple(steps), evidence)


def _steps(story: Story, seat: int) -> tuple[list[Step], dict[int, frozenset[int]], list[int]]:
    """The actions, what they rule out, and the cards that they have laid down."""
    game, steps, laid = story.game, list[Step](), list[int]()
    ruled_out: dict[int, frozenset[int]] = {}
    moves = [(turn.start, turn.stop, turn.move.cards) for turn in story.turns]
    for number, (start, stop, cards) in enumerate([*moves, (story.move_start, len(story.actions), story.half_laid())]):
        if story.hides(number, seat):
            steps += [Step(None, None)] * (stop - start)
            continue
        laid += cards
        for at in range(start, stop):
            state, action = story.state_at(at), story.actions[at]
            steps.append(step_of(state, game, action, state.to_act == seat, tuple(cards)))
            ruled_out = with_ruled_out(ruled_out, game.ruled_out(state, action, seat))
    return steps, ruled_out, laid
