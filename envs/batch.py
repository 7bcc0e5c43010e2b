"""Many tables of one game, stepped together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .engine.chance import seed_key
from .engine.compiler import MAX_THREADS, Array, RowKernel
from .engine.drivers import NEXT_DEAL, REDEAL, SKIP, STACKED, WITHIN_EPISODE, check_actions, drivers
from .engine.memory import memory_on
from .errors import IllegalMove, InputError, check_int, quoted
from .registry import load_game

MAX_TABLES = 2**31 - 1


class TableBatch:
    """All the seats of `size` tables.

    `obs`, `mask` and `to_act` have a row for each table, for its seat to act. They, and the arrays that `step`
    returns, are reused: copy what you keep. With `device="cuda"` they are torch tensors on the GPU. A table's deals
    follow from the seed and its index alone.

    >>> batch = TableBatch("ClimbCards-v0", size=4, seed=0)
    >>> payoffs, done = batch.step(batch.mask.argmax(axis=1))
    >>> batch.to_act.tolist()
    [1, 1, 1, 1]
    """

    def __init__(
        self,
        env_id: str,
        size: int,
        seed: int | None = None,
        *,
        dtype: DTypeLike = np.float32,
        threads: int = 1,
        device: str = "cpu",
        **rules: Any,
    ) -> None:
        self.game = game = load_game(env_id, **rules)
        self.size = size = check_int("size", size, 1, MAX_TABLES)
        self.threads = check_int("threads", threads, 1, MAX_THREADS)
        self._key = seed_key(seed)
        self._dtype = _checked_dtype(dtype, game.layout.fits_int8, env_id)
        self._memory = memory = memory_on(device)
        self.device = memory.device
        row = game.state_dtype.itemsize + game.layout.size * self._dtype.itemsize + game.actions + 8 * game.players + 18
        memory.require(size * row, f"{size:,} tables of {env_id}")
        self._octets = memory.zeros((size, game.state_dtype.itemsize), np.int8)
        self._rules = memory.array(game.packed_rules.view(np.int8)[None], np.int8)
        self.obs = memory.zeros((size, game.layout.size), self._dtype)
        self._mask = memory.zeros((size, game.actions), np.int8)
        self._to_act = memory.zeros(size, np.int64)
        self._payoffs = memory.zeros((size, game.players), np.float64)
        self._done = memory.zeros(size, np.bool_)
        self._all = ~self._done
        self._checked = memory.zeros(size, np.int64)
        self._refused = memory.zeros(1, np.int8)
        self._link()
        self.deal()

    def _link(self) -> None:
        """Make the views on the buffers, which a pickle would turn into copies."""
        self._drivers = drivers(self.game.kernels)
        self._states = self._memory.records(self._octets, self.game.state_dtype)
        self._rule_records = self._memory.records(self._rules, self.game.packed_rules.dtype)
        self._tables = (self._states, self._octets, self._rule_records, self.obs, self._mask, self._to_act, self._key)
        # Legality is checked against the mask, so a caller must not be able to change it.
        self.mask, self.to_act = self._memory.read_only(self._mask), self._memory.read_only(self._to_act)

    def __getstate__(self) -> dict[str, Any]:
        views = ("_drivers", "_states", "_rule_records", "_tables", "mask", "to_act")
        return {name: value for name, value in vars(self).items() if name not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link()

    def step(
        self, actions: Any, *, where: Any = None, redeal: bool = True, play_forced: bool = False
    ) -> tuple[Any, Any]:
        """Play an action at each table. Returns this step's payoffs `(size, players)` and which episodes ended.

        `where` picks the tables to step. With `redeal=False` a finished table stays as it ended, with `to_act` -1,
        until `deal`. With `play_forced`, turns that have one legal action are played as well, up to the episode's end.
        If any action is illegal, no table changes.
        """
        actions = self._per_table("actions", actions, np.int64)
        where = self._all if where is None else self._per_table("where", where, np.bool_)
        self._run(check_actions, self._mask, actions, where, self._checked, self._refused)
        if self._refused[0]:
            self._refused[0] = 0
            raise self._illegal(actions, where)
        reach = REDEAL if redeal else WITHIN_EPISODE
        self._run(self._drivers.step, *self._tables, self._checked, self._payoffs, self._done, reach, bool(play_forced))
        return self._payoffs, self._done

    def deal(self, *, where: Any = None, numbers: Any = None, hands: Sequence[str] | None = None) -> None:
        """Start new episodes: each table's next deal, the seed's deals with these `numbers`, or fixed `hands`.

        Table `i` starts with the deal numbered `i`, and its `n`-th is numbered `n * 2**32 + i`.
        """
        where = self._all if where is None else self._per_table("where", where, np.bool_)
        if numbers is not None:
            numbers = self._per_table("numbers", numbers, np.int64)
            if hands is not None or numbers.min() < 0:
                raise InputError("numbers must be 0 or more, and cannot go with hands")
        elif hands is not None:
            deck, start = self.game.stack_deck(hands), int(self.game.packed_rules["deck_start"][0])
            self._octets[where, start : start + len(deck)] = self._memory.array(deck, np.int8)
        self._checked[:] = numbers if numbers is not None else NEXT_DEAL if hands is None else STACKED
        self._checked[~where] = SKIP
        self._run(self._drivers.deal, *self._tables, self._checked)

    def observe(self, seats: Any, *, where: Any = None) -> Any:
        """New observations for one seat, or for a seat at each table. Rows outside `where` are zeros."""
        chosen = self._memory.zeros(self.size, np.int64)
        if np.ndim(seats) == 0:
            chosen[:] = check_int("seat", seats, 0, self.game.players - 1)
        else:
            chosen[:] = self._per_table("seats", seats, np.int64)
            if chosen.min() < 0 or chosen.max() >= self.game.players:
                raise InputError(f"seats must be from 0 to {self.game.players - 1}")
        if where is not None:
            chosen[~self._per_table("where", where, np.bool_)] = SKIP
        out = self._memory.zeros(self.obs.shape, self._dtype)
        self._run(self._drivers.observe, self._states, self._rule_records, chosen, out)
        return out

    def reveal(self) -> Any:
        """The cards hidden from each table's seat to act, as `int8` rows: for a critic in training, never an agent."""
        out = self._memory.zeros((self.size, self.game.hidden_size), np.int8)
        self._run(self._drivers.reveal, self._states, self._rule_records, out)
        return out

    def _run(self, kernel: RowKernel, *arguments: Any) -> None:
        kernel(self.size, *arguments, threads=self.threads, device=self.device)

    def _per_table(self, name: str, values: Any, dtype: type) -> Any:
        array = self._memory.exactly(name, values, dtype)
        if array.shape != (self.size,):
            raise InputError(f"{name} must have shape ({self.size},), one for each table, not {tuple(array.shape)}")
        return array

    def _illegal(self, actions: Any, where: Any) -> IllegalMove:
        actions, where, mask = (self._memory.to_host(array) for array in (actions, where, self._mask))
        outside = (actions < 0) | (actions >= self.game.actions)
        i = int(np.argmax(where & (outside | (mask[np.arange(self.size), np.where(outside, 0, actions)] == 0))))
        legal: Array = np.flatnonzero(mask[i])
        allowed = f"Legal actions: {legal.tolist()}" if len(legal) else "Its episode is over: deal it anew."
        return IllegalMove(f"action {actions[i]} is illegal at table {i}, so no table was stepped. {allowed}")


def _checked_dtype(dtype: DTypeLike, fits_int8: bool, env_id: str) -> np.dtype[Any]:
    if dtype not in (np.float32, np.int8, "float32", "int8"):
        raise InputError(f"dtype must be float32 or int8, not {quoted(dtype)}")
    if np.dtype(dtype) == np.int8 and not fits_int8:
        raise InputError(f"dtype must be float32 for {env_id}: its observations are not all small whole numbers")
    return np.dtype(dtype)
