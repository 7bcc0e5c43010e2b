"""The contract that every game must keep, as a test that its author can run."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from .cards import NAMES, show_cards
from .engine.chance import seed_key
from .engine.compiler import Array
from .engine.drivers import NEXT_DEAL, NEXT_HAND
from .engine.game import Game
from .engine.probe import Probe
from .engine.scene import holders_of
from .engine.state import OVER
from .errors import InputError, check_int
from .knowledge import empty_state, knowledge_of
from .registry import load_game
from .story import Story
from .table import Table
from .worlds import prepared_states, story_of, try_worlds

MOST_ACTIONS = 2000  # in one hand of random play; a game that needs more is taken never to end
_ACTIONS_FOR_EACH_EPISODE = 8  # long games play fewer episodes, so that the check takes seconds
_HANDS_FOR_EACH_EPISODE = 4
_TWINS_TRIED, _TWINS, _MOVES_SHOWN = 256, 6, 40
_ENGINE = Path(__file__).with_name("engine")


class _Fault(Exception):
    """A broken promise, which `check_game` tells with the deal and the moves."""


def check_game(env_id: str, episodes: int = 200, seed: int = 0, **rules: Any) -> None:
    """Play a game at random, and raise at the first thing that breaks cardgym's contract.

    The kernels first run as plain Python, which catches an index out of bounds, an empty mask, an observation outside
    its bounds, payoffs that do not sum to zero and a hand that does not end within 2,000 actions. Then they are
    compiled, and it checks that moves can be typed, that records replay, and that no seat is shown a hidden card.

    Args:
        env_id: The game's id.
        episodes: How many to play; fewer if they are long.
        seed: It decides the deals and the play.
        **rules: The game's options.

    Raises:
        InputError: With what is wrong, and the deal and the moves that show it.

    Example:
        >>> check_game("Niuniu-v0", episodes=5, players=2)
    """
    game, chooser = load_game(env_id, **rules), Random(seed_key(seed, "check"))
    episodes = check_int("episodes", episodes, 1, 10**6)
    probe = Probe(game, seed_key(seed), interpreted=True)
    _repeat(partial(_check_kernels, probe, chooser), probe, episodes)
    table = Table(env_id, seed, **rules)
    _repeat(partial(_check_table, table, chooser), table._probe, episodes)


def _repeat(check: Callable[[list[str]], int], probe: Probe, episodes: int) -> None:
    work = 0
    for _ in range(episodes):
        with _told(probe.game, probe, names := list[str]()):
            work += check(names)
        if work >= episodes * _ACTIONS_FOR_EACH_EPISODE:
            return


@contextmanager
def _told(game: Game, probe: Probe, names: list[str]) -> Iterator[None]:
    """Raise whatever goes wrong as an `InputError`, with the deal and with the moves in `names`."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, _Fault | InputError) else _in_its_own_code(error)
        moves = ", ".join(names[:_MOVES_SHOWN]) + ", ..." * (len(names) > _MOVES_SHOWN)
        raise InputError(
            f"{game.id}: {cause.rstrip('.')}. The deal: hands={game.hands(probe.state.deck)}. "
            f"The moves: {moves or 'none'}"
        ) from error


def _in_its_own_code(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if Path(frame.filename).parent != _ENGINE][-1]
    what = "goes out of bounds" if isinstance(error, IndexError) else f"raises {type(error).__name__}"
    return f"{frame.name} {what} at line {frame.lineno} of {frame.filename}: `{frame.line}` ({error})"


def _check_kernels(probe: Probe, chooser: Random, names: list[str]) -> int:
    """Play an episode in plain Python. Returns how many actions it took."""
    game, totals, played = probe.game, np.zeros(probe.game.players), 0
    for hand in range(_HANDS_FOR_EACH_EPISODE):
        names.clear()
        probe.start(NEXT_HAND if hand else NEXT_DEAL)
        if probe.state.to_act == OVER:
            raise _Fault("the hand is over as it is dealt, before any move")
        while probe.state.to_act != OVER:
            _check_turn(probe)
            if len(names) == MOST_ACTIONS:
                raise _Fault(f"the episode never ends: to_act is not OVER after {MOST_ACTIONS:,} actions")
            action = chooser.choice(probe.mask[0].nonzero()[0].tolist())
            names.append(game.action_name(probe.state, action))
            try:
                probe.play(action)
            finally:  # the engine goes on to observe that seat, which fails less clearly
                if not OVER <= probe.state.to_act < game.players:
                    raise _Fault(f"to_act is {probe.state.to_act}, which is neither a seat nor OVER")
        _check_observations(probe)
        paid, played = probe.paid[0], played + len(names)
        totals += paid
        if not abs(paid.sum()) <= 1e-9 * max(1, np.abs(paid).max()):
            raise _Fault(f"the payoffs {paid.tolist()} do not sum to zero")
        if game.lowest_payoff is not None and totals.min() < game.lowest_payoff - 1e-9:
            raise _Fault(f"the payoffs {totals.tolist()} go below lowest_payoff, {game.lowest_payoff}")
        if probe.done[0]:
            break
        if hand + 1 >= game.hands_per_episode:
            raise _Fault(f"the episode never ends: deal_again is set after hand {hand + 1}, its hands_per_episode")
    return played


