"""ClimbCards' agents."""

from pathlib import Path

from cardgym.agents.registry import SettingsByAlgo as SettingsByAlgo
from cardgym.agents.registry import register_agents
from cardgym.envs.engine.game import Game as Game

from .heuristics import Largest, Smallest

PRETRAINED = Path(__file__).with_name("pretrained")

register_agents("ClimbCards-v0", {"smallest": Smallest, "largest": Largest}, pretrained=PRETRAINED)
