"""A learner at each table of a batch: the work behind both Gymnasium's and SB3's vector environments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..batch import TableBatch
from ..engine.compiler import Array
from ..engine.game import OVER
from ..errors import IllegalMove, InputError
from ..registry import load_game
from .seating import LEARNER, Opponents, play_turns


class Learners:
    """Steps and resets are separate, since the two libraries reset at different times."""

    def __init__(
        self,
        env_id: str,
        size: int,
        opponents: Any = "baseline",
        seat: int | None = None,
        illegal_action: str = "substitute",
        illegal_reward: float | None = None,
        threads: int = 1,
        **rules: Any,
    ) -> None:
        self.game = game = load_game(env_id, **rules)
        self.company = company = Opponents(game, opponents, seat, illegal_action, illegal_reward)
        self.batch = TableBatch(env_id, size, threads=threads, **rules)
        self.random = np.random.default_rng()
        self.seats = np.full(size, company.seat or 0)
        self.payoffs = np.zeros((size, game.players))  # of the episode so far
        self.ended = np.ones(size, bool)
        self._rewarded = np.zeros(size)
        self._tables = np.arange(size)
        in_order = [LEARNER, *(company.distinct.index(agent) for agent in company.opponents)]
        self._seatings = np.array([np.roll(in_order, seat) for seat in range(game.players)])

    def reset(self, where: Array, seed: int | None = None, hands: Sequence[str] | None = None) -> None:
        """Deal anew at some tables. A seed starts every table's deals again, so it must come with all of them."""
        if seed is None:
            self.batch.deal(where=where, hands=hands)
        else:
            if not where.all():
                raise InputError("a seed resets every table: it cannot go with a reset_mask")
            batch = TableBatch(self.game.id, len(where), seed, threads=self.batch.threads, **self.game.rules)
            if hands is not None:
                batch.deal(hands=hands)
            self.batch, self.random = batch, np.random.default_rng(seed)
            self.company.seed(self.random)
        if self.company.seat is None:
            self.seats[where] = self.random.integers(self.game.players, size=where.sum())
        self.payoffs[where] = self._rewarded[where] = 0
        self.ended[where] = False
        self._play_opponents()

    def step(self, actions: Any) -> tuple[Array, Array]:
        """Play at the tables whose episodes have not ended. Returns the rewards, and which actions were illegal."""
        actions, mask, active = np.array(actions), self.masks(), ~self.ended
        if actions.shape != active.shape or actions.dtype.kind not in "iu":
            raise InputError(f"actions must be {len(active)} integers, not {actions.dtype} of shape {actions.shape}")
        if actions.min() < 0 or actions.max() >= self.game.actions:
            raise IllegalMove(f"an action is a whole number from 0 to {self.game.actions - 1}; no table was stepped")
        actions = actions.astype(np.int64)
        illegal = active & (mask[self._tables, actions] == 0)
        stopped = illegal & (self.company.illegal_action == "terminate")
        if illegal.any() and self.company.illegal_action == "raise":
            i = int(illegal.argmax())
            legal = np.flatnonzero(mask[i]).tolist()
            raise IllegalMove(
                f"action {actions[i]} is illegal at table {i}, so none was stepped. Legal actions: {legal}"
            )
        if illegal.any() and self.company.illegal_action == "substitute":
            actions[illegal] = self.company.substitute(mask[illegal], self.random)
        playing = active & ~stopped & (self.batch.to_act != OVER)
        self.payoffs += self.batch.step(actions, where=playing, redeal=False)[0]
        self._play_opponents()
        totals = self.payoffs[self._tables, self.seats]
        rewards = np.where(stopped, self.company.illegal_reward, np.where(active, totals - self._rewarded, 0))
        self._rewarded = totals
        self.ended |= stopped | (self.batch.to_act == OVER)
        return rewards, illegal

    def _play_opponents(self) -> None:
        for _, _, payoffs in play_turns(self.batch, self.company.distinct, self._seatings[self.seats]):
            self.payoffs += payoffs

    def observations(self) -> Array:
        over = self.batch.to_act == OVER
        obs: Array = self.batch.obs.copy()
        if over.any():
            obs[over] = self.batch.observe(self.seats, where=over)[over]
        return obs

    def masks(self) -> Array:
        """Where an episode has ended, or ended before the learner's first turn, only action 0 is allowed."""
        mask: Array = self.batch.mask.copy()
        idle = self.ended | (self.batch.to_act == OVER)
        mask[idle] = 0
        mask[idle, 0] = 1
        return mask
