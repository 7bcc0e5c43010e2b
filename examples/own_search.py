"""A search of one's own: deal the hidden cards many times, and play each legal move out with a quick agent."""

import numpy as np

from cardgym.agents import evaluate, load_agent
from cardgym.envs import Position


class Rollouts:
    def move(self, position: Position) -> str:
        return max(position.legal_moves(), key=lambda move: self.worth(position, move))

    def worth(self, position: Position, move: str) -> float:
        quick = load_agent("baseline", position.game.id, **position.game.rules)
        batch = position.sample(64, seed=0)  # the same worlds for every move
        planned, total = position.actions_of(move), 0.0
        while (playing := batch.to_act >= 0).any():
            actions = np.zeros(batch.size, int)
            actions[playing] = planned.pop(0) if planned else quick.act(batch.obs[playing], batch.mask[playing])
            total += batch.step(actions, where=playing, redeal=False)[0][:, position.seat].mean()
        return total


if __name__ == "__main__":
    print(f"win rate against random: {evaluate(Rollouts(), 'ClimbCards-v0', 'random', deals=20).win_rate:.3f}")
