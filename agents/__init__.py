"""Agents: the interface, the loader, the heuristics, training and evaluation. Importing it loads no torch."""

if __name__ == "agents":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    from .advice import Advice, advise
    from .agent import Agent, AgentSpec
    from .analysis.exploit import Exploitability, exploitability
    from .analysis.solver import Solution, solve
    from .evaluation.match import Evaluation, Score, evaluate
    from .evaluation.paired import Comparison, compare
    from .evaluation.round_robin import Tournament, tournament
    from .loader import load_agent
    from .pool import Pool
    from .registry import register_agents
    from .search import Search
    from .text import TextAgent

    __all__ = [
        "Advice",
        "Agent",
        "AgentSpec",
        "Comparison",
        "Evaluation",
        "Exploitability",
        "Pool",
        "Score",
        "Search",
        "Solution",
        "TextAgent",
        "Tournament",
        "advise",
        "compare",
        "evaluate",
        "exploitability",
        "load_agent",
        "register_agents",
        "solve",
        "tournament",
    ]
