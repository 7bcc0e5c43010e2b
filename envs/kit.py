"""All that the author of a game imports. The built-in games are written with the same."""

from .cards import FULL_DECK, NAMES, NO_CARD, RANKS, STANDARD_DECK, parse_cards, show_cards
from .engine.chance import lot
from .engine.compiler import Array, kernel, whole
from .engine.game import Game, option
from .engine.layout import Field, Layout
from .engine.scene import Move, Pile, Place, Scene
from .engine.state import NOBODY, OVER, Kernels, Rules, State, rank_of, seats_after, share_win, state_dtype, suit_of
from .errors import InputError, check_bool, check_choice, check_int
from .phrase import Page, Phrase, Section

__all__ = [
    "FULL_DECK",
    "NAMES",
    "NOBODY",
    "NO_CARD",
    "OVER",
    "RANKS",
    "STANDARD_DECK",
    "Array",
    "Field",
    "Game",
    "InputError",
    "Kernels",
    "Layout",
    "Move",
    "Page",
    "Phrase",
    "Pile",
    "Place",
    "Rules",
    "Scene",
    "Section",
    "State",
    "check_bool",
    "check_choice",
    "check_int",
    "kernel",
    "lot",
    "option",
    "parse_cards",
    "rank_of",
    "seats_after",
    "share_win",
    "show_cards",
    "state_dtype",
    "suit_of",
    "whole",
]