def _check_turn(probe: Probe) -> None:
    seat = probe.state.to_act
    if not probe.mask.any():
        raise _Fault(f"the mask is empty: legal gives seat {seat} no action")
    if not np.isin(probe.mask, (0, 1)).all():
        raise _Fault(f"the mask {probe.mask[0].tolist()} holds more than 0s and 1s")
    before = probe.save()
    probe.load(before)
    _check_observations(probe)
    probe.reveal()
    if probe.save() != before:
        raise _Fault("legal or observe changes the state, which only deal and apply may")


def _check_observations(probe: Probe) -> None:
    layout = probe.game.layout
    for seat in range(probe.game.players):
        obs = probe.observe(seat)
        if ((obs >= 0) & (obs <= layout.high)).all() and not (obs % 1).any():
            continue
        for field in layout.fields:
            values, high = obs[layout[field.name]], layout.high[layout[field.name]]
            if (outside := ~((values >= 0) & (values <= high))).any():
                raise _Fault(
                    f"the observation of seat {seat} is outside its bounds: the field {field.name} holds "
                    f"{values[outside][0]:g}, but its numbers run from 0 to {high[outside][0]:g}"
                )
            if field.whole and (values % 1).any():
                raise _Fault(f"the observation's field {field.name} holds a fraction, so it needs whole=False")


def _check_table(table: Table, chooser: Random, names: list[str]) -> int:
    """Play an episode's first hand by typed moves, on the compiled kernels. Returns a measure of the work."""
    table.deal()
    while not table.hands_finished:
        if chooser.random() < 4 / (4 + len(names)):
            _check_secrecy(table._story(), chooser.randrange(table.game.players), chooser)
        moves = table.legal_moves()
        if len(set(moves)) != len(moves) or (move := chooser.choice(moves)) != _typed(table, move):
            raise _Fault(f"the legal moves {moves} do not each read back as themselves")
        names.append(move)
        table.play(move)
    table.describe()
    Table.from_record(table.record())
    return 4 * len(names)


def _typed(table: Table, move: str) -> str:
    return table.game.move_name(table._state, table.actions_of(move))


def _check_secrecy(story: Story, seat: int, chooser: Random) -> None:
    """Deal the hidden cards again. Where the seat is then shown the same table, it must observe the same."""
    game, state = story.game, story.state_at()
    knowledge, view = knowledge_of(story, seat, empty_state(game)), story.view(seat, None)
    for holder in holders_of(view.scene):
        for card in set(holder.cards) & set(knowledge.pool):
            raise _Fault(f"the scene shows seat {seat} a hidden card, {NAMES[card]}, which seen does not list")
    random = np.random.default_rng(chooser.getrandbits(63))
    twins = prepared_states(knowledge, knowledge.carried, _TWINS_TRIED, random)
    twins.view(game.state_dtype)["key"] = state.key  # so that a lot falls alike
    worlds = try_worlds(replace(knowledge, evidence=None), twins, random)
    for row in range(min(len(worlds.now), _TWINS)):
        twin = story_of(knowledge, worlds, row)
        if twin.view(seat, None) == view and (parts := _differences(story, twin, seat)):
            raise _Fault(
                f"the observation shows a hidden card or a sealed move: seat {seat}'s {', '.join(parts)} would differ "
                f"with hands={game.hands(twin.state_at().deck)}, though it has seen only "
                f"{show_cards(game.seen(state, seat)) or 'the moves'}. If the rules do show this, list the card in "
                "seen, or put the outcome in a note of the scene"
            )


def _differences(story: Story, twin: Story, seat: int) -> list[str]:
    (obs, mask), (other_obs, other_mask) = _shown(story, seat), _shown(twin, seat)
    fields = [f"field {name}" for name, at in story.game.layout.slices.items() if (obs[at] != other_obs[at]).any()]
    return fields + ["mask"] * bool((mask != other_mask).any())


def _shown(story: Story, seat: int) -> tuple[Array, Array]:
    story.probe.load(story.states[-1])
    return story.probe.observe(seat), story.probe.mask[0] * (story.probe.state.to_act == seat)
