"""HighCard: one card each, and betting.

After the ante each live seat in turn folds, pays the stake, raises it, pays it to compare cards with another seat,
or goes all-in. An all-in caps what can be lost, and those below the cap must fold or go all-in too. The highest live
card takes the pot. With several rounds, chips carry over.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..cards import NO_CARD
from ..engine.bits import clear, count_bits
from ..engine.compiler import Array, kernel
from ..engine.game import NOBODY, OVER, Game, Rules, State, is_list, option, seats_after, state_dtype
from ..engine.layout import Field, Layout
from ..engine.scene import Phrase, Place, Scene
from ..errors import InputError, quoted, whole

MAX_PLAYERS, MAX_CHIPS, MAX_SIZES, MAX_LAPS, MAX_ROUNDS = 6, 1_000_000, 64, 10, 1000
FOLD, CALL, ALL_IN, FIRST_BET = range(4)
NO_CAP = 0
# The columns of a turn in the observation's history, after those of the first three actions.
BET, BET_SIZE, COMPARE, COMPARE_WITH, TURN_COLUMNS = range(3, 8)

STATE = state_dtype(
    first=np.int8,
    live=np.int8,  # a bit for each seat, as in the next two
    all_in=np.int8,
    dealt_in=np.int8,
    stake=np.int32,
    cap=np.int32,
    chips=(np.int32, MAX_PLAYERS),
    paid=(np.int32, MAX_PLAYERS),
    won=(np.int32, MAX_PLAYERS),
    turns=(np.int8, MAX_PLAYERS),
    history=(np.int8, (MAX_PLAYERS, MAX_LAPS + 1)),  # an all-in can give a seat one turn more than its laps
    beaten_by=(np.int8, MAX_PLAYERS),
)


@kernel
def strength(card: int) -> int:
    """From 0 for 2D to 51 for AS."""
    return (card + 48) % 52


@kernel
def pay(state: State, seat: int, chips: int) -> None:
    state.chips[seat] -= chips
    state.paid[seat] += chips


@kernel
def deal(state: State, rules: Rules) -> None:
    state.live = state.all_in = 0
    state.stake, state.cap = rules.ante, NO_CAP
    for seat in range(rules.players):
        if state.hand_number == 0:
            state.chips[seat] = rules.chips[seat]
        state.paid[seat] = state.won[seat] = state.turns[seat] = 0
        state.beaten_by[seat] = NOBODY
        if state.chips[seat] >= rules.ante:
            state.live |= 1 << seat
            pay(state, seat, rules.ante)
    state.dealt_in = state.live
    state.first = state.to_act = next_turn(state, rules, state.hand_number)


@kernel
def next_turn(state: State, rules: Rules, start: int) -> int:
    """The first seat from `start` on that is owed a turn."""
    for offset in range(rules.players):
        seat = (start + offset) % rules.players
        if state.live >> seat & 1:
            if state.cap == NO_CAP:
                return seat if state.turns[seat] < rules.max_laps else OVER
            if state.paid[seat] < state.cap:
                return seat
    return OVER


@kernel
def legal(state: State, rules: Rules, mask: Array) -> None:
    seat = state.to_act
    mask[FOLD] = mask[ALL_IN] = 1
    if state.cap == NO_CAP and state.chips[seat] > state.stake:
        mask[CALL] = 1
        for size in range(rules.sizes):
            mask[FIRST_BET + size] = state.stake < rules.bet_sizes[size] < state.chips[seat]
        for offset in range(1, rules.players):
            mask[rules.first_compare + offset - 1] = state.live >> (seat + offset) % rules.players & 1


@kernel
def apply(state: State, rules: Rules, action: int) -> None:
    seat = state.to_act + 0
    state.history[seat, state.turns[seat]] = action
    state.turns[seat] += 1
    if action == FOLD:
        state.live ^= 1 << seat
    elif action == ALL_IN:
        pay(state, seat, state.chips[seat])
        state.all_in |= 1 << seat
        state.cap = state.paid[seat] if state.cap == NO_CAP else min(state.cap, state.paid[seat])
    else:
        if action >= rules.first_compare:
            other = (seat + action - rules.first_compare + 1) % rules.players
            ahead = strength(state.deck[seat]) > strength(state.deck[other])
            winner, loser = (seat, other) if ahead else (other, seat)
            state.live ^= 1 << loser
            state.beaten_by[loser] = winner
        elif action >= FIRST_BET:
            state.stake = rules.bet_sizes[action - FIRST_BET]
        pay(state, seat, state.stake)
    state.to_act = next_turn(state, rules, seat + 1) if count_bits(state.live) > 1 else OVER
    if state.to_act == OVER:
        settle(state, rules)


@kernel
def settle(state: State, rules: Rules) -> None:
    """Live seats get back what they paid above the cap, and the highest live card takes the rest."""
    winner, pot, can_pay = NOBODY, 0, 0
    for seat in range(rules.players):
        lost = state.paid[seat]
        if state.live >> seat & 1:
            lost = lost if state.cap == NO_CAP else min(lost, state.cap)
            if winner == NOBODY or strength(state.deck[seat]) > strength(state.deck[winner]):
                winner = seat
        state.won[seat] = -lost
        pot += lost
    state.won[winner] += pot
    for seat in range(rules.players):
        state.chips[seat] += state.paid[seat] + state.won[seat]
        can_pay += state.chips[seat] >= rules.ante
    state.deal_again = state.hand_number + 1 < rules.rounds and can_pay >= 2


@kernel
def payoffs(state: State, rules: Rules, out: Array) -> None:
    for seat in range(rules.players):
        out[seat] += state.won[seat]


@kernel
def put_turn(rules: Rules, action: int, obs: Array, at: int) -> None:
    if action >= rules.first_compare:
        obs[at + COMPARE] = 1
        obs[at + COMPARE_WITH] = (action - rules.first_compare + 1) / (rules.players - 1)
    elif action >= FIRST_BET:
        obs[at + BET] = 1
        obs[at + BET_SIZE] = (action - FIRST_BET + 1) / rules.sizes
    else:
        obs[at + action] = 1


@kernel
def observe(state: State, rules: Rules, seat: int, obs: Array) -> None:
    clear(obs)
    if state.dealt_in >> seat & 1:
        for step in range(strength(state.deck[seat]) + 1):
            obs[rules.at_card + step] = 1
    pot = 0
    for other in range(rules.players):
        offset = seats_after(seat, other, rules.players)
        pot += state.paid[other]
        obs[rules.at_live + offset] = state.live >> other & 1
        obs[rules.at_all_in + offset] = state.all_in >> other & 1
        obs[rules.at_first + offset] = other == state.first
        obs[rules.at_to_act + offset] = other == state.to_act
        obs[rules.at_chips + offset] = state.chips[other] / rules.largest_stack
        obs[rules.at_paid + offset] = state.paid[other] / rules.largest_stack
        if state.beaten_by[other] != NOBODY:
            winner = seats_after(seat, state.beaten_by[other], rules.players)
            obs[rules.at_beaten_by + rules.players * offset + winner] = 1
        for turn in range(state.turns[other]):
            at = rules.at_history + TURN_COLUMNS * ((rules.max_laps + 1) * offset + turn)
            put_turn(rules, state.history[other, turn], obs, at)
    cost = min(state.chips[seat], state.stake if state.cap == NO_CAP else max(state.cap - state.paid[seat], 0))
    obs[rules.at_pot] = pot / rules.largest_stack
    obs[rules.at_stake] = state.stake / rules.largest_stack
    obs[rules.at_cap] = state.cap / rules.largest_stack
    obs[rules.at_price] = cost / (pot + cost)
    for size in range(rules.sizes):
        obs[rules.at_stake_level + size] = state.stake >= rules.bet_sizes[size]
    obs[rules.at_hands_left] = (rules.rounds - 1 - state.hand_number) / rules.rounds
    obs[rules.at_seat + seat] = 1


@kernel
def reveal(state: State, rules: Rules, seat: int, out: Array) -> None:
    """For each other seat, whether its card beats the observer's, and its rank as a thermometer."""
    for offset in range(1, rules.players):
        theirs = strength(state.deck[(seat + offset) % rules.players])
        out[13 * (offset - 1)] = theirs > strength(state.deck[seat])
        for step in range(1, (theirs >> 2) + 1):
            out[13 * (offset - 1) + step] = 1


