"""The Gymnasium environment: one learner at one table, with opponents in the other seats."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from ..engine.compiler import Array
from ..engine.game import OVER
from ..errors import IllegalMove
from ..registry import load_game
from ..table import Table
from .rendering import METADATA, checked_mode, render
from .seating import Opponents, observation_space


class CardEnv(gymnasium.Env[Array, Any]):
    """What `gym.make(id)` returns. `table` is the `Table` behind it, and `seat` the learner's in this episode."""

    metadata = METADATA

    def __init__(
        self,
        env_id: str,
        opponents: Any = "baseline",
        seat: int | None = None,
        illegal_action: str = "substitute",
        illegal_reward: float | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        self._company = Opponents(game := load_game(env_id, **rules), opponents, seat, illegal_action, illegal_reward)
        self.table = Table(env_id, **rules)
        self.render_mode = checked_mode(render_mode)
        self.observation_space = observation_space(game)
        self.action_space = gymnasium.spaces.Discrete(game.actions)
        self.seat = self._company.seat or 0
        self._only_zero = np.eye(1, game.actions, dtype=np.int8)[0]
        self._rewarded = 0.0
        self._ended = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        hands, game = (options or {}).get("hands"), self.table.game
        if seed is None:
            self.table.deal(hands)
        else:
            self.table = Table(game.id, seed, hands, **game.rules)
            super().reset(seed=int(seed))
            self._company.seed(self.np_random)
        if self._company.seat is None:
            self.seat = int(self.np_random.random() * game.players)
        self._rewarded, self._ended = 0.0, False
        self._play_opponents()
        return self._show({})

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise ResetNeeded("the episode is over, or has not begun: call reset")
        table, company = self.table, self._company
        action = table.checked_action(action)
        info: dict[str, Any] = {}
        reward = None
        if not (action == 0 if table.done else table._mask[0, action]):
            info["illegal_action"] = True
            if company.illegal_action == "substitute":
                action = company.substitute(self._mask(), self.np_random)
            elif company.illegal_action == "terminate":
                reward = company.illegal_reward
            elif table.done:
                raise IllegalMove("the hand ended before this seat's first turn, so only action 0 is legal")
        if reward is None:
            if not table.done:
                table.step(action)
                self._play_opponents()
            total = table._payoffs.item(self.seat)
            reward, self._rewarded, self._ended = total - self._rewarded, total, table.done
        else:
            self._ended = True
        if self._ended:
            info["payoffs"] = table.payoffs
        obs, info = self._show(info)
        return obs, reward, self._ended, False, info

    def _play_opponents(self) -> None:
        table, opponents = self.table, self._company.opponents
        while (other := table.to_act) != self.seat and other != OVER:
            table.step(opponents[(other - self.seat) % (len(opponents) + 1) - 1].choose(table._obs, table._mask)[0])

    def _mask(self) -> Array:
        return self._only_zero.copy() if self._ended or self.table.done else self.table.mask()

    def _show(self, info: dict[str, Any]) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self.table.observe(self.seat), {"action_mask": self._mask(), "seat": self.seat, **info}

    def action_masks(self) -> Array:
        """The legal actions as booleans, for sb3-contrib."""
        return self._mask().astype(bool)

    def render(self) -> Any:
        return render(self.table, self.seat, self.render_mode)
