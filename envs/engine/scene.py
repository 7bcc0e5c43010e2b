"""What one seat can see of a table, as data: `describe`, the terminal and the pictures all draw from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..cards import NAMES, NO_CARD


class Phrase(NamedTuple):
    """Words for a player, in English and in Chinese."""

    en: str
    zh: str


@dataclass
class Pile:
    """Cards with a label. A card that the viewer may not know is `NO_CARD`."""

    label: Phrase
    cards: list[int]


@dataclass
class Place:
    """One seat: its cards in the order to show them, and short notes such as its role or what it has paid."""

    cards: list[int]
    notes: list[Phrase] = field(default_factory=list)


@dataclass
class Scene:
    """The seats in order, and the cards and notes in the middle of the table."""

    places: list[Place]
    piles: list[Pile] = field(default_factory=list)
    notes: list[Phrase] = field(default_factory=list)


def cards_in_words(cards: list[int]) -> str:
    """`"3S KD"`, `"5 hidden cards"`, or both."""
    known = [NAMES[card] for card in cards if card != NO_CARD]
    hidden = len(cards) - len(known)
    parts = [" ".join(known), f"{hidden} hidden card{'s' * (hidden > 1)}" if hidden else ""]
    return " and ".join(filter(None, parts)) or "no cards"
