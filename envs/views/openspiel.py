"""A game as a `pyspiel.Game`."""

import json
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from ..cards import NAMES
from ..core.chance import lot
from ..core.game import Game
from ..core.state import OVER
from ..errors import InputError
from ..infostate.extensive_form import CHANCE, MOST_OUTCOMES, Node, root_of
from ..infostate.resampling import resampled
from ..jit.fingerprint import calls
from ..payoffs import lowest_payoff
from ..registry import load_game
from . import openspiel_game

_MOST_ACTIONS_IN_A_HAND = 2000
_PLAYERS = {CHANCE: pyspiel.PlayerId.CHANCE, OVER: pyspiel.PlayerId.TERMINAL}


def registered(game: Game) -> "OpenSpielGame":
    """OpenSpiel stores a game by its name and parameters, which cannot have commas. So the options are quoted."""
    _register(game.id)
    return OpenSpielGame({"env": game.id, "rules": quote(json.dumps(game.rules, separators=(",", ":")), safe="")})


@cache
def _register(env_id: str) -> None:
    pyspiel.register_game(_type_of(env_id), OpenSpielGame)


def _type_of(env_id: str) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=f"cardgym_{env_id}",
        long_name=f"cardgym's {env_id}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        min_num_players=2,
        max_num_players=10,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={"env": env_id, "rules": quote("{}")},
    )


class OpenSpielGame(pyspiel.Game):
    """`cardgym` is the game behind it."""

    def __init__(self, params: dict[str, str]) -> None:
        self.cardgym = game = load_game(params["env"], **json.loads(unquote(params["rules"])))
        kernels, worst = game.kernels, lowest_payoff(game)
        draws = any(calls(each, lot) for each in (kernels.deal, kernels.apply, kernels.payoffs))
        info = pyspiel.GameInfo(
            num_distinct_actions=game.actions,
            max_chance_outcomes=MOST_OUTCOMES if draws else len(NAMES),
            num_players=game.players,
            min_utility=worst,
            max_utility=-worst * (game.players - 1),
            utility_sum=0.0,
            max_game_length=_MOST_ACTIONS_IN_A_HAND * game.hands_per_episode,
        )
        super().__init__(_type_of(game.id), info, params)

    def __reduce__(self) -> tuple[object, ...]:
        return partial(openspiel_game, self.cardgym.id, **self.cardgym.rules), ()

    def new_initial_state(self) -> "OpenSpielState":
        return OpenSpielState(self)

    def state_at(self, node: Node) -> "OpenSpielState":
        """OpenSpiel keeps a state's history itself, so every step must be applied."""
        state = self.new_initial_state()
        for each in node.path()[1:]:
            state.apply_action(each.step)
        return state

    def make_py_observer(self, iig_obs_type: Any = None, params: dict[str, Any] | None = None) -> "_Observer":
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise InputError("an observer of a cardgym game sees all that one seat does, and takes no parameters")
        return _Observer(self.cardgym, kind.perfect_recall)


class OpenSpielState(pyspiel.State):
    def __init__(self, game: OpenSpielGame) -> None:
        super().__init__(game)
        self.node = root_of(game.cardgym)

    def current_player(self) -> int:
        return int(_PLAYERS.get(self.node.to_act, self.node.to_act))

    def is_terminal(self) -> bool:
        return self.node.to_act == OVER

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.node.outcomes.items())

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.node.legal)

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return self.node.name_of(action)

    def returns(self) -> list[float]:
        return list(self.node.payoffs) if self.is_terminal() else [0.0] * len(self.node.payoffs)

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "OpenSpielState":
        state: OpenSpielState = self.get_game().state_at(resampled(self.node, player, int(sampler() * 2**53)))
        return state

    def __str__(self) -> str:
        return ", ".join(node.name_of(child.step) for node, child in pairwise(self.node.path()))


class _Observer:
    """`dict` has the observation's fields, as views on `tensor`."""

    def __init__(self, game: Game, perfect_recall: bool) -> None:
        self.tensor, self._perfect_recall = np.zeros(game.layout.size, np.float32), perfect_recall
        self.dict = {name: self.tensor[place] for name, place in game.layout.slices.items()}

    def set_from(self, state: OpenSpielState, player: int) -> None:
        self.tensor[:] = state.node.observations[player]

    def string_from(self, state: OpenSpielState, player: int) -> str:
        if self._perfect_recall:
            return state.node.information_state(player)
        obs, fields = state.node.observations[player], state.node.game.layout.slices
        return " | ".join(f"{name} {' '.join(map('{:g}'.format, obs[at].tolist()))}" for name, at in fields.items())
