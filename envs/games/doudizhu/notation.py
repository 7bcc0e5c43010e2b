"""Dou Dizhu's cards and moves as text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ...cards import BIG_JOKER, RANKS, SMALL_JOKER, find_card, refuse_repeats, words
from ...engine.scene import Phrase
from ...errors import InputError, quoted
from . import combinations as c
from .combinations import RANK_NAMES

KIND_NAMES = {
    c.SOLO: Phrase("solo", "单张"),
    c.PAIR: Phrase("pair", "对子"),
    c.TRIO: Phrase("trio", "三张"),
    c.BOMB: Phrase("bomb", "炸弹"),
    c.ROCKET: Phrase("rocket", "王炸"),
    c.STRAIGHT: Phrase("straight", "顺子"),
    c.PAIR_CHAIN: Phrase("pair chain", "连对"),
    c.PLANE: Phrase("plane", "飞机"),
    c.TRIO_SOLO: Phrase("trio with solo", "三带一"),
    c.TRIO_PAIR: Phrase("trio with pair", "三带一对"),
    c.PLANE_SOLOS: Phrase("plane with solos", "飞机带单"),
    c.PLANE_PAIRS: Phrase("plane with pairs", "飞机带对"),
    c.FOUR_SOLOS: Phrase("four with solos", "四带二"),
    c.FOUR_PAIRS: Phrase("four with pairs", "四带两对"),
}
# For each rank, its cards from the lowest suit up.
SUITED = [[4 * RANKS.index(name) + suit for suit in range(4)] for name in RANK_NAMES[:13]] + [
    [SMALL_JOKER],
    [BIG_JOKER],
]
RANK_OF = {card: rank for rank, cards in enumerate(SUITED) for card in cards}
_RANK_WORDS = {"10": "T", "小王": "B", "大王": "R", "王炸": "BR", "火箭": "BR"}


def show_ranks(ranks: Iterable[int]) -> str:
    return "".join(RANK_NAMES[rank] for rank in sorted(ranks))


def ranks_in(cards: int) -> list[int]:
    """The ranks of a card set, with repeats."""
    return [rank for rank in range(15) for copy in range(4) if int(cards) >> 16 * copy + rank & 1]


def ranks_of_move(move: int) -> list[int]:
    """The ranks of a move that is kept in eight bytes."""
    kind, rank, length, *kickers = int(move).to_bytes(8, "little")
    body = list(range(rank - 1, rank - 1 + length)) * int(c.COPIES[kind])
    return body + [kicker - 1 for kicker in kickers if kicker] * int(c.KICKER_COPIES[kind])


def actions_of_move(move: int) -> list[int]:
    """The actions that made, or began, a move that is kept in eight bytes."""
    kind, rank, length, *kickers = int(move).to_bytes(8, "little")
    named = [c.FIRST_KICKER + kicker - 1 for kicker in kickers if kicker]
    return [int(c.FIRST_ACTION[kind, length]) + rank - 1, *named] if move else []


def ranks_of_body(action: int) -> list[int]:
    kind, length, rank = c.BODIES[action]
    return list(range(rank, rank + length)) * int(c.COPIES[kind])


def read_cards(text: str) -> list[tuple[int, int | None]]:
    """Each typed card's rank, and the card itself where it was given a suit."""
    found: list[tuple[int, int | None]] = []
    for word in words(text):
        if (card := find_card(word)) is not None:
            found.append((RANK_OF[card], card))
            continue
        names = re.sub("|".join(_RANK_WORDS), lambda match: _RANK_WORDS[match[0]], word)
        if not set(names) <= set(RANK_NAMES):
            raise InputError(
                f"unknown card in {quoted(word)}: write ranks out of {RANK_NAMES}, or cards such as 7H",
                f"不认识 {quoted(word)}：请写点数（{RANK_NAMES}），或 7H、红桃7 这样的牌",
            )
        found += [(RANK_NAMES.index(name), None) for name in names]
    return found


def give_suits(hands: Sequence[list[tuple[int, int | None]]]) -> list[list[int]]:
    """Cards for what `read_cards` read: a bare rank takes the lowest suit that no one else has."""
    named = [card for hand in hands for _, card in hand if card is not None]
    refuse_repeats([named])
    for rank, count in Counter(rank for hand in hands for rank, _ in hand).items():
        if count > len(SUITED[rank]):
            raise InputError(
                f"a card is used twice in hands: {count} of rank {RANK_NAMES[rank]}, of which the deck has "
                f"{len(SUITED[rank])}"
            )
    free = [[card for card in cards if card not in named] for cards in SUITED]
    return [[free[rank].pop(0) if card is None else card for rank, card in hand] for hand in hands]


def reading(ranks: Sequence[int]) -> list[int] | None:
    """The actions that lay down exactly these ranks, if they are a combination."""
    counts, allowed = Counter(ranks), np.zeros(1, bool)
    for body in _BODIES_BY_SIZE.get(len(ranks), ()):
        used = Counter(ranks_of_body(body))
        copies = int(c.KICKER_COPIES[c.KIND[body]]) or 1
        rest = sorted((counts - used).elements())
        if used <= counts and sorted(rest[::copies] * copies) == rest:
            actions = [body, *(c.FIRST_KICKER + rank for rank in rest[::copies])]
            c.check_kickers(1, np.array(actions, np.int64), allowed)
            if allowed[0]:
                return actions
    return None


_BODIES_BY_SIZE: dict[int, list[int]] = {}
for _action, (_kind, _length, _) in enumerate(c.BODIES[1:], 1):
    _size = _length * int(c.COPIES[_kind] + c.KICKERS[_kind] * c.KICKER_COPIES[_kind])
    _BODIES_BY_SIZE.setdefault(_size, []).append(_action)