@dataclass(frozen=True)
class HighCard(Game):
    id = "HighCard-v0"
    title = Phrase("One card each, with bets, compares and all-ins", "单张比大小")
    state_dtype = STATE
    bluffing = True
    hand_sizes = range(1, 2)

    players: int = option(3, f"2 to {MAX_PLAYERS}")
    chips: int | tuple[int, ...] = option(1000, f"one number, or one for each seat: from ante to {MAX_CHIPS:,}")
    ante: int = option(5, "at least 1")
    bet_sizes: tuple[int, ...] = option((10, 20, 50, 100, 200), f"up to {MAX_SIZES}, ascending: 1 to {MAX_CHIPS:,}")
    max_laps: int = option(3, f"1 to {MAX_LAPS}: the most turns that a seat gets")
    rounds: int = option(1, f"1 to {MAX_ROUNDS}: hands in one episode")

    def __post_init__(self) -> None:
        self._settle("players", whole("players", self.players, 2, MAX_PLAYERS))
        self._settle("ante", whole("ante", self.ante, 1, MAX_CHIPS))
        self._settle("max_laps", whole("max_laps", self.max_laps, 1, MAX_LAPS))
        self._settle("rounds", whole("rounds", self.rounds, 1, MAX_ROUNDS))
        chips: Any = self.chips
        name = "chips (at least the ante)"
        if not is_list(chips):
            self._settle("chips", whole(name, chips, self.ante, MAX_CHIPS))
        elif len(chips) == self.players:
            self._settle("chips", tuple(whole(name, stack, self.ante, MAX_CHIPS) for stack in chips))
        else:
            raise InputError(f"chips must be one number, or {self.players}, one for each seat: not {quoted(chips)}")
        if not is_list(self.bet_sizes) or len(self.bet_sizes) > MAX_SIZES:
            raise InputError(f"bet_sizes must be a list of up to {MAX_SIZES} numbers, not {quoted(self.bet_sizes)}")
        self._settle("bet_sizes", tuple(whole("each of bet_sizes", size, 1, MAX_CHIPS) for size in self.bet_sizes))
        if any(low >= high for low, high in pairwise(self.bet_sizes)):
            raise InputError(f"bet_sizes must be ascending, with no repeats, not {quoted(self.bet_sizes)}")

    @property
    def stacks(self) -> tuple[int, ...]:
        """Each seat's chips at the start."""
        return self.chips if isinstance(self.chips, tuple) else (self.chips,) * self.players

    @property
    def first_compare(self) -> int:
        return FIRST_BET + len(self.bet_sizes)

    @property
    def actions(self) -> int:
        return self.first_compare + self.players - 1

    @property
    def action_set(self) -> str:
        return f"{self.actions} actions with bet sizes {list(self.bet_sizes)}"

    @property
    def hidden_size(self) -> int:
        return 13 * (self.players - 1)

    @property
    def lowest_payoff(self) -> float:
        # Over several rounds a seat can win nearly every chip, and lose them again.
        return -float(max(self.stacks) if self.rounds == 1 else sum(self.stacks))

    @cached_property
    def layout(self) -> Layout:
        seats, most = self.players, sum(self.stacks) / max(self.stacks)
        return Layout(
            Field("card", 52, "own card as a thermometer, from 2D to AS; zeros when sitting out"),
            Field("live", seats, "the live seats"),
            Field("all_in", seats, "the seats that are all-in"),
            Field("first", seats, "the seat that started this hand"),
            Field("to_act", seats, "the seat to act"),
            Field("chips", seats, "each seat's chips left, over the largest starting stack", most, whole=False),
            Field("paid", seats, "what each seat has paid in this hand, on the same scale", most, whole=False),
            Field("pot", 1, "their sum", most, whole=False),
            Field("stake", 1, "the stake, on the same scale", most, whole=False),
            Field("cap", 1, "the cap, on the same scale; 0 until an all-in", most, whole=False),
            Field("price", 1, "what staying in would cost, as a share of the pot with that cost", whole=False),
            Field("stake_level", len(self.bet_sizes), "the bet sizes that the stake has reached"),
            Field("beaten_by", (seats, seats), "for each seat that lost a compare, the seat that won it"),
            Field("history", (seats, self.max_laps + 1, TURN_COLUMNS), "each seat's turns in this hand", whole=False),
            Field("hands_left", 1, "the hands after this one, over `rounds`", whole=False),
            Field("seat", seats, "own seat number"),
        )

    def constants(self) -> dict[str, Any]:
        return {
            "ante": self.ante,
            "max_laps": self.max_laps,
            "rounds": self.rounds,
            "sizes": len(self.bet_sizes),
            "first_compare": self.first_compare,
            "largest_stack": max(self.stacks),
            "chips": self.stacks + (0,) * (MAX_PLAYERS - self.players),
            "bet_sizes": self.bet_sizes + (0,) * (MAX_SIZES - len(self.bet_sizes)),
        }

    def action_name(self, state: State, action: int) -> str:
        if action >= self.first_compare:
            return f"compare +{action - self.first_compare + 1}"
        return (
            f"bet {self.bet_sizes[action - FIRST_BET]}" if action >= FIRST_BET else ("fold", "call", "all-in")[action]
        )

    def why_illegal(self, state: State, action: int) -> Phrase:
        chips, stake = state.chips[state.to_act], state.stake
        if state.cap != NO_CAP:
            return Phrase("after an all-in, a seat may only fold or go all-in", "有人全下之后，只能弃牌或全下")
        if chips <= stake:
            return Phrase(f"its {chips} chips are not above the stake, {stake}", f"筹码 {chips} 不多于注额 {stake}")
        if action >= self.first_compare:
            other = (state.to_act + action - self.first_compare + 1) % self.players
            return Phrase(f"seat {other} is out", f"座位 {other} 已经出局")
        return Phrase(
            f"a bet must be above the stake, {stake}, and below the chips left, {chips}",
            f"加注必须高于注额 {stake}，并且少于剩余筹码 {chips}",
        )

    def scene(self, state: State, viewer: int | None) -> Scene:
        scene = Scene([])
        for seat in range(self.players):
            chips, paid, winner = state.chips[seat], state.paid[seat], state.beaten_by[seat]
            shown = viewer in (None, seat) or state.to_act == OVER
            place = Place([int(state.deck[seat]) if shown else NO_CARD], [Phrase(f"chips {chips}", f"筹码 {chips}")])
            place.notes.append(Phrase(f"paid {paid}", f"已下 {paid}"))
            if not state.dealt_in >> seat & 1:
                place = Place([], [place.notes[0], Phrase("sits out", "本局不参加")])
            elif winner != NOBODY:
                place.notes.append(Phrase(f"lost to seat {winner}", f"比牌输给座位 {winner}"))
            elif not state.live >> seat & 1:
                place.notes.append(Phrase("folded", "弃牌"))
            elif state.all_in >> seat & 1:
                place.notes.append(Phrase("all-in", "全下"))
            scene.places.append(place)
        if self.rounds > 1:
            hand = state.hand_number + 1
            scene.notes.append(Phrase(f"hand {hand} of {self.rounds}", f"第 {hand} 局，共 {self.rounds} 局"))
        pot = state.paid.sum()
        scene.notes += [Phrase(f"pot {pot}", f"底池 {pot}"), Phrase(f"stake {state.stake}", f"注额 {state.stake}")]
        if state.cap != NO_CAP:
            scene.notes.append(Phrase(f"cap {state.cap}", f"封顶 {state.cap}"))
        return scene
