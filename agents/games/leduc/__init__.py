"""Leduc poker's agents."""

from pathlib import Path

from cardgym.agents.registry import register_agents
from cardgym.envs.phrase import Phrase

from .heuristics import Caller, Honest

PRETRAINED = Path(__file__).with_name("pretrained")
LABELS = {"honest": Phrase("Never bluffs", "从不诈唬"), "caller": Phrase("Always calls", "总是跟注")}

register_agents("Leduc-v0", {"honest": Honest, "caller": Caller}, labels=LABELS, pretrained=PRETRAINED)
