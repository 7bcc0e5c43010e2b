"""The public tree of one round of HighCard, found by playing the engine.

Play depends on the cards only through their order. So each action is tried under every order of the seats' cards,
and the orders that lead to the same public state share a node. A *sequence* is one legal action at one node, with its
seat's earlier actions. Sequences are numbered from the root down, after the empty sequence of each seat.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from cardgym.agents.agent import DealAndActions
from cardgym.agents.trees import NoTree
from cardgym.envs.core.drivers import NEXT_DEAL, WITHIN_HAND, drivers
from cardgym.envs.core.game import Game
from cardgym.envs.core.state import OVER
from cardgym.envs.games.high_card.rules import strength
from cardgym.envs.jit.compiler import Array

CARDS = 52
MAX_SEQUENCES = 1_500_000
_SAMPLE = 1000  # nodes of each level that an estimate of the size follows
_SEQUENCES_AT_ONCE = 2048


class Nodes(NamedTuple):
    """Public states in which a seat is to act."""

    state_bytes: Array  # the engine's state, without the cards
    seat: Array
    mask: Array
    orders: Array  # for each order of the cards, whether it can lead here
    last: Array  # each seat's latest sequence


class Endings(NamedTuple):
    """Sequences that end the hand, under some orders of the cards at least."""

    last: Array
    # (endings, seats, orders), and 0 under an order that does not end here. A seat's orders are sorted by the place of
    # its own card, lowest first, and then by that of the next seat's card.
    payoffs: Array


@dataclass(frozen=True)
class Tree:
    game: Game
    nodes: Nodes
    endings: Endings
    levels: Array  # the first node at each depth, and then the number of nodes
    first: Array  # each node's first sequence, and then the number of sequences
    before: Array  # for each node, the latest sequence of its seat

    @property
    def sequences(self) -> int:
        return int(self.first[-1])

    def can_hold(self, nodes: slice) -> Array:
        """For each node and each card, from the weakest: whether the compares so far let its seat hold that card."""
        players = self.game.players
        spare = np.arange(CARDS) - _places(players).T[self.nodes.seat[nodes], :, None]
        fits = (spare >= 0) & (spare <= CARDS - players)
        return np.asarray((fits & self.nodes.orders[nodes, :, None]).any(axis=1))

    def example(self, node: int, card: int) -> DealAndActions:
        """One history that leads to a node, in which its seat holds the card of that strength."""
        players, seat = self.game.players, self.nodes.seat[node]
        hands = (places + card - places[seat] for places in _places(players)[self.nodes.orders[node]])
        deck = _by_strength()[next(hand for hand in hands if hand.min() >= 0 and hand.max() < CARDS)]
        actions: list[int] = []
        while (sequence := self.nodes.last[node].max()) >= players:
            node = int(np.searchsorted(self.first, sequence, side="right")) - 1
            actions.append(int(np.flatnonzero(self.nodes.mask[node])[sequence - self.first[node]]))
        return deck.tolist(), actions[::-1]

    def observe(self, nodes: Array, cards: Array) -> Array:
        """What the seat to act sees at each of the nodes, holding the card of that strength."""
        game, seats = self.game, self.nodes.seat[nodes]
        states = self.nodes.state_bytes[nodes].view(game.state_dtype)[:, 0]
        states["deck"][np.arange(len(nodes)), seats] = _by_strength()[cards]
        obs = np.empty((len(nodes), game.layout.size), np.float32)
        drivers(game.kernels).observe(len(nodes), states, game.packed_rules, seats, obs)
        return obs


def build_tree(game: Game) -> Tree:
    """The tree of one round with two or three seats. Raises `NoTree` before much work is done."""
    if (estimate := estimated_sequences(game)) > 2 * MAX_SEQUENCES:
        raise _too_large(estimate)
    levels, endings, sequences = [], [], game.players
    nodes = _root(game)
    while len(nodes.seat):
        levels.append(nodes)
        if (total := sequences + int(nodes.mask.sum())) > MAX_SEQUENCES:
            raise _too_large(max(estimate, total))
        nodes, ended = _expand(game, nodes, sequences)
        endings.append(ended)
        sequences = total
    nodes = _joined(levels)
    starts = np.cumsum([0, *(len(level.seat) for level in levels)])
    first = np.cumsum(np.append(game.players, nodes.mask.sum(axis=1)))
    return Tree(game, nodes, _joined(endings), starts, first, nodes.last[np.arange(len(nodes.seat)), nodes.seat])


def estimated_sequences(game: Game) -> float:
    """The tree's size, from a sample of each level. It is exact where no level is larger than the sample."""
    random, nodes, weights, total = np.random.default_rng(0), _root(game), np.ones(1), float(game.players)
    while len(weights):
        widths = nodes.mask.sum(axis=1)
        total += float(weights @ widths)
        if len(weights) > _SAMPLE:
            # Nodes with many actions hold most of the tree below, so they are drawn more often.
            importance = weights * widths**2
            chances = np.minimum(1, _SAMPLE * importance / importance.sum())
            kept = random.random(len(chances)) < chances
            nodes, weights, widths = Nodes(*(part[kept] for part in nodes)), (weights / chances)[kept], widths[kept]
        # With the earlier sequences blanked, a child's highest is the one that led to it.
        nodes = _expand(game, nodes._replace(last=np.zeros_like(nodes.last)), 0)[0]
        weights = np.repeat(weights, widths)[nodes.last.max(axis=1)]
    return total


