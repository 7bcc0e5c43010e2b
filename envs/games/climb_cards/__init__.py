"""ClimbCards: shed your hand first, one card at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...cards import DIAMONDS as DIAMONDS
from ...cards import HEARTS as HEARTS
from ...cards import NAMES, NO_CARD, RANKS, SMALL_JOKER, parse_cards
from ...engine.bits import clear as clear
from ...engine.compiler import Array as Array
from ...engine.compiler import kernel as kernel
from ...engine.game import (
    OVER,
    Game,
    State,
    is_list,
    option,
    plain_move,
)
from ...engine.game import Rules as Rules
from ...engine.game import seats_after as seats_after
from ...engine.game import share_win as share_win
from ...engine.game import state_dtype as state_dtype
from ...engine.layout import Field, Layout
from ...engine.scene import Phrase, Pile, Place, Scene
from ...errors import InputError, check_bool, check_choice, check_int, quoted
from . import rules as kernels
from .rules import MAX_PLAYERS, NO_RANK, NO_SKILL, RANK_COUNT, SKILLS, STATE


@dataclass(frozen=True)
class ClimbCards(Game):
    id = "ClimbCards-v0"
    title = Phrase("A climbing game: shed your hand first, one card at a time", "比大小")
    state_dtype = STATE
    kernels = kernels
    deck_size = 54

    players: int = option(3, f"2 to {MAX_PLAYERS}")
    hand_size: int = option(5, "1 to 54 // players")
    forced_play: bool = option(False, "True: a seat may pass only if it cannot beat the top card")
    skills: tuple[str | None, ...] | None = option(None, f"for each seat, one of: None, {', '.join(SKILLS)}")

    def __post_init__(self) -> None:
        self._settle("players", check_int("players", self.players, 2, MAX_PLAYERS))
        most = 54 // self.players
        self._settle("hand_size", check_int(f"hand_size for {self.players} players", self.hand_size, 1, most))
        self._settle("forced_play", check_bool("forced_play", self.forced_play))
        if self.skills is not None:
            if not is_list(self.skills) or len(self.skills) != self.players:
                raise InputError(
                    f"skills must be a list of {self.players}, one for each seat, out of None, {', '.join(SKILLS)}: "
                    f"not {quoted(self.skills)}"
                )
            self._settle("skills", tuple(None if s is None else check_choice("skills", s, SKILLS) for s in self.skills))

    @property
    def actions(self) -> int:
        return self.hand_size + 1

    @property
    def hidden_size(self) -> int:
        return RANK_COUNT * (self.players - 1)

    @property
    def lowest_payoff(self) -> float:
        return -1 / (self.players - 1)

    @property
    def hand_sizes(self) -> range:
        return range(1, self.hand_size + 1)

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            Field("hand", (self.hand_size, RANK_COUNT), "for each action's card, the rank it plays at: a thermometer"),
            Field("diamonds", self.hand_size, "whether that card is a diamond"),
            Field("top_rank", RANK_COUNT, "the rank to beat, as a thermometer; zeros when leading"),
            Field("top_seat", self.players, "who played the top card"),
            Field("played", RANK_COUNT, "how many cards of each printed rank have been played", (4,) * 13 + (1, 1)),
            Field("cards_left", (self.players, self.hand_size), "how many cards each seat holds, as a thermometer"),
            Field("skills", (self.players, 2), "whether each seat has hearts_as_king, and diamonds_beat_faces"),
            Field("to_act", self.players, "the seat to act"),
            Field("seat", self.players, "own seat number"),
        )

    def constants(self) -> dict[str, Any]:
        skills = [[None, *SKILLS].index(skill) for skill in self.skills or ()]
        return {
            "hand_size": self.hand_size,
            "pass_action": self.hand_size,
            "forced_play": self.forced_play,
            "skills": skills + [NO_SKILL] * (MAX_PLAYERS - len(skills)),
        }

    def action_name(self, state: State, action: int) -> str:
        if action == self.hand_size:
            return "pass"
        hand = _hand(state, state.to_act)
        return NAMES[hand[action]] if action < len(hand) else f"card {action + 1}"

    def parse_move(self, state: State, text: str) -> list[int]:
        if plain_move(text) == "pass":
            return [self.hand_size]
        cards, hand = parse_cards(text), _hand(state, state.to_act)
        if len(cards) != 1:
            raise InputError("a move is one card, or pass", "每次出一张牌，或者不出")
        if cards[0] not in hand:
            raise InputError("it is not in the hand", "手里没有这张牌")
        return [hand.index(cards[0])]

    def why_illegal(self, state: State, action: int) -> Phrase:
        if action == self.hand_size:
            if state.top_rank == NO_RANK:
                return Phrase("the leader may not pass", "首家必须出牌")
            return Phrase("with forced_play, a seat that can beat the top card must", "有牌能压就必须出")
        if action >= state.counts[state.to_act]:
            return Phrase("it is not in the hand", "手里没有这张牌")
        top = _top(state)
        return Phrase(f"it does not beat {top.en}", f"压不过 {top.zh}")

    def scene(self, state: State, viewer: int | None) -> Scene:
        scene = Scene([])
        for seat in range(self.players):
            hand, skill = _hand(state, seat), self.skills[seat] if self.skills else None
            shown = viewer in (None, seat) or state.to_act == OVER
            scene.places.append(Place(hand if shown else [NO_CARD] * len(hand), [SKILLS[skill]] if skill else []))
        if state.top_rank != NO_RANK:
            label = Phrase(f"top card, of seat {state.top_seat}", f"座位 {state.top_seat} 出的牌")
            scene.piles.append(Pile(label, [int(state.top_card)]))
            scene.notes.append(Phrase(*(f"{words} {top}" for words, top in zip(_TO_BEAT, _top(state), strict=True))))
        return scene


_TO_BEAT = Phrase("to beat:", "要压过")


def _hand(state: State, seat: int) -> list[int]:
    return [] if seat == OVER else state.hands[seat, : state.counts[seat]].tolist()


def _top(state: State) -> Phrase:
    """The top card, with the rank that it counts as where a skill has changed that."""
    name = NAMES[state.top_card]
    if state.top_card >= SMALL_JOKER or name[0] == RANKS[state.top_rank]:
        return Phrase(name, name)
    return Phrase(f"{name} (as {RANKS[state.top_rank]})", f"{name}（当作 {RANKS[state.top_rank]}）")
