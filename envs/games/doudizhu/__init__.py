"""Dou Dizhu's two ids: the whole game, and the card play without the auction, as in the published benchmarks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from ...kit import (
    DECK_PLACES,
    FULL_DECK,
    NO_CARD,
    NOBODY,
    OVER,
    Array,
    Game,
    InputError,
    Layout,
    Move,
    Phrase,
    Pile,
    Place,
    Reading,
    Scene,
    SearchDefaults,
    State,
    cards_without,
    check_choice,
    check_hand_size,
    check_history,
    history_option,
    listed_hands,
    option,
    plain_move,
)
from . import combinations as c
from .notation import (
    RANK_OF,
    SUITED,
    actions_of_move,
    give_suits,
    move_of_actions,
    ranks_in,
    ranks_of_body,
    ranks_of_move,
    read_hands,
    reading,
    show_ranks,
    spell_out_rocket,
)
from .observation import HIDDEN_LAYOUT, LAYOUT, layout_with_history
from .rules import KERNELS
from .state import BOTTOM, HISTORY, LONGEST_HAND, ONE_PASS, STATE
from .words import KIND_NAMES, PAGE, PLAY_PAGE, ROLES, SYNONYMS

_ORDER = {card: 64 * rank + card for card, rank in RANK_OF.items()}


def _action_name(action: int) -> str:
    if action >= c.FIRST_BID:
        return f"bid {action - c.FIRST_BID + 1}"
    if action >= c.FIRST_KICKER:
        return f"kicker {c.RANK_NAMES[action - c.FIRST_KICKER]}"
    kind = c.KIND[action]
    kickers = f" with {KIND_NAMES[kind].en.split()[-1]}" if c.KICKERS[kind] else ""
    return show_ranks(ranks_of_body(action)) + kickers or "pass"


@lru_cache(2**15)
def _describe_move(half_move: int, *actions: int) -> tuple[str, tuple[int, ...]]:
    """Return the text and the cards of the move that these actions make, begin or complete."""
    if actions[0] >= c.FIRST_BID:
        return _action_name(actions[0]), ()
    body, *kickers = [*actions_of_move(half_move), *actions]
    ranks = ranks_of_body(body) + [kicker - c.FIRST_KICKER for kicker in kickers] * int(c.KICKER_COPIES[c.KIND[body]])
    return show_ranks(ranks) or _action_name(body), tuple(SUITED[rank][0] for rank in ranks)


@dataclass(frozen=True)
class DouDizhu(Game):
    id = "DouDizhu-v0"
    title = Phrase("Dou Dizhu: bid for the landlord's seat, then one against two", "斗地主")
    page = PAGE
    state_dtype = STATE
    kernels = KERNELS
    action_names = tuple(map(_action_name, range(c.ACTIONS)))
    players = 3
    hand_size = 17
    deck = FULL_DECK
    board = 3
    board_name = Phrase("bottom", "底牌")
    hidden_layout = HIDDEN_LAYOUT
    sorted_hands = True
    ranks_only = True
    synonyms = SYNONYMS
    role_names: ClassVar[Sequence[str]] = ("landlord", "peasant", "no landlord")
    search_defaults = SearchDefaults(worlds=256)  # its bundled networks are large, and a move should stay quick

    history: int | str = history_option(HISTORY)

    def __post_init__(self) -> None:
        self.settle("history", check_history(self.history, HISTORY))

    @property
    def _moves_shown(self) -> int:
        return LONGEST_HAND if self.history == "all" else int(self.history)

    @cached_property
    def layout(self) -> Layout:
        return LAYOUT if self.history == HISTORY else layout_with_history(self._moves_shown)

    role_words = ROLES

    @property
    def lowest_payoff(self) -> float:
        # A landlord who bid 3 loses after 13 bombs, counting the rocket. Three hands cannot hold all 14.
        return -2.0 * 3 * 2**13

    def constants(self) -> Mapping[str, int]:
        return {"auction": True, "bombs_double": True, "history": self._moves_shown}

    @property
    def move_kinds(self) -> Mapping[str, Sequence[int]]:
        plays = {name.en: np.flatnonzero(kind == c.KIND).tolist() for kind, name in KIND_NAMES.items()}
        bids = {"bid": range(c.FIRST_BID, c.ACTIONS)} if self.constants()["auction"] else {}
        return {"pass": [c.PASS], **bids, **plays}

    def teams_of(self, states: Array) -> Array:
        # The last row is for NOBODY: until the auction names a landlord, each seat plays alone.
        by_landlord = np.array([[0, 1, 1], [0, 1, 0], [0, 0, 2], [0, 1, 2]])
        return by_landlord[states["landlord"]]

    def roles_of(self, states: Array) -> Array:
        landlord = states["landlord"][:, None]
        return np.where(landlord == NOBODY, 2, landlord != np.arange(3))

    def stack_deck(self, hands: Sequence[str]) -> Array:
        *piles, bottom = give_suits(read_hands(listed_hands(hands, [4], "three hands, then the bottom")))
        for seat, pile in enumerate(piles):
            check_hand_size(f"seat {seat}", pile, self.hand_sizes)
        check_hand_size("the bottom", bottom, range(3, 4))
        return _stacked(piles, bottom)

    def places(self, seat: int) -> Sequence[int]:
        return [*range(seat, BOTTOM, 3), *(range(BOTTOM + 3, BOTTOM + 6) if seat == 0 else ())]

    def in_order(self, cards: Iterable[int]) -> list[int]:
        return sorted(cards, key=_ORDER.__getitem__)

    def seen(self, state: State, seat: int) -> Iterable[int]:
        return self.dealt(state.deck, seat) + (self.dealt_board(state.deck) if state.landlord != NOBODY else [])

    def cards_in_play(self, deck: Array) -> Sequence[int]:
        """Return the dealt cards. Every seat knows that the cards which `hands=` leaves out are not in play."""
        return [card for card in deck.tolist() if card != NO_CARD]

    def held(self, state: State, seat: int) -> list[int]:
        """Return a seat's cards: the landlord's bottom cards first, and then the dealt cards in shuffled order.

        With this order, the suit of a played card reveals nothing about the rest of the hand.
        """
        return (self.dealt_board(state.deck) if seat == state.landlord else []) + self.dealt(state.deck, seat)

    def cards_left(self, state: State, log: Sequence[Move]) -> list[int]:
        return [hand.bit_count() for hand in state.hands.tolist()]

    def resume(self, state: State, to_beat: tuple[int, Sequence[int]] | None, gone: Sequence[int]) -> None:
        """Set up a hand in which seat 0 is the landlord, and the stake so far counts as 1."""
        held = [len(self.dealt(state.deck, seat)) for seat in range(3)]
        if not held[0]:
            raise InputError("the landlord, in seat 0, needs cards", "地主（座位 0）必须有牌")
        state.bid = state.bids[0] = 1
        if to_beat:
            state.top_seat = to_beat[0]
            ranks = [RANK_OF[card] for card in to_beat[1]]
            actions = reading(ranks)
            if actions is None:
                shown = show_ranks(ranks)
                raise InputError(f"the move to beat, {shown}, is not a combination", f"要压的牌 {shown} 不是合法的牌型")
            state.top = actions[0]
            state.top_move = move_of_actions(actions)
            state.passes = (state.to_act - state.top_seat - 1) % 3
            state.history[: state.passes + 1] = [c.PASSED] * state.passes + [state.top_move]
            state.log[: len(actions)] = actions
            state.log[len(actions) - 1] += ONE_PASS * int(state.passes)
            state.logged = len(actions)
        cards_played = [len(self.places(seat)) - count for seat, count in enumerate(held)]
        state.plays[:] = _count_plays(cards_played, state.top, len(to_beat[1]) if to_beat else 0, state.top_seat)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _describe_move(state.half_move, *actions)[0]

    def move_cards(self, state: State, actions: Sequence[int]) -> Sequence[int]:
        return _describe_move(state.half_move, *actions)[1]

    def move_phrase(self, state: State, actions: Sequence[int]) -> Phrase:
        name = self.move_name(state, actions)
        if actions[0] == c.PASS:
            return Phrase(name, "不叫" if state.landlord == NOBODY else "不出")
        return Phrase(name, f"叫 {actions[0] - c.FIRST_BID + 1} 分" if actions[0] >= c.FIRST_BID else name)

    def mid_move(self, state: State) -> bool:
        return bool(state.kickers_left)

    def read_cards(self, text: str) -> list[Sequence[int]]:
        return super().read_cards(spell_out_rocket(text))

    def parse_move(self, state: State, text: str) -> list[int] | list[Reading]:
        if plain_move(text, SYNONYMS).startswith(("pass", "bid")):
            return super().parse_move(state, text)
        ranks = [RANK_OF[meant[0]] for meant in self.read_cards(text)]
        actions = reading(ranks)
        if actions is None:
            raise InputError("it is not a combination", "不是合法的牌型")
        begun = ranks_of_move(state.half_move)
        lacking = cards_without(ranks, ranks_in(state.hands[state.to_act]) + begun)
        if lacking:
            shown = show_ranks(lacking)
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
            return Phrase(f"it is not a kicker that can follow {begun}", f"不能接在 {begun} 后面")
        if action >= c.FIRST_KICKER:
            return Phrase("no kicker is needed now", "现在不需要带牌")
        if action == c.PASS:
            return Phrase("the leader may not pass", "首家必须出牌")
        if state.top == c.PASS or not Counter(ranks_of_body(action)) <= Counter(ranks_in(state.hands[state.to_act])):
            return Phrase("it is not in the hand", "手里没有这些牌")
        top = show_ranks(ranks_of_move(state.top_move))
        if c.BODIES[action][:2] == c.BODIES[state.top][:2] and action > state.top:
            return Phrase("its kickers are not in the hand", "手里没有可带的牌")
        return Phrase(f"it does not beat {top}", f"压不过 {top}")

    def scene(self, state: State, viewer: int | None, log: Sequence[Move]) -> Scene:
        scene = Scene([])
        bottom = self.in_order(self.dealt_board(state.deck))
        laid = {card for move in log for card in move.cards}
        for seat in range(3):
            cards = [card for card in self.held(state, seat) if card not in laid]
            if seat == state.to_act and state.half_move:
                named = _take(cards, ranks_of_move(state.half_move))
                scene.piles.append(Pile(Phrase("half-made move", "正在出的牌"), self.in_order(named)))
            shown = viewer in (None, seat) or state.to_act == OVER
            team = None if state.landlord == NOBODY else int(seat != state.landlord)
            faces = self.in_order(cards) if shown else [NO_CARD] * len(cards)
            scene.places.append(Place(faces, self._notes(state, seat), team))
            if state.top and seat == state.top_seat:
                plays = [move.cards for move in log if move.seat == seat and move.cards]
                kind = KIND_NAMES[c.KIND[state.top]]
                label = Phrase(f"{kind.en} of {{seat}}", f"{{seat}} 的{kind.zh}", seat=seat)
                scene.piles.append(
                    Pile(label, list(plays[-1]) if plays else _unheld(state, ranks_of_move(state.top_move)))
                )
        if bottom:
            shown = viewer is None or state.landlord != NOBODY or state.to_act == OVER
            scene.piles.append(Pile(self.board_name, bottom if shown else [NO_CARD] * 3))
        scene.notes.append(Phrase(f"bid {state.bid}", f"叫分 {state.bid}"))
        scene.notes.append(Phrase(f"bombs {state.bombs}", f"炸弹 {state.bombs}"))
        if state.to_act == OVER and state.landlord != NOBODY:
            scene.notes += self._doublings(state)
        return scene

    def _doublings(self, state: State) -> list[Phrase]:
        """Return the notes that explain why a finished hand paid more than the bid."""
        constants = self.constants()
        notes = []
        if state.bombs and constants["bombs_double"]:
            factor = 2 ** int(state.bombs)
            notes.append(Phrase(f"doubled by bombs: ×{factor}", f"炸弹翻倍 ×{factor}"))
        by_landlord = state.plays[state.landlord]
        if constants["auction"] and by_landlord in (1, state.plays[:3].sum()):
            notes.append(Phrase("doubled by a spring: ×2", "春天翻倍 ×2"))
        return notes

    def _notes(self, state: State, seat: int) -> list[Phrase]:
        if state.landlord != NOBODY:
            return [ROLES["landlord" if seat == state.landlord else "peasant"]]
        bid = int(state.bids[seat]).bit_length()
        return [Phrase(f"bid {bid}", f"叫 {bid} 分")] if bid else []


@dataclass(frozen=True)
class DouDizhuPlay(DouDizhu):
    id = "DouDizhuPlay-v0"
    title = Phrase("Dou Dizhu without the auction, as in the published benchmarks", "斗地主（不叫分）")
    page = PLAY_PAGE
    role_names = ("landlord", "peasant")
    metric_names: ClassVar = {"win_rate": "WP", "payoff": "ADP"}

    scoring: str = option(
        "points",
        Phrase("whether bombs double the score", "炸弹是否翻倍"),
        Phrase("Scoring", "计分方式"),
        choices={"points": Phrase("points: bombs double", "算分：炸弹翻倍"), "win": Phrase("wins only", "只算输赢")},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.settle("scoring", check_choice("scoring", self.scoring, ["points", "win"]))

    @property
    def lowest_payoff(self) -> float:
        return -2.0 * 2**13 if self.scoring == "points" else -2.0

    @property
    def sides(self) -> dict[str, tuple[int, ...]]:
        return {"landlord": (0,), "peasants": (1, 2)}

    def constants(self) -> Mapping[str, int]:
        return {"auction": False, "bombs_double": self.scoring == "points", "history": self._moves_shown}

    def stack_deck(self, hands: Sequence[str]) -> Array:
        read = read_hands(listed_hands(hands, [3, 4], "three hands, then optionally the bottom"))
        piles = give_suits(read[:3])
        bottom = []
        for seat, pile in enumerate(piles):
            check_hand_size(f"seat {seat}", pile, range(1, 18 if seat else 21))
        for shown in read[3:]:
            check_hand_size("the bottom", shown, range(3, 4))
            for meant in sorted(shown, key=len):
                rank = RANK_OF[meant[0]]
                matches = [own for cards in (meant, SUITED[rank]) for own in piles[0] if own in cards]
                if not matches:
                    raise InputError(
                        f"the bottom must be cards of the landlord, who lacks a {c.RANK_NAMES[rank]}",
                        "底牌必须是地主的牌",
                    )
                bottom.append(piles[0].pop(piles[0].index(matches[0])))
        return _stacked(piles, bottom)

    def hands(self, deck: Array) -> list[str]:
        landlord, *peasants, bottom = super().hands(deck)
        return [f"{landlord} {bottom}".strip(), *peasants, *([bottom] if bottom else [])]


def _count_plays(cards_played: list[int], top: int, top_size: int, top_seat: int) -> list[int]:
    """Infer how many times each seat has played, up to 2, from the number of cards that it has played.

    Where they leave it open, assume that a seat which has played has done so twice. That rules out a spring (春天).
    """
    is_bomb = c.KIND[top] in (c.BOMB, c.ROCKET)
    if top_size and not is_bomb and set(cards_played) <= {0, top_size}:
        # The move to beat is its seat's only play, and so is each move that it beat, back to the landlord's lead.
        return [int(count > 0) for count in cards_played]
    plays = [min(count, 2) for count in cards_played]
    if top_size and cards_played[top_seat] == top_size:
        plays[top_seat] = 1
    return plays


def _stacked(piles: list[list[int]], bottom: list[int]) -> Array:
    """Return a `state.deck` that is arranged to deal exactly these three hands and these bottom cards."""
    deck = np.full(DECK_PLACES, NO_CARD, np.int8)
    for seat, pile in enumerate(piles):
        deck[seat : 3 * len(pile[:17]) : 3] = pile[:17]
    deck[BOTTOM : BOTTOM + len(bottom)] = bottom
    deck[BOTTOM + 3 : BOTTOM + 3 + len(piles[0][17:])] = piles[0][17:]
    return deck


def _unheld(state: State, ranks: list[int]) -> list[int]:
    """Return cards of these ranks that are in nobody's hand.

    They display a move that was made before a mid-hand position begins.
    """
    return sorted(_take([card for card in RANK_OF if card not in state.deck], ranks), key=RANK_OF.__getitem__)


def _take(cards: list[int], ranks: list[int]) -> list[int]:
    """Remove the first card of each of these ranks from `cards`, and return the removed cards."""
    return [cards.pop([RANK_OF[card] for card in cards].index(rank)) for rank in ranks]