def _too_large(sequences: float) -> NoTree:
    size = f"{float(f'{sequences:.2g}'):,.0f}" if sequences < 1e9 else f"{sequences:.1e}"
    return NoTree(
        f"this game's tree has about {size} sequences (a legal action after a public history), "
        f"and the limit is {MAX_SEQUENCES:,}. It shrinks with a lower max_laps, fewer bet_sizes or chips, or players=2"
    )


@cache
def _by_strength() -> Array:
    return np.argsort([strength(card) for card in range(CARDS)]).astype(np.int8)


def _places(players: int) -> Array:
    """For each order, the place of each seat's card; 0 is the lowest."""
    return np.array(list(permutations(range(players))))


def _joined(parts: list[Any]) -> Any:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def _tables(game: Game, state_bytes: Array) -> tuple[Any, ...]:
    """The arguments of the engine's drivers for these states: the last three are the mask, the seat and a key."""
    size = len(state_bytes)
    obs, mask = np.empty((size, game.layout.size), np.float32), np.empty((size, game.actions), np.int8)
    states, to_act = state_bytes.view(game.state_dtype)[:, 0], np.empty(size, np.int64)
    return states, state_bytes, game.packed_rules, obs, mask, to_act, 0


def _root(game: Game) -> Nodes:
    _, state_bytes, _, _, mask, seat, _ = tables = _tables(game, np.zeros((1, game.state_dtype.itemsize), np.int8))
    drivers(game.kernels).deal(1, *tables, np.array([NEXT_DEAL]))
    return Nodes(state_bytes, seat, mask, np.ones((1, len(_places(game.players))), bool), np.arange(game.players)[None])


def _expand(game: Game, nodes: Nodes, first_sequence: int) -> tuple[Nodes, Endings]:
    """The next level, and the endings on the way to it."""
    children, endings = zip(*_play_sequences(game, nodes, first_sequence), strict=True)
    return _joined(list(children)), _joined(list(endings))


def _play_sequences(game: Game, nodes: Nodes, first_sequence: int) -> Iterator[tuple[Nodes, Endings]]:
    players, places = game.players, _places(game.players)
    orders = len(places)
    own_first = [np.lexsort(np.roll(places, -seat, axis=1).T[::-1]) for seat in range(players)]
    all_parents, all_actions = np.nonzero(nodes.mask)
    for start in range(0, len(all_parents), _SEQUENCES_AT_ONCE):
        parents, actions = (part[start : start + _SEQUENCES_AT_ONCE] for part in (all_parents, all_actions))
        size, last = len(parents), nodes.last[parents]
        last[np.arange(size), nodes.seat[parents]] = first_sequence + start + np.arange(size)

        states, state_bytes, _, _, mask, seat, _ = tables = _tables(game, nodes.state_bytes[np.repeat(parents, orders)])
        states["deck"][:, :players] = np.tile(_by_strength()[places], (size, 1))
        paid, done = np.empty((len(states), players)), np.empty(len(states), bool)
        drivers(game.kernels).step(len(states), *tables, np.repeat(actions, orders), paid, done, WITHIN_HAND, False)
        states["deck"] = 0

        possible, over = nodes.orders[parents], (seat == OVER).reshape(size, orders)
        ends = (possible & over).any(axis=1)
        paid = (paid.reshape(size, orders, players) * (possible & over)[:, :, None])[ends]
        payoffs = np.stack([paid[:, own_first[each], each] for each in range(players)], axis=1)

        sequence, order, together = _group(state_bytes.view(np.int64).reshape(size, orders, -1), possible & ~over)
        rows = sequence * orders + order
        yield (
            Nodes(state_bytes[rows], seat[rows], mask[rows], together, last[sequence]),
            Endings(last[ends], payoffs.astype(np.int32, order="C")),
        )


def _group(states: Array, going_on: Array) -> tuple[Array, Array, Array]:
    """Each distinct state that a sequence leads to: the sequence, one order that does, and flags for all that do."""
    groups: list[tuple[Array, Array, Array]] = []
    while not groups or going_on.any():
        sequence = np.flatnonzero(going_on.any(axis=1))
        order = going_on[sequence].argmax(axis=1)
        together = going_on[sequence] & (states[sequence] == states[sequence, order][:, None]).all(axis=2)
        going_on[sequence] &= ~together
        groups.append((sequence, order, together))
    sequence, order, together = map(np.concatenate, zip(*groups, strict=True))
    return sequence, order, together
