"""Agents: the interface, the loader, the heuristics, training and evaluation. Importing it loads no torch."""

if __name__ == "agents":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    from .agent import Agent
    from .evaluation.exploit import Exploitability, exploitability
    from .evaluation.match import evaluate
    from .loader import load_agent

    __all__ = ["Agent", "Exploitability", "evaluate", "exploitability", "load_agent"]
