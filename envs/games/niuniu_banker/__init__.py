"""NiuniuBanker: Niuniu for stakes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...cards import NO_CARD
from ...engine.bits import clear as clear
from ...engine.chance import lot as lot
from ...engine.compiler import Array as Array
from ...engine.compiler import kernel as kernel
from ...engine.game import NOBODY, OVER, Game, State, option
from ...engine.game import Rules as Rules
from ...engine.game import seats_after as seats_after
from ...engine.game import state_dtype as state_dtype
from ...engine.layout import Field, Layout
from ...engine.scene import Phrase, Place, Scene
from ...errors import check_bool, check_int
from ..niuniu.rules import BULL_NAMES as BULL_NAMES
from ..niuniu.rules import MAX_PLAYERS
from ..niuniu.rules import points as points
from ..niuniu.rules import take_sorted as take_sorted
from . import rules as kernels
from .rules import KIND_NAMES, KINDS, MOVES, STATE


@dataclass(frozen=True)
class NiuniuBanker(Game):
    id = "NiuniuBanker-v0"
    title = Phrase("Niuniu for stakes: bid for the bank on four cards", "抢庄牛牛")
    state_dtype = STATE
    kernels = kernels
    bluffing = True
    actions = len(MOVES)
    hand_sizes = range(5, 6)

    players: int = option(3, f"2 to {MAX_PLAYERS}")
    special_hands: bool = option(False, "True: five small, bombs and five faces beat niuniu")

    def __post_init__(self) -> None:
        self._settle("players", check_int("players", self.players, 2, MAX_PLAYERS))
        self._settle("special_hands", check_bool("special_hands", self.special_hands))

    @property
    def hidden_size(self) -> int:
        return 2 * self.players

    @property
    def lowest_payoff(self) -> float:
        return -3.0 * 5 * (5 if self.special_hands else 3) * (self.players - 1)

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            Field("hand", (4, 13), "the rank of each of the four cards, one-hot from A to K, in sorted order"),
            Field("suits", (4, 4), "their suits, one-hot: D, C, H, S"),
            Field("outlook", KINDS, "the chance of each kind of hand, over the 48 fifth cards", whole=False),
            Field("bids", (self.players, 4), "each seat's pass or bid, one-hot; only its own until all have bid"),
            Field("banker", self.players, "the banker; zeros during the bidding"),
            Field("banker_bid", 4, "the banker's pass or bid, one-hot"),
            Field("bet", 5, "own bet, once it is made"),
            Field("seat", self.players, "own seat number"),
        )

    def constants(self) -> dict[str, Any]:
        return {"special_hands": self.special_hands}

    def action_name(self, state: State, action: int) -> str:
        return MOVES[action]

    def sealed_moves(self, state: State) -> int:
        if state.to_act == OVER:
            return 0
        return int(state.to_act if state.banker == NOBODY else np.count_nonzero(state.bets))

    def why_illegal(self, state: State, action: int) -> Phrase:
        if state.banker == NOBODY:
            return Phrase("bets come after the bidding", "抢庄结束后才能下注")
        return Phrase("the bidding is over", "抢庄已经结束")

    def scene(self, state: State, viewer: int | None) -> Scene:
        scene, over = Scene([]), state.to_act == OVER
        for seat in range(self.players):
            own = viewer in (None, seat) or over
            fifth = int(state.fifths[seat]) if over or viewer is None else NO_CARD
            place = Place([*state.fours[seat].tolist(), fifth] if own else [NO_CARD] * 5)
            bid, bet = state.bids[seat], state.bets[seat]
            if seat == state.banker:
                place.notes.append(Phrase("banker", "庄家"))
            if state.banker != NOBODY or (own and seat < state.to_act):
                place.notes.append(Phrase(f"bid {bid}", f"抢 {bid} 倍") if bid else Phrase("passed", "不抢"))
            elif seat < state.to_act:
                place.notes.append(Phrase("has chosen", "已选好"))
            if bet:
                place.notes.append(Phrase(f"bet {bet}", f"下注 {bet}") if own else Phrase("has bet", "已下注"))
            if over:
                place.notes.append(KIND_NAMES[state.kinds[seat]])
            scene.places.append(place)
        return scene
