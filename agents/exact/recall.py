"""A solved agent sees only observations and masks, so these must tell it all that matters of what its seat knows."""

import numpy as np

from cardgym.envs.errors import InputError
from cardgym.envs.jit.compiler import Array

from .information_sets import InformationSet
from .sequence_form import Level, SequenceForm


def refuse_forgetting(tree: SequenceForm, turn_of: Array) -> None:
    """Raise unless the sets with the same `turn_of`, which look alike, differ only in cards that do not matter."""
    first_of_turn = [tree.sets[index] for index in np.unique(turn_of, return_index=True)[1]]
    twins = [first_of_turn[turn] for turn in turn_of]
    for one, other in zip(twins, tree.sets, strict=True):
        if one.recalled != other.recalled:
            raise _forgets(tree, _difference(one, other))

    # Cards such as the suits in Leduc poker may be left out: they change no counterfactual value. Against a strategy
    # that is drawn at random, any card that matters does.
    everything, same_sequence = Level.of(tree.sets), Level.of(twins).sequences
    strategy, realization = np.ones(tree.sequences), np.ones(tree.sequences)
    strategy[everything.sequences] = np.random.default_rng(0).uniform(0.5, 1, tree.sequences)[same_sequence]
    for seat in range(tree.game.players):
        tree.follow(strategy, seat, realization)
    cf_values = sum(tree.cf_values(realization, seat) for seat in range(tree.game.players))
    assert isinstance(cf_values, np.ndarray)
    differs = np.abs(cf_values[everything.sequences] - cf_values[same_sequence]) > 1e-9 * np.abs(cf_values).max()
    if differs.any():
        turn = tree.sets[everything.owner[differs.argmax()]]
        raise _forgets(tree, f"{_when(turn)}, seat {turn.seat} has seen a card that matters but is not in it")


def _difference(one: InformationSet, other: InformationSet) -> str:
    if one.seat != other.seat:
        return f"it is the same for seat {one.seat} {_when(one)} as for seat {other.seat} {_when(other)}"
    if one.log != other.log:
        return f"for seat {one.seat} it is the same {_when(one)} as {_when(other)}"
    return f"{_when(one)}, it no longer shows all that seat {one.seat} saw or did earlier"


def _when(turn: InformationSet) -> str:
    moves = "; ".join(f"seat {seat} {name or '(sealed)'}" for seat, name in turn.log)
    return f"after [{moves}]" if moves else "before the first move"


def _forgets(tree: SequenceForm, example: str) -> InputError:
    return InputError(
        f"the observation of {tree.game.id} forgets: {example}. A solved agent sees only observations, so they must "
        "hold the seat, and every move and card that it has seen. Exact exploitability works without that"
    )
