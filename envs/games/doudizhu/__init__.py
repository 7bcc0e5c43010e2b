"""Dou Dizhu's two ids: the whole game, and the play alone as the published benchmarks have it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...cards import NO_CARD, show_cards
from ...engine.compiler import Array
from ...engine.game import (
    DECK_PLACES,
    NOBODY,
    OVER,
    Game,
    State,
    check_hand_size,
    listed_hands,
    option,
    plain_move,
)
from ...engine.layout import Layout
from ...engine.scene import Phrase, Pile, Place, Scene
from ...errors import InputError, check_choice
from . import combinations as c
from . import rules as kernels
from .notation import (
    KIND_NAMES,
    RANK_OF,
    actions_of_move,
    give_suits,
    ranks_in,
    ranks_of_body,
    ranks_of_move,
    read_cards,
    reading,
    show_ranks,
)
from .rules import BOTTOM


@dataclass(frozen=True)
class DouDizhu(Game):
    id = "DouDizhu-v0"
    title = Phrase("Dou Dizhu: bid for the landlord's seat, then one against two", "斗地主")
    state_dtype = kernels.STATE
    kernels = kernels
    players: ClassVar[int] = 3
    actions = c.ACTIONS
    hidden_size = 128
    hand_sizes = range(17, 18)
    deck_size = cards_dealt = 54

    @property
    def layout(self) -> Layout:
        return kernels.LAYOUT

    @property
    def lowest_payoff(self) -> float:
        # A landlord who bid 3 loses after 13 bombs and rockets: three hands cannot hold all 14.
        return -2.0 * 3 * 2**13

    def constants(self) -> dict[str, Any]:
        return {"auction": True, "bombs_double": True}

    def stack_deck(self, hands: Sequence[str]) -> Array:
        *piles, bottom = give_suits([read_cards(h) for h in listed_hands(hands, [4], "three hands, then the bottom")])
        for seat, pile in enumerate(piles):
            check_hand_size(f"seat {seat}", pile, self.hand_sizes)
        check_hand_size("the bottom", bottom, range(3, 4))
        return _stacked(piles, bottom)

    def dealt(self, deck: Array, seat: int) -> list[int]:
        places = [*deck[seat:BOTTOM:3].tolist(), *(deck[BOTTOM + 3 :].tolist() if seat == 0 else [])]
        return [card for card in places if card != NO_CARD]

    def hands(self, deck: Array) -> list[str]:
        return [*super().hands(deck), show_cards(_bottom(deck))]

    def in_order(self, cards: list[int]) -> list[int]:
        return sorted(cards, key=_order)

    def action_name(self, state: State, action: int) -> str:
        if action >= c.FIRST_BID:
            return f"bid {action - c.FIRST_BID + 1}"
        if action >= c.FIRST_KICKER:
            return f"kicker {c.RANK_NAMES[action - c.FIRST_KICKER]}"
        kind = c.KIND[action]
        kickers = f" with {KIND_NAMES[kind].en.split()[-1]}" if c.KICKERS[kind] else ""
        return show_ranks(ranks_of_body(action)) + kickers or "pass"

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        if actions[0] == c.PASS or actions[0] >= c.FIRST_BID:
            return self.action_name(state, actions[0])
        if state.kickers_left:
            body, kickers, ranks = state.body, actions, ranks_of_move(state.half_move)
        else:
            body, kickers, ranks = actions[0], actions[1:], ranks_of_body(actions[0])
        copies = int(c.KICKER_COPIES[c.KIND[body]])
        return show_ranks(ranks + [kicker - c.FIRST_KICKER for kicker in kickers] * copies)

    def mid_move(self, state: State) -> bool:
        return bool(state.kickers_left)

    def parse_move(self, state: State, text: str) -> list[int]:
        if plain_move(text).startswith(("pass", "bid")):
            return super().parse_move(state, text)
        ranks = [rank for rank, _ in read_cards(text)]
        if (actions := reading(ranks)) is None:
            raise InputError("it is not a combination", "不是合法的牌型")
        begun = ranks_of_move(state.half_move)
        if lacking := Counter(ranks) - Counter(ranks_in(state.hands[state.to_act]) + begun):
            shown = show_ranks(lacking.elements())
            raise InputError(f"it is not in the hand, which lacks {shown} for it", f"手里的牌不够，还缺 {shown}")
        if not begun:
            return actions
        made = actions_of_move(state.half_move)
        if actions[: len(made)] != made:
            shown = show_ranks(begun)
            raise InputError(f"it does not complete the half-made move {shown}", f"必须先出完 {shown}")
        return actions[len(made) :]

    def why_illegal(self, state: State, action: int) -> Phrase:
        if state.landlord == NOBODY:
            if action < c.FIRST_BID:
                return Phrase("the auction is not over", "叫分还没有结束")
            return Phrase(f"it is not above the highest bid, {state.bid}", f"必须高于 {state.bid} 分")
        if action >= c.FIRST_BID:
            return Phrase("the landlord is already known", "地主已经确定")
        if state.kickers_left:
            begun = show_ranks(ranks_of_move(state.half_move))
            return Phrase(f"it is not a kicker that can go on with {begun}", f"不能接在 {begun} 后面")
        if action >= c.FIRST_KICKER:
            return Phrase("no body is waiting for a kicker", "现在不需要带牌")
        if action == c.PASS:
            return Phrase("the leader may not pass", "首家必须出牌")
        if state.top == c.PASS or not Counter(ranks_of_body(action)) <= Counter(ranks_in(state.hands[state.to_act])):
            return Phrase("it is not in the hand", "手里没有这些牌")
        top = show_ranks(ranks_of_move(state.top_move))
        if c.BODIES[action][:2] == c.BODIES[state.top][:2] and action > state.top:
            return Phrase("its kickers are not in the hand", "手里没有可带的牌")
        return Phrase(f"it does not beat {top}", f"压不过 {top}")

    def scene(self, state: State, viewer: int | None) -> Scene:
        scene = Scene([])
        bottom = sorted(_bottom(state.deck), key=_order)
        for seat in range(3):
            cards = sorted(self.dealt(state.deck, seat) + (bottom if seat == state.landlord else []), key=_order)
            gone = _take(cards, ranks_in(state.played[seat]))
            shown = viewer in (None, seat) or state.to_act == OVER
            scene.places.append(Place(cards if shown else [NO_CARD] * len(cards), self._notes(state, seat)))
            half = ranks_of_move(state.half_move) if seat == state.to_act else []
            named = _take(gone, half, latest=True)
            if named:
                scene.piles.append(Pile(Phrase("half-made move", "正在出的牌"), named))
            if state.top and seat == state.top_seat:
                kind = KIND_NAMES[c.KIND[state.top]]
                label = Phrase(f"{kind.en} of seat {seat}", f"座位 {seat} 的{kind.zh}")
                scene.piles.append(Pile(label, _take(gone, ranks_of_move(state.top_move), latest=True)))
        if bottom:
            shown = viewer is None or state.landlord != NOBODY or state.to_act == OVER
            scene.piles.append(Pile(Phrase("bottom", "底牌"), bottom if shown else [NO_CARD] * 3))
        scene.notes.append(Phrase(f"bid {state.bid}", f"叫分 {state.bid}"))
        scene.notes.append(Phrase(f"bombs {state.bombs}", f"炸弹 {state.bombs}"))
        return scene

    def _notes(self, state: State, seat: int) -> list[Phrase]:
        if state.landlord != NOBODY:
            return [Phrase("landlord", "地主") if seat == state.landlord else Phrase("peasant", "农民")]
        bid = int(state.bids[seat]).bit_length()
        return [Phrase(f"bid {bid}", f"叫 {bid} 分")] if bid else []


@dataclass(frozen=True)
class DouDizhuPlay(DouDizhu):
    id = "DouDizhuPlay-v0"
    title = Phrase("Dou Dizhu without the auction, as in the published benchmarks", "斗地主（不叫分）")

    scoring: str = option("points", '"points", or "win", where bombs do not double')

    def __post_init__(self) -> None:
        self._settle("scoring", check_choice("scoring", self.scoring, ["points", "win"]))

    @property
    def lowest_payoff(self) -> float:
        return -2.0 * 2**13 if self.scoring == "points" else -2.0

    @property
    def sides(self) -> dict[str, tuple[int, ...]]:
        return {"landlord": (0,), "peasants": (1, 2)}

    def constants(self) -> dict[str, Any]:
        return {"auction": False, "bombs_double": self.scoring == "points"}

    def stack_deck(self, hands: Sequence[str]) -> Array:
        read = [read_cards(hand) for hand in listed_hands(hands, [3, 4], "three hands, then optionally the bottom")]
        piles, bottom = give_suits(read[:3]), []
        for seat, pile in enumerate(piles):
            check_hand_size(f"seat {seat}", pile, range(1, 18 if seat else 21))
        for shown in read[3:]:
            check_hand_size("the bottom", shown, range(3, 4))
            for rank, card in sorted(shown, key=lambda typed: typed[1] is None):
                matches = [card] if card in piles[0] else [own for own in piles[0] if RANK_OF[own] == rank]
                if not matches:
                    raise InputError(f"the bottom must be cards of the landlord, who lacks a {c.RANK_NAMES[rank]}")
                bottom.append(piles[0].pop(piles[0].index(matches[0])))
        return _stacked(piles, bottom)

    def hands(self, deck: Array) -> list[str]:
        landlord, *peasants, bottom = super().hands(deck)
        return [f"{landlord} {bottom}".strip(), *peasants, *([bottom] if bottom else [])]


def _stacked(piles: list[list[int]], bottom: list[int]) -> Array:
    deck = np.full(DECK_PLACES, NO_CARD, np.int8)
    for seat, pile in enumerate(piles):
        deck[seat : 3 * len(pile[:17]) : 3] = pile[:17]
    deck[BOTTOM : BOTTOM + len(bottom)] = bottom
    deck[BOTTOM + 3 : BOTTOM + 3 + len(piles[0][17:])] = piles[0][17:]
    return deck


def _bottom(deck: Array) -> list[int]:
    return [card for card in deck[BOTTOM : BOTTOM + 3].tolist() if card != NO_CARD]


def _order(card: int) -> tuple[int, int]:
    return RANK_OF[card], card


def _take(cards: list[int], ranks: list[int], latest: bool = False) -> list[int]:
    """Remove cards of these ranks from sorted cards. The lowest suit leaves a hand, so the highest left it latest."""
    taken = []
    for rank in ranks:
        taken.append([card for card in cards if RANK_OF[card] == rank][-latest])
        cards.remove(taken[-1])
    return sorted(taken, key=_order)
