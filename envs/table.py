"""One table, with all of its seats: by integer actions, or by moves in text."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import records
from .engine.chance import seed_key
from .engine.compiler import Array
from .engine.drivers import NEXT_DEAL, NEXT_HAND, STACKED, WITHIN_HAND, drivers
from .engine.game import OVER
from .engine.scene import Scene, cards_in_words
from .errors import IllegalMove, InputError, check_int, quoted
from .registry import load_game

_MOVES_IN_ERROR = 20


class Move(NamedTuple):
    """A line of the log. `text` is `None` while the move is sealed from the viewer."""

    seat: int
    text: str | None


class _Hand(NamedTuple):
    start: bytes  # the state as dealt
    first_action: int


class Table:
    """A game in progress. An illegal action or move raises `IllegalMove`, a `ValueError`, and changes nothing.

    >>> table = Table("ClimbCards-v0", hands=["3S KD", "3H RJ", "4C 5C"])
    >>> table.play("3S")
    >>> table.legal_moves()
    ['RJ', 'pass']
    """

    _seat: int
    _payoffs: Array
    _hands: list[_Hand]
    _actions: list[int]

    def __init__(self, env_id: str, seed: int | None = None, hands: Sequence[str] | None = None, **rules: Any) -> None:
        self.game = load_game(env_id, **rules)
        self._key = seed_key(seed)
        self._allocate()
        self.deal(hands)

    def _allocate(self) -> None:
        """A batch of one, without the checks that would slow a single table down."""
        game = self.game
        self._drivers = drivers(game.kernels)
        self._octets = np.zeros((1, game.state_dtype.itemsize), np.int8)
        self._states = self._octets.view(game.state_dtype)[:, 0]
        self._state = self._states[0]
        self._obs = np.zeros((1, game.layout.size), np.float32)
        self._mask = np.zeros((1, game.actions), np.int8)
        self._to_act, self._input = np.zeros((2, 1), np.int64)
        self._paid, self._done = np.zeros((1, game.players)), np.zeros(1, bool)
        self._tables = (self._states, self._octets, game.packed_rules, self._obs, self._mask, self._to_act, self._key)
        self._stepping = (0, 1, *self._tables, self._input, self._paid, self._done, WITHIN_HAND, False)

    def __getstate__(self) -> dict[str, Any]:
        names = ("game", "_key", "_seat", "_payoffs", "_hands", "_actions")
        return {name: getattr(self, name) for name in names} | {"arrays": (self._octets, self._obs, self._mask)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.game, self._key, self._seat = state["game"], state["_key"], state["_seat"]
        self._payoffs, self._hands, self._actions = (state[name].copy() for name in ("_payoffs", "_hands", "_actions"))
        self._allocate()
        self._octets[:], self._obs[:], self._mask[:] = state["arrays"]

    def clone(self) -> "Table":
        """A table in the same position, with the same deals to come, that shares nothing with this one."""
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__())
        return twin

    def deal(self, hands: Sequence[str] | None = None, *, number: int | None = None) -> None:
        """Start a new episode: the seed's next deal, fixed `hands`, or the deal that a batch gives this `number`."""
        how = NEXT_DEAL if number is None else check_int("number", number, 0, 2**63 - 1)
        if hands is not None:
            if number is not None:
                raise InputError("a deal's number cannot go with hands")
            self._state.deck[:], how = self.game.stack_deck(hands), STACKED
        self._payoffs = np.zeros(self.game.players)
        self._hands = []
        self._actions = []
        self._start_hand(how)

    def _start_hand(self, how: int) -> None:
        self._input[0] = how
        self._drivers.deal.loop(0, 1, *self._tables, self._input)
        self._seat = self._to_act.item()
        self._hands.append(_Hand(self._octets.tobytes(), len(self._actions)))

    @property
    def to_act(self) -> int:
        """The seat to act; -1 when the episode is over."""
        return self._seat

    @property
    def done(self) -> bool:
        return self._seat == OVER

    @property
    def payoffs(self) -> Array:
        """Each seat's payoff, summed over the hands that are finished."""
        return self._payoffs.copy()

    @property
    def hands_finished(self) -> int:
        """How many of this episode's hands are over."""
        return len(self._hands) - (not self.done)

    def mask(self) -> Array:
        """1 for each legal action of the seat to act, as `int8`."""
        return self._mask[0].copy()

    def legal_actions(self) -> list[int]:
        actions: list[int] = self._mask[0].nonzero()[0].tolist()
        return actions

    def observe(self, seat: int | None = None) -> Array:
        """What a seat may know, as a `float32` vector; by default, the seat to act."""
        if seat is None or (type(seat) is int and seat == self._seat != OVER):
            if self._seat == OVER:
                raise InputError("the episode is over, so there is no seat to act: name the seat to observe")
            return self._obs[0].copy()
        self._input[0] = self._checked_seat(seat)
        out = np.empty_like(self._obs)
        self._drivers.observe.loop(0, 1, self._states, self.game.packed_rules, self._input, out)
        return out[0]

    def action_name(self, action: int) -> str:
        """What an action means for the seat to act."""
        return self.game.action_name(self._state, self.checked_action(action))

    def checked_action(self, action: Any) -> int:
        """`action` as an int, if it is in the action space, legal or not."""
        try:
            if not isinstance(action, bool) and 0 <= (index := operator.index(action)) < self._mask.shape[1]:
                return index
        except TypeError:
            pass
        raise IllegalMove(f"an action is a whole number from 0 to {self.game.actions - 1}, not {quoted(action)}")

    def step(self, action: int) -> None:
        """Play one action for the seat to act."""
        action = self.checked_action(action)
        if not self._mask[0, action]:
            self._refuse_if_done()
            raise self._illegal(self.action_name(action), *self.game.why_illegal(self._state, action))
        self._advance(action)
        if self._seat == OVER and not self._done[0]:
            self._start_hand(NEXT_HAND)

    def _advance(self, action: int) -> None:
        """Play a legal action, and stop at the end of a hand."""
        self._input[0] = action
        self._drivers.step.loop(*self._stepping)
        self._actions.append(action)
        self._seat = self._to_act.item()
        if self._seat == OVER:
            self._payoffs += self._paid[0]

    def legal_moves(self) -> list[str]:
        """Every whole move of the seat to act, as text; in the middle of a move, those that complete it."""
        probe = self.clone()

        def endings() -> Iterator[list[int]]:
            position = probe._octets.copy()
            for action in probe.legal_actions():
                probe._octets[:] = position
                probe._advance(action)
                for rest in endings() if self.game.mid_move(probe._state) else [[]]:
                    yield [action, *rest]

        return [self.game.move_name(self._state, actions) for actions in endings()]

    def play(self, move: str) -> None:
        """Play a whole move that is given as text."""
        self._refuse_if_done()
        try:
            actions = self.game.parse_move(self._state, move)
        except InputError as error:
            raise self._illegal(quoted(move), str(error), error.zh) from None
        probe = self
        for played, action in enumerate(actions, 1):
            if not probe._mask[0, action]:
                reason = self.game.why_illegal(probe._state, action)
                raise self._illegal(self.game.move_name(self._state, actions), *reason)
            if played < len(actions):
                probe = probe.clone()
                probe.step(action)
        for action in actions:
            self.step(action)

    def _refuse_if_done(self) -> None:
        if self.done:
            raise IllegalMove("the episode is over: no move is legal", "本局已经结束")

    def _illegal(self, move: str, reason: str, reason_zh: str) -> IllegalMove:
        moves = self.legal_moves()
        shown = ", ".join(moves[:_MOVES_IN_ERROR]) + (f", ... ({len(moves)} in all)" * (len(moves) > _MOVES_IN_ERROR))
        return IllegalMove(
            f"seat {self._seat} cannot play {move}: {reason}. Legal moves: {shown}", f"不能出 {move}：{reason_zh}。"
        )

    def _checked_seat(self, seat: Any) -> int:
        return check_int("seat", seat, 0, self.game.players - 1)

    def _replayed(self, hand: int) -> tuple["Table", list[Move], list[int]]:
        """One hand played again: a table that holds it alone, its whole moves, and the actions of a half-made one."""
        start, first = self._hands[hand]
        last = self._hands[hand + 1].first_action if hand + 1 < len(self._hands) else None
        probe = object.__new__(type(self))
        probe.game, probe._key, probe._hands, probe._actions = self.game, self._key, [_Hand(start, 0)], []
        probe._payoffs = np.zeros(self.game.players)
        probe._allocate()
        probe._octets[0] = np.frombuffer(start, np.int8)
        moves, begun, before = [], [], probe._states.copy()[0]
        for action in self._actions[first:last]:
            probe._advance(action)
            begun.append(action)
            if not self.game.mid_move(probe._state):
                moves.append(Move(int(before.to_act), self.game.move_name(before, begun)))
                begun, before = [], probe._states.copy()[0]
        return probe, moves, begun

    def last_hand(self) -> "Table":
        """The latest finished hand as a table of its own, as it ended: its cards, log and payoffs."""
        if not self.hands_finished:
            raise InputError("no hand is finished yet")
        return self._replayed(self.hands_finished - 1)[0]

    def log(self, seat: int | None = None) -> list[Move]:
        """The whole moves of this hand, as a seat may know them. `None` sees the sealed ones too."""
        moves = self._replayed(len(self._hands) - 1)[1]
        if seat is None:
            return moves
        seat, public = self._checked_seat(seat), len(moves) - self.game.sealed_moves(self._state)
        return [move if at < public or move.seat == seat else Move(move.seat, None) for at, move in enumerate(moves)]

    def scene(self, seat: int | None = None) -> Scene:
        """What a seat can see, as data to draw from. `None` sees every card."""
        return self.game.scene(self._state, None if seat is None else self._checked_seat(seat))

    def describe(self, seat: int | None = None) -> str:
        """A seat's view in words. `None` sees every card."""
        scene = self.scene(seat)
        lines = [self.game.id if seat is None else f"{self.game.id}: you are seat {seat}"]
        for other, place in enumerate(scene.places):
            notes = f" ({', '.join(note.en for note in place.notes)})" if place.notes else ""
            lines.append(f"seat {other}{notes}: {cards_in_words(place.cards)}")
        lines += [f"{pile.label.en}: {cards_in_words(pile.cards)}" for pile in scene.piles]
        if scene.notes:
            lines.append(", ".join(note.en for note in scene.notes))
        if log := self.log(seat):
            lines.append("moves: " + "; ".join(f"seat {move.seat} {move.text or '(sealed)'}" for move in log))
        if self.hands_finished:
            lines.append("payoffs: " + ", ".join(f"{payoff:+.7g}" for payoff in self._payoffs))
        return "\n".join([*lines, "the hand is over" if self.done else f"seat {self._seat} to act"])

    def _deals(self) -> list[list[str]]:
        decks = (np.frombuffer(hand.start, self.game.state_dtype)[0].deck for hand in self._hands)
        return [self.game.hands(deck) for deck in decks]

    def record(self) -> dict[str, Any]:
        """The episode so far as a JSON-able dict, from which `from_record` makes the same table."""
        if self._state.hand_number != len(self._hands) - 1 or self._state.deal_again:
            raise InputError("this is one hand of a longer episode: record the table that it came from")
        moves: list[Any] = []
        for hand in range(len(self._hands)):
            _, whole_moves, begun = self._replayed(hand)
            moves += [move.text for move in whole_moves]
        stored = records.Record(
            self.game.id, self.game.rules, int(self._state.key), self._deals(), moves, begun, self._payoffs.tolist()
        )
        return stored.to_json()

    @classmethod
    def dealt_as(cls, record: dict[str, Any]) -> "Table":
        """A record's table before its first move."""
        stored = records.Record.from_json(record)
        load_game(stored.env, **stored.rules)  # so that a rule called `seed` or `hands` is refused as a rule
        table = cls(stored.env, stored.key, stored.deals[0], **stored.rules)
        table._state.key = stored.key
        table._hands = [_Hand(table._octets.tobytes(), 0)]
        return table

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Table":
        """Play a record again. Raises `InputError` if the engine does not arrive at its cards and payoffs."""
        table, stored = cls.dealt_as(record), records.Record.from_json(record)
        for number, move in enumerate(stored.moves, 1):
            try:
                table.play(move)
            except IllegalMove as error:
                raise InputError(f"move {number} of the record is illegal: {error}") from None
        for action in stored.half_move:
            table.step(action)
            if not table.game.mid_move(table._state):
                raise InputError("the record's half_move is a whole move")
        stored.check_against(table._deals(), table._payoffs.tolist())
        return table
