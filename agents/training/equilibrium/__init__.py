"""Self-play that nears an equilibrium, for games with bluffing. `trainer.py` is the algorithm."""

from ..algorithms import register_algorithm
from .settings import EquilibriumSettings

register_algorithm("equilibrium", f"{__name__}.trainer:Equilibrium", EquilibriumSettings)
