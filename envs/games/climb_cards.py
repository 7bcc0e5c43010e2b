"""ClimbCards: shed your hand first, one card at a time.

The leader plays any card. Each next seat plays a higher rank or passes; when all the others have passed in a row,
the seat that played last leads. The first seat with no cards wins. Skills change what one seat's hearts or diamonds
can do.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..cards import DIAMONDS, HEARTS, NAMES, NO_CARD, RANKS, SMALL_JOKER, parse_cards
from ..engine.bits import clear
from ..engine.compiler import Array, kernel
from ..engine.game import OVER, Game, Rules, State, is_list, option, plain_move, seats_after, share_win, state_dtype
from ..engine.layout import Field, Layout
from ..engine.scene import Phrase, Pile, Place, Scene
from ..errors import InputError, flag, one_of, quoted, whole

MAX_PLAYERS = 6
RANK_COUNT = 15
NO_RANK, JACK, KING = -1, 10, 12
NO_SKILL, HEARTS_AS_KING, DIAMONDS_BEAT_FACES = range(3)
SKILLS = {
    "hearts_as_king": Phrase("hearts as king", "红桃当K"),
    "diamonds_beat_faces": Phrase("diamonds beat faces", "方片压JQK"),
}

STATE = state_dtype(
    top_rank=np.int8,
    top_card=np.int8,
    top_seat=np.int8,
    passes=np.int8,
    counts=(np.int8, MAX_PLAYERS),
    played=(np.int8, RANK_COUNT),
    hands=(np.int8, (MAX_PLAYERS, 27)),
)


@kernel
def printed_rank(card: int) -> int:
    return card >> 2 if card < SMALL_JOKER else card - SMALL_JOKER + KING + 1


@kernel
def has_suit(card: int, suit: int) -> bool:
    return card < SMALL_JOKER and card & 3 == suit


@kernel
def rank_played(card: int, skill: int) -> int:
    return KING if skill == HEARTS_AS_KING and has_suit(card, HEARTS) else printed_rank(card)


@kernel
def hand_order(card: int, skill: int) -> int:
    """By the rank that a card plays at, then suit, then printed rank."""
    return rank_played(card, skill) << 8 | (card & 3) << 6 | card


@kernel
def deal(state: State, rules: Rules) -> None:
    state.top_rank = NO_RANK
    for seat in range(rules.players):
        hand, skill = state.hands[seat], rules.skills[seat]
        for place in range(seat, rules.cards_dealt, rules.players):
            card, slot = state.deck[place], state.counts[seat] + 0
            if card != NO_CARD:
                while slot and hand_order(hand[slot - 1], skill) > hand_order(card, skill):
                    hand[slot] = hand[slot - 1]
                    slot -= 1
                hand[slot] = card
                state.counts[seat] += 1


@kernel
def legal(state: State, rules: Rules, mask: Array) -> None:
    seat = state.to_act
    skill = rules.skills[seat]
    diamonds_beat = skill == DIAMONDS_BEAT_FACES and JACK <= state.top_rank <= KING
    can_play = False
    for slot in range(state.counts[seat]):
        card = state.hands[seat, slot]
        if rank_played(card, skill) > state.top_rank or (diamonds_beat and has_suit(card, DIAMONDS)):
            mask[slot] = can_play = True
    mask[rules.pass_action] = state.top_rank != NO_RANK and not (rules.forced_play and can_play)


@kernel
def take_card(state: State, seat: int, slot: int) -> int:
    hand = state.hands[seat]
    card = hand[slot]
    state.counts[seat] -= 1
    for later in range(slot, state.counts[seat]):
        hand[later] = hand[later + 1]
    return card


@kernel
def apply(state: State, rules: Rules, action: int) -> None:
    """Play a card or pass; when all the others have passed, the trick is over."""
    seat = state.to_act
    if action == rules.pass_action:
        state.passes += 1
        if state.passes == rules.players - 1:
            state.top_rank = NO_RANK
            state.passes = 0
    else:
        state.top_card = take_card(state, seat, action)
        state.top_rank = max(state.top_rank, rank_played(state.top_card, rules.skills[seat]))
        state.top_seat = seat
        state.played[printed_rank(state.top_card)] += 1
        state.passes = 0
    state.to_act = (seat + 1) % rules.players if state.counts[seat] else OVER


@kernel
def payoffs(state: State, rules: Rules, out: Array) -> None:
    share_win(1 << state.top_seat, 1, rules.players, out)


@kernel
def put_rank(obs: Array, at: int, rank: int) -> None:
    for step in range(rank + 1):
        obs[at + step] = 1


@kernel
def observe(state: State, rules: Rules, seat: int, obs: Array) -> None:
    clear(obs)
    for slot in range(state.counts[seat]):
        card = state.hands[seat, slot]
        put_rank(obs, rules.at_hand + RANK_COUNT * slot, rank_played(card, rules.skills[seat]))
        obs[rules.at_diamonds + slot] = has_suit(card, DIAMONDS)
    if state.top_rank != NO_RANK:
        put_rank(obs, rules.at_top_rank, state.top_rank)
        obs[rules.at_top_seat + seats_after(seat, state.top_seat, rules.players)] = 1
    for rank in range(RANK_COUNT):
        obs[rules.at_played + rank] = state.played[rank]
    for other in range(rules.players):
        offset = seats_after(seat, other, rules.players)
        put_rank(obs, rules.at_cards_left + rules.hand_size * offset, state.counts[other] - 1)
        obs[rules.at_to_act + offset] = other == state.to_act
        if rules.skills[other] != NO_SKILL:
            obs[rules.at_skills + 2 * offset + rules.skills[other] - 1] = 1
    obs[rules.at_seat + seat] = 1


@kernel
def reveal(state: State, rules: Rules, seat: int, out: Array) -> None:
    """For each other seat, how many of its cards play at each rank or above."""
    for offset in range(1, rules.players):
        other = (seat + offset) % rules.players
        for slot in range(state.counts[other]):
            for rank in range(rank_played(state.hands[other, slot], rules.skills[other]) + 1):
                out[RANK_COUNT * (offset - 1) + rank] += 1


@dataclass(frozen=True)
class ClimbCards(Game):
    id = "ClimbCards-v0"
    title = Phrase("A climbing game: shed your hand first, one card at a time", "比大小")
    state_dtype = STATE
    deck_size = 54

    players: int = option(3, f"2 to {MAX_PLAYERS}")
    hand_size: int = option(5, "1 to 54 // players")
    forced_play: bool = option(False, "True: a seat may pass only if it cannot beat the top card")
    skills: tuple[str | None, ...] | None = option(None, f"for each seat, one of: None, {', '.join(SKILLS)}")

    def __post_init__(self) -> None:
        self._settle("players", whole("players", self.players, 2, MAX_PLAYERS))
        most = 54 // self.players
        self._settle("hand_size", whole(f"hand_size for {self.players} players", self.hand_size, 1, most))
        self._settle("forced_play", flag("forced_play", self.forced_play))
        if self.skills is not None:
            if not is_list(self.skills) or len(self.skills) != self.players:
                raise InputError(
                    f"skills must be a list of {self.players}, one for each seat, out of None, {', '.join(SKILLS)}: "
                    f"not {quoted(self.skills)}"
                )
            self._settle("skills", tuple(None if s is None else one_of("skills", s, SKILLS) for s in self.skills))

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
