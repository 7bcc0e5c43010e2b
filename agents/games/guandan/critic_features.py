"""Guandan's features of all four hands, which only the critic reads. `feature_layouts` describes each field."""

from cardgym.envs.games.guandan import combinations as c
from cardgym.envs.games.guandan.observation import AT
from cardgym.envs.jit.compiler import Array, RowKernel, kernel, subroutine
from cardgym.envs.jit.stack import stack_floats, stack_integers

from ..feature_fields import clip, part, put_number, put_thermometer, spans_of
from .feature_codes import put_held, put_price
from .feature_layouts import HAND_SUMMARY, PRIVILEGED
from .hands import Hand, Play, at_least, by_strength, height, one_hot_index, read_hand, total, with_wilds
from .odds import HIGHER_SIZE, odds_of
from .outlook import Plan, plan_in, top_of
from .prices import prices_of
from .split import BATCH_SIZE, find_splits, put_hand
from .weights import PRICING

OF_HAND, OF_PRIVILEGED = map(spans_of, (HAND_SUMMARY, PRIVILEGED))
_SUMMARY_SIZE = HAND_SUMMARY.size


@kernel
def summarise(hand: Hand, plan: Plan, top: Play, level: int, out: Array) -> None:
    """Write the features that summarise one hand to `out`, in the layout `HAND_SUMMARY`."""
    put_thermometer(out, OF_HAND.wilds, hand.wilds)
    put_thermometer(out, OF_HAND.moves, plan.moves)
    put_thermometer(out, OF_HAND.bombs, plan.bombs)
    put_thermometer(out, OF_HAND.losers, int(plan.losers + 0.5))
    put_price(out, OF_HAND.price, plan)
    same_size = at_least(by_strength(with_wilds(hand, level), level), clip(top.kind, 1, 3))
    has_higher = same_size >> (4 * height(top, level) + 4) != 0
    put_number(out, OF_HAND.beats_top, (top.kind >= c.SINGLE) & (top.kind <= c.FULL_HOUSE) & has_higher)


@subroutine
def plans_against(hand: Hand, partner: Hand, opponent: Hand, other_opponent: Hand, level: int) -> tuple[Plan, Plan]:
    """Return the cheapest splits of two partners' hands into moves, priced against the opponents' true cards."""
    cards, other_cards = with_wilds(opponent, level), with_wilds(other_opponent, level)
    odds = odds_of(level, cards + other_cards, total(cards), total(other_cards), stack_floats(HIGHER_SIZE))
    prices = prices_of(odds, PRICING)
    batch = stack_integers(BATCH_SIZE)
    put_hand(batch, 0, hand)
    put_hand(batch, 1, partner)
    find_splits(batch, 2, prices)
    return plan_in(batch, 0, prices), plan_in(batch, 1, prices)


@RowKernel
def describe_privileged(i: int, obs: Array, hidden: Array, privileged: Array, roles: Array) -> None:
    level = one_hot_index(obs[i], AT.level, 13)
    top = top_of(obs[i])
    out = privileged[i]
    hands = (
        read_hand(obs[i], AT.hand, level),
        read_hand(hidden[i], 0, level),
        read_hand(hidden[i], c.CARDS, level),
        read_hand(hidden[i], 2 * c.CARDS, level),
    )
    for number in range(12):
        counts = by_strength(hands[1 + (number >> 2)].counts, level)
        put_held(out, part(OF_PRIVILEGED.hands, number, 12), counts, 1 + (number & 3))
    plan_0, plan_2 = plans_against(hands[0], hands[2], hands[1], hands[3], level)
    plan_1, plan_3 = plans_against(hands[1], hands[3], hands[0], hands[2], level)
    for seat, plan in enumerate((plan_0, plan_1, plan_2, plan_3)):
        summarise(hands[seat], plan, top, level, out[OF_PRIVILEGED.summaries[0] + _SUMMARY_SIZE * seat :])
