"""How Guandan's features encode card counts, probabilities and prices."""

from cardgym.envs.jit.compiler import Array, kernel

from ..feature_fields import Span, put_flags, put_thermometer
from .hands import as_ranks, at_least
from .outlook import Plan
from .prices import MOVE


@kernel
def put_held(out: Array, field: Span, counts: int, copies: int) -> None:
    """Write a flag for each rank with at least `copies` cards."""
    put_flags(out, field, as_ranks(at_least(counts, copies)))


@kernel
def put_chance(out: Array, field: Span, chance: float) -> None:
    """Write a probability as a thermometer code (ones followed by zeros), which is all ones from 0.97 on."""
    put_thermometer(out, field, int(chance * field[1] + 0.03 * field[1]))


@kernel
def put_price(out: Array, field: Span, plan: Plan) -> None:
    put_thermometer(out, field, (plan.split.price + 2 * MOVE) * 2 // MOVE)
