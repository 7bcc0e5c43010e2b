"""One pass of alpha-beta search with a null window, compiled: does a seat's payoff reach a threshold?

It has a transposition table, and tries first the actions that have most often settled a turn (the history heuristic).
Kernels cannot call themselves, so the line that is being tried lies in arrays, and a pass can stop and go on.
"""

import math
from functools import cache
from typing import Any, cast

import numpy as np

from cardgym.envs.core.chance import mix
from cardgym.envs.core.game import Game
from cardgym.envs.core.state import OVER, Kernels
from cardgym.envs.jit.bits import clear, lowest_bit, mask_word
from cardgym.envs.jit.compiler import Array, RowKernel, kernel

MAX_DEPTH = 2000
_FEWEST_ENTRIES, _MOST_ENTRIES = 2**14, 2**21
_ENTRY = np.dtype([("key", np.int64), ("low", np.float64), ("high", np.float64)])
_TURN = np.dtype([("key", "i8"), ("best", "f8"), ("count", "i8"), ("tried", "i8")])
_PASS = np.dtype([("threshold", "f8"), ("value", "f8"), ("depth", "i8"), ("nodes", "i8"), ("stop_at", "i8")])


class AlphaBeta:
    """The seats that are flagged in `allies` raise the payoff of `seat`, and the others lower it."""

    def __init__(self, game: Game, seat: int, allies: Array) -> None:
        self.game, self.seat, self._allies = game, seat, allies
        self._line = np.zeros((MAX_DEPTH + 1, game.state_dtype.itemsize), np.int8)
        self._turns, self._actions = np.zeros(MAX_DEPTH, _TURN), np.zeros((MAX_DEPTH, game.actions), np.int16)
        self._merits = np.zeros((game.players, game.actions), np.int64)
        self._table, self._pass = np.zeros(_FEWEST_ENTRIES, _ENTRY), np.zeros(1, _PASS)

    def begin(self, state: bytes, threshold: float) -> None:
        self._line[0] = np.frombuffer(state, np.int8)
        self._pass["threshold"], self._pass["depth"] = threshold, 0

    def go_on(self, nodes: int) -> int:
        """Try up to so many more nodes, and return how many that were."""
        game, before = self.game, int(self._pass["nodes"][0])
        if 2 * before > len(self._table) < _MOST_ENTRIES:  # a small puzzle is sooner done with a small table
            entries, self._table = self._table, np.zeros(min(8 * len(self._table), _MOST_ENTRIES), _ENTRY)
            self._table[entries["key"] & (len(self._table) - 1)] = entries
        self._pass["stop_at"] = before + min(nodes, 2 * len(self._table))
        line = self._line.view(game.state_dtype)[:, 0], self._line.view(np.int64), self._turns, self._actions
        scratch = np.empty(game.actions, np.int8), np.empty(game.players)
        memory = self._table, self._merits, self._pass
        _search(game.kernels)(1, *line, game.packed_rules, self.seat, self._allies, *scratch, *memory)
        return int(self._pass["nodes"][0]) - before

    @property
    def result(self) -> float | None:
        """When the pass is over: a lower bound of the value if that reaches the threshold, and else an upper bound."""
        return float(self._pass["value"][0]) if self._pass["depth"][0] < 0 else None

    @property
    def is_too_deep(self) -> bool:
        return bool(self._pass["depth"][0] == MAX_DEPTH)


@kernel
def _list_by_merit(mask: Array, merits: Array, actions: Array) -> int:
    """An insertion sort. Of equals, the later action is first, which in a climbing game is the longer or higher."""
    count = 0
    for at in range(0, len(mask), 64):
        word = mask_word(mask, at)
        while word:
            action, place = at + lowest_bit(word), count
            while place and merits[actions[place - 1]] <= merits[action]:
                actions[place] = actions[place - 1]
                place -= 1
            actions[place] = action
            word &= word - 1
            count += 1
    return count


@kernel
def _key_of_words(words: Array) -> int:
    key = 0
    for at in range(len(words)):
        key = mix(key, words[at])
    return key


@kernel
def _no_key(state: Any, rules: Any) -> int:
    return 0


@cache
def _search(kernels: Kernels) -> RowKernel:
    legal, apply, pay, at_stake = kernels.legal, kernels.apply, kernels.payoffs, kernels.at_stake
    has_key, own_key = kernels.key is not None, cast(Any, kernels.key or _no_key)

    @kernel
    def open_turn(
        state: Any, words: Array, turn: Any, actions: Array, rules: Any, threshold: float, mask: Array, table: Array,
        merits: Array,
    ) -> float:  # fmt: skip
        """List a turn's actions. Returns a bound from the table that settles it, or else NaN."""
        clear(mask)
        legal(state, rules, mask)
        turn.count, turn.tried = _list_by_merit(mask, merits[state.to_act], actions), 0
        if turn.count > 1:
            turn.key = own_key(state, rules) if has_key else _key_of_words(words)
            entry = table[turn.key & (len(table) - 1)]
            if entry.key == turn.key and turn.key != 0 and (entry.low >= threshold or entry.high < threshold):
                return float(entry.low if entry.low >= threshold else entry.high)
        return math.nan

    @kernel
    def remember(turn: Any, threshold: float, table: Array) -> None:
        entry = table[turn.key & (len(table) - 1)]
        if entry.key != turn.key:
            entry.key, entry.low, entry.high = turn.key, -math.inf, math.inf
        if turn.best >= threshold:
            entry.low = turn.best
        else:
            entry.high = turn.best

    def search(
        i: int, states: Array, words: Array, turns: Array, actions: Array, rules: Array, seat: int, allies: Array,
        mask: Array, paid: Array, table: Array, merits: Array, passes: Array,
    ) -> None:  # fmt: skip
        own = passes[i]
        depth, threshold = own.depth, own.threshold
        while 0 <= depth < MAX_DEPTH and own.nodes < own.stop_at:
            own.nodes += 1
            state, turn = states[depth], turns[depth]
            most = at_stake(state, rules[0], seat)
            if state.to_act == OVER:
                clear(paid)
                pay(state, rules[0], paid)
                value = paid[seat]
            elif not -most < threshold <= most:
                value = math.copysign(most, threshold)
            else:
                value = open_turn(state, words[depth], turn, actions[depth], rules[0], threshold, mask, table, merits)
                turn.best = -math.inf if allies[state.to_act] else math.inf
            while not math.isnan(value):  # back up, to the nearest turn that has an action left to try
                depth -= 1
                if depth < 0:
                    own.value = value
                    break
                turn, mover = turns[depth], states[depth].to_act
                turn.best = max(turn.best, value) if allies[mover] else min(turn.best, value)
                settled = (value >= threshold) == allies[mover]
                if settled and turn.count > 1:
                    merits[mover, actions[depth, turn.tried]] += 1
                turn.tried += 1
                value = turn.best if settled or turn.tried >= turn.count else math.nan
                if not math.isnan(value) and turn.count > 1:
                    remember(turn, threshold, table)
            if depth >= 0:
                for word in range(words.shape[1]):
                    words[depth + 1, word] = words[depth, word]
                apply(states[depth + 1], rules[0], actions[depth, turns[depth].tried])
                depth += 1
        own.depth = depth

    return RowKernel(search, apply.__module__)
