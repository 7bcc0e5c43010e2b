"""Agents: the interface, the loader, the heuristics, training and evaluation. Importing it loads no torch."""

if __name__ == "agents":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    import pkgutil
    from typing import TYPE_CHECKING

    from . import sb3  # noqa: F401  # this and four more below register cardgym's own algorithms
    from .agent import Agent, AgentSpec
    from .analysis.exploit import Exploitability, exploitability
    from .analysis.solver import Solution, solve
    from .evaluation.match import Comparison, compare, evaluate
    from .evaluation.round_robin import CrossPlay, Tournament, cross_play, tournament
    from .evaluation.schedule import EvaluationInterrupted
    from .evaluation.scores import Evaluation, Score
    from .exporting import export_onnx
    from .features import Features
    from .kinds.openspiel import from_openspiel
    from .llm.agent import TextAgent
    from .llm.dataset import text_dataset
    from .llm.env import TextEnv
    from .loader import load_agent
    from .networks import make_policy
    from .networks.registry import register_network, register_policy
    from .pool import Pool
    from .registry import load_features, register_agents
    from .runs.plots import plot_runs
    from .search.advice import Advice, advise
    from .search.agent import Search
    from .search.endgame import solve_endgame
    from .training import dmc, equilibrium, imitation, selfplay  # noqa: F401
    from .training.algorithms import register_algorithm
    from .training.imitation.dataset import dataset
    from .training.run import Run, train
    from .training.selfplay.settings import SelfPlaySettings
    from .training.settings import Settings
    from .training.study.seeds import SeedRuns, resume_seeds, train_seeds
    from .training.trainer import Trainer

    if TYPE_CHECKING:
        from .networks.turns import Turns
        from .training.selfplay.minibatches import Minibatch
        from .training.selfplay.trainer import SelfPlay

    _NEED_TORCH = {
        "Minibatch": "training.selfplay.minibatches",
        "SelfPlay": "training.selfplay.trainer",
        "Turns": "networks.turns",
    }

    def __getattr__(name: str) -> object:
        """Import a class that needs torch when it is first asked for."""
        if name not in _NEED_TORCH:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{__name__}.{_NEED_TORCH[name]}:{name}")

    __all__ = [
        "Advice",
        "Agent",
        "AgentSpec",
        "Comparison",
        "CrossPlay",
        "Evaluation",
        "EvaluationInterrupted",
        "Exploitability",
        "Features",
        "Minibatch",
        "Pool",
        "Run",
        "Score",
        "Search",
        "SeedRuns",
        "SelfPlay",
        "SelfPlaySettings",
        "Settings",
        "Solution",
        "TextAgent",
        "TextEnv",
        "Tournament",
        "Trainer",
        "Turns",
        "advise",
        "compare",
        "cross_play",
        "dataset",
        "evaluate",
        "exploitability",
        "export_onnx",
        "from_openspiel",
        "load_agent",
        "load_features",
        "make_policy",
        "plot_runs",
        "register_agents",
        "register_algorithm",
        "register_network",
        "register_policy",
        "resume_seeds",
        "solve",
        "solve_endgame",
        "text_dataset",
        "tournament",
        "train",
        "train_seeds",
    ]
