"""Agents: the interface, the loader, the heuristics, training and evaluation. Importing it loads no torch."""

if __name__ == "agents":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    from .agent import Agent
    from .evaluation.exploit import Exploitability, exploitability
    from .evaluation.match import Evaluation, Score, evaluate
    from .evaluation.paired import Comparison, compare
    from .evaluation.round_robin import Tournament, tournament
    from .evaluation.solver import Solution, solve
    from .loader import load_agent

    __all__ = [
        "Agent",
        "Comparison",
        "Evaluation",
        "Exploitability",
        "Score",
        "Solution",
        "Tournament",
        "compare",
        "evaluate",
        "exploitability",
        "load_agent",
        "solve",
        "tournament",
    ]
