"""Leduc poker's heuristics."""

from cardgym.agents.kinds.heuristic import CompiledHeuristic, count_set, if_legal, place_of_one
from cardgym.envs.games.leduc.rules import AT, CALL, FOLD, RAISE
from cardgym.envs.jit.compiler import Array, RowKernel
from cardgym.envs.runner.players import CompiledPolicy

_JACK, _KING = 0, 2


@RowKernel
def choose_call(i: int, obs: Array, mask: Array, actions: Array) -> None:
    actions[i] = if_legal(mask[i], CALL)


class Caller(CompiledHeuristic):
    """Always calls."""

    def compiled_policy(self) -> CompiledPolicy:
        return CompiledPolicy(choose_call)


@RowKernel
def choose_honestly(i: int, obs: Array, mask: Array, actions: Array) -> None:
    card = place_of_one(obs[i], AT.card, 3)
    if count_set(obs[i], AT.board, 3):
        strong, weak = card == place_of_one(obs[i], AT.board, 3), card != _KING
    else:
        strong, weak = card == _KING, card == _JACK
    wanted = RAISE if strong else FOLD if weak else CALL
    actions[i] = if_legal(mask[i], wanted if mask[i, wanted] else CALL)


class Honest(CompiledHeuristic):
    """At first it raises with a king and folds a jack. Then it raises with a pair, and folds all else but a king."""

    def compiled_policy(self) -> CompiledPolicy:
        return CompiledPolicy(choose_honestly)
