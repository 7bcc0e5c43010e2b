"""Niuniu: find the bull in five cards."""

from dataclasses import dataclass
from functools import cached_property

from ...cards import NO_CARD, parse_cards, show_cards
from ...engine.bits import clear as clear
from ...engine.bits import count_bits as count_bits
from ...engine.compiler import Array as Array
from ...engine.compiler import kernel as kernel
from ...engine.game import OVER, Game, State, option
from ...engine.game import Rules as Rules
from ...engine.game import share_win as share_win
from ...engine.game import state_dtype as state_dtype
from ...engine.layout import Field, Layout
from ...engine.scene import Phrase, Place, Scene
from ...errors import InputError, check_bool, check_int
from . import rules as kernels
from .rules import BULL_NAMES, MAX_PLAYERS, NIUNIU, RANK_COUNT, STATE, TRIPLES
from .rules import bull as bull


@dataclass(frozen=True)
class Niuniu(Game):
    id = "Niuniu-v0"
    title = Phrase("Niuniu: find the bull in five cards", "牛牛")
    state_dtype = STATE
    kernels = kernels
    actions = len(TRIPLES)
    lowest_payoff = -1.0
    hand_sizes = range(5, 6)

    players: int = option(3, f"2 to {MAX_PLAYERS}")
    jokers: bool = option(False, "True: 54 cards, not 52")

    def __post_init__(self) -> None:
        self._settle("players", check_int("players", self.players, 2, MAX_PLAYERS))
        self._settle("jokers", check_bool("jokers", self.jokers))

    @property
    def deck_size(self) -> int:
        return 54 if self.jokers else 52

    @property
    def hidden_size(self) -> int:
        return NIUNIU * (self.players - 1)

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            Field("hand", (5, RANK_COUNT), "each card's rank, one-hot: A to K, then a joker"),
            Field("choice", self.actions, "own action, once it is made"),
            Field("seat", self.players, "own seat number"),
        )

    def action_name(self, state: State, action: int) -> str:
        if state.to_act == OVER:
            return "cards " + " ".join(str(place + 1) for place in TRIPLES[action])
        return show_cards(state.hands[state.to_act][TRIPLES[action]])

    def sealed_moves(self, state: State) -> int:
        return max(int(state.to_act), 0)

    def parse_move(self, state: State, text: str) -> list[int]:
        cards, hand = parse_cards(text), state.hands[state.to_act].tolist()
        if len(cards) != 3 or len(set(cards)) != 3:
            raise InputError("a move is three different cards", "请选三张不同的牌")
        if lacking := show_cards(card for card in cards if card not in hand):
            raise InputError(f"it is not in the hand, which lacks {lacking}", f"手里没有 {lacking}")
        return [TRIPLES.tolist().index(sorted(hand.index(card) for card in cards))]

    def why_illegal(self, state: State, action: int) -> Phrase:
        raise AssertionError("every action is legal")

    def scene(self, state: State, viewer: int | None) -> Scene:
        scene = Scene([])
        for seat in range(self.players):
            chosen = state.to_act == OVER or seat < state.to_act
            if viewer in (None, seat) or state.to_act == OVER:
                aside = show_cards(state.hands[seat][TRIPLES[state.choices[seat]]])
                notes = [Phrase(f"aside {aside}", f"凑牛 {aside}"), BULL_NAMES[state.bulls[seat]]]
                scene.places.append(Place(state.hands[seat].tolist(), notes if chosen else []))
            else:
                scene.places.append(Place([NO_CARD] * 5, [Phrase("has chosen", "已选好")] if chosen else []))
        return scene
