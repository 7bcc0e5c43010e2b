"""Your own network and your own reward, on ClimbCards.

The network reads the hand card by card, with weights that all the cards share. The reward adds a little for each card
that is shed, and takes it all back at the end, so the best play is still the one that wins.
"""

import argparse

import numpy as np
import torch
from torch import nn

from cardgym.agents import evaluate, register_network, train
from cardgym.envs import layout

ENV_ID, CARDS = "ClimbCards-v0", 5
HAND = layout(ENV_ID)["hand"]
BONUS = 0.1


@register_network  # so that `cardgym evaluate --import own_network` can open its runs
class CardByCard(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.card = nn.Sequential(nn.Linear((HAND.stop - HAND.start) // CARDS, 8), nn.ReLU())
        self.whole = nn.Sequential(nn.Linear(inputs + 8 * CARDS, width), nn.LayerNorm(width), nn.ReLU())

    def forward(self, obs: torch.Tensor) -> torch.Tensor:
        cards = self.card(obs[:, HAND].unflatten(1, (CARDS, -1)))
        return self.whole(torch.cat([obs, cards.flatten(1)], dim=1))


def cards_shed(obs: np.ndarray) -> np.ndarray:
    return np.count_nonzero(obs[:, HAND].reshape(len(obs), CARDS, -1).sum(axis=2) == 0, axis=1)


def for_shedding(
    rewards: np.ndarray, obs: np.ndarray, actions: np.ndarray, next_obs: np.ndarray, done: np.ndarray
) -> np.ndarray:
    return np.asarray(rewards + BONUS * (np.where(done, 0, cards_shed(next_obs)) - cards_shed(obs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300_000)
    run = train(ENV_ID, "ppo", steps=parser.parse_args().steps, network=CardByCard, reward=for_shedding)
    result = evaluate(run, ENV_ID, opponents="random", deals=2000)
    print(f"win rate against random: {result.win_rate:.3f}, in {run.folder}")


if __name__ == "__main__":
    main()
