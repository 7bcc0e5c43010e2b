"""Inference: a world is as likely as the agent would be, in it, to make the moves that the others made.

Few uniform deals explain a whole hand's moves. So the log-likelihoods of the worlds so far are fitted by a linear
function of their hidden cards, and the next worlds are drawn by that fit, as in adaptive importance sampling. The fit
holds what any good player's moves would tell, such as a rank that a seat has run out of. What it leaves unexplained is
more often a quirk of the one agent, and counts for less.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from cardgym.envs import Position
from cardgym.envs.core.chance import seed_key
from cardgym.envs.infostate.tilted import rounded_tilt, tilted_history
from cardgym.envs.jit.bits import count_legal
from cardgym.envs.jit.compiler import Array, RowKernel

from ..agent import Agent
from .candidates import has_two_decks
from .worlds import NO_ACTION, BatchAction, History, Worlds, dtype_of, side_by_side

# The others do not play quite like the agent: some of their actions are taken to be random, and each counts for less.
_RANDOM_SHARE, _TRUST, _TRUST_IN_THE_FIT, _TRUST_IN_THE_REST = 0.1, 0.6, 0.9, 0.3
_RIDGE, _LARGEST_TRIAL = 6.0, 256
_EFFECTIVE_SHARE = 0.25
_LEAST_LOG = -600  # no weight rounds to 0


class Belief:
    """What has been learned about the hidden cards at one position."""

    def __init__(self, position: Position, seed: int) -> None:
        self.position, self.random = position, np.random.default_rng(seed_key(seed, "worlds"))
        self._power = 1.0  # that tempers the likelihoods
        self.tilt: Array | None = None  # what each number of `reveal` is guessed to add to a world's log-likelihood
        self._hidden: list[Array] = []
        self._logs: list[Array] = []

    def draw(self, count: int) -> History:
        seed, dtype = int(self.random.integers(2**63)), dtype_of(self.position.game)
        if self.tilt is None:
            return self.position.history(count, seed, dtype=dtype)
        return tilted_history(self.position, count, seed, self.tilt, dtype)

    def weights_of(self, hidden: Array, logs: Array) -> Array:
        """The weights of the worlds that were drawn last, from their hidden cards and their log-likelihoods."""
        if not self._logs and has_two_decks(self.position.game):
            self._power = _tempering(_TRUST * logs)
        logs = logs * self._power
        self._hidden.append(hidden)
        self._logs.append(_TRUST_IN_THE_FIT * logs)
        if self.tilt is None:
            logs = _TRUST * logs
        else:
            logs = _TRUST_IN_THE_REST * (self._logs[-1] - hidden.astype(np.float32) @ self.tilt)
        return np.exp(np.maximum(logs - logs.max(), _LEAST_LOG))

    def fit(self) -> None:
        """Ridge regression, on the numbers that vary."""
        hidden, logs = np.concatenate(self._hidden), np.concatenate(self._logs)
        varying, tilt = (hidden != hidden[0]).any(axis=0), np.zeros(hidden.shape[1])
        centred = hidden[:, varying].astype(np.float32)
        centred -= centred.mean(axis=0)
        spread = centred.T @ centred + _RIDGE * np.eye(centred.shape[1])
        tilt[varying] = np.linalg.solve(spread, (logs - logs.mean()).astype(np.float32) @ centred)
        self.tilt = rounded_tilt(tilt) if tilt.any() else None

    @property
    def is_new(self) -> bool:
        return not self._logs


def weighted_worlds(agent: Agent, beliefs: Sequence[Belief], count: int) -> tuple[Worlds, Array]:
    """`count` more worlds at each position in turn; and for each position a row of their weights, which sum to 1."""
    # Without that kernel a world is drawn by replaying the hand, so no chain of small changes can be run.
    if beliefs[0].position.game.kernels.exchange and agent.form == "plain":
        if new := [belief for belief in beliefs if belief.is_new]:
            _draw_and_weigh(agent, new, min(2 * count, _LARGEST_TRIAL))
        for belief in beliefs:
            belief.fit()
    worlds, weights = _draw_and_weigh(agent, beliefs, count)
    return worlds, np.array([own / own.sum() for own in weights])


def _draw_and_weigh(agent: Agent, beliefs: Sequence[Belief], count: int) -> tuple[Worlds, list[Array]]:
    worlds, logs = _weigh(agent, [belief.position for belief in beliefs], [belief.draw(count) for belief in beliefs])
    return worlds, list(map(Belief.weights_of, beliefs, np.split(worlds.batch.reveal(), len(beliefs)), logs))


def _tempering(logs: Array) -> float:
    """With two decks, no sample has a world that explains a whole hand's moves, and the least bad one would get all the
    weight. So there the moves count only as much as leaves a uniform sample a fair effective size.
    """
    power = 1.0
    while effective_size(np.exp(power * (logs - logs.max()))) < _EFFECTIVE_SHARE * len(logs):
        power *= 0.8
    return power


def effective_size(weights: Array) -> float:
    """How many worlds of equal weight would give as precise a mean."""
    return float(weights.sum() ** 2 / (weights @ weights))


@RowKernel
def count_choices(i: int, mask: Array, counts: Array) -> None:
    counts[i] = count_legal(mask[i])


def _weigh(agent: Agent, positions: Sequence[Position], histories: Sequence[History]) -> tuple[Worlds, Array]:
    """The worlds at their positions; and how well each explains the others' actions, as a log in its position's row."""
    histories, sealed, agreeing = zip(*map(_with_sealed_choices, repeat(agent), positions, histories), strict=True)
    worlds, actions = Worlds.joined(agent, histories)
    size = worlds.batch.size
    own_seats = np.repeat([position.seat for position in positions], size // len(positions))
    logs, choices = np.where(np.concatenate(agreeing), 0, np.log(_RANDOM_SHARE)), np.zeros(size, np.int64)
    for row, seen in zip(actions, side_by_side(sealed) == 0, strict=True):
        count_choices(size, worlds.batch.mask, choices)
        informative = seen & (row != NO_ACTION) & (worlds.batch.to_act != own_seats) & (choices > 1)
        # An agent by moves is not asked: it would take a call for each world and move, to learn little.
        if agent.form == "moves" or not informative.any():
            worlds.follow(row[None])
            continue
        chances = worlds.chances(BatchAction(row, informative))
        logs[informative] += np.log((1 - _RANDOM_SHARE) * chances + _RANDOM_SHARE / choices[informative])
        worlds.step(BatchAction(row, row != NO_ACTION))
    return worlds, logs.reshape(len(positions), -1)


def _with_sealed_choices(agent: Agent, position: Position, history: History) -> tuple[History, Array, Array]:
    """The history with the agent's own choice for each action that is sealed from the seat, in place of a random one.

    Also flags for the sealed actions, and for the worlds in which those choices agree with all that the seat has seen.
    A sealed move may show in part, as by whose turn comes next. Where they disagree, the random choices stay.
    """
    batch, drawn = history
    sealed = np.isin(np.arange(len(drawn)), position.sealed_steps)
    agreeing, rows = np.ones(batch.size, bool), np.arange(batch.size)
    if sealed.any():
        worlds, chosen = Worlds(agent, batch.take(rows)), drawn.copy()
        for row, is_sealed in zip(chosen, sealed, strict=True):
            if is_sealed and agreeing.any():
                row[:] = worlds.choices()
                worlds.step(BatchAction(row, agreeing))
            else:
                agreeing &= worlds.batch.mask[rows, row] != 0
                worlds.follow(np.where(agreeing, row, NO_ACTION)[None])
            agreeing &= worlds.playing
        agreeing &= (worlds.batch.to_act == position.seat) & (worlds.batch.obs == position.observe()).all(axis=1)
        history = batch, np.where(agreeing, chosen, drawn)
    return history, np.broadcast_to(sealed[:, None], drawn.shape), agreeing
