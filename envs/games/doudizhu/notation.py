"""Dou Dizhu's cards and moves as text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ...cards import BIG_JOKER, RANKS, SMALL_JOKER, SPELLINGS, find_card, refuse_repeats, words
from ...errors import InputError, quoted
from . import combinations as c
from .combinations import RANK_NAMES

# For each rank, its cards from the lowest suit up.
SUITED = [[4 * RANKS.index(name) + suit for suit in range(4)] for name in RANK_NAMES[:13]] + [
    [SMALL_JOKER],
    [BIG_JOKER],
]
RANK_OF = {card: rank for rank, cards in enumerate(SUITED) for card in cards}
_RANK_WORDS = {"10": "T", "小王": "B", "大王": "R", "王炸": "BR", "火箭": "BR"}
_MORE_RANK_WORDS = {
    "大小王": "BR",
    "双王": "BR",
    "雙王": "BR",
    "对王": "BR",
    **_RANK_WORDS,
    "0": "T",
    "X": "B",
    "D": "R",
}
_SUITED_CARD = re.compile("|".join(sorted(SPELLINGS, key=len, reverse=True)))
_PAIR = re.compile(r"一?[对對] ?(10|[02-9TJQKA])(?: ?\1)?(?! ?\1)")  # 对3 and 对33, but not 对333


def show_ranks(ranks: Iterable[int]) -> str:
    return "".join(RANK_NAMES[rank] for rank in sorted(ranks))


def ranks_in(cards: int) -> list[int]:
    """The ranks of a card set, with repeats."""
    return [rank for rank in range(15) for copy in range(4) if (int(cards) >> (16 * copy + rank)) & 1]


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


def read_cards(text: str, in_a_move: bool = False) -> list[tuple[int, int | None]]:
    """Each typed card's rank, and the card itself where it was given a suit."""
    if in_a_move and words(text) in (["RJBJ"], ["BJRJ"]):  # as four ranks, it would be no combination
        text = "BR"
    line = " ".join(words(text, keep_case=True)).replace("w", "小王").replace("W", "大王").upper()
    line = re.sub("[-+带帶]", " ", _PAIR.sub(r" \1\1 ", line))
    return [card for word in line.split() for card in _read_word(word)]


def _read_word(word: str) -> list[tuple[int, int | None]]:
    """Suits and ranks share letters, so the order matters: `D2` is one card, `JJRJ` four, and `333D` has a joker."""
    if (card := find_card(word)) is not None:
        return [(RANK_OF[card], card)]
    if ranks := _ranks(word, _RANK_WORDS):
        return ranks
    if not _SUITED_CARD.sub("", word):
        return [(RANK_OF[SPELLINGS[spelled]], SPELLINGS[spelled]) for spelled in _SUITED_CARD.findall(word)]
    if ranks := _ranks(word, _MORE_RANK_WORDS):
        return ranks
    raise InputError(
        f"unknown card in {quoted(word)}: write ranks out of {RANK_NAMES}, or cards such as 7H",
        f"不认识 {quoted(word)}：请写点数（{RANK_NAMES}），或 7H、红桃7 这样的牌",
    )


def _ranks(word: str, rank_words: dict[str, str]) -> list[tuple[int, int | None]]:
    names = re.sub("|".join(rank_words), lambda match: rank_words[match[0]], word)
    return [(RANK_NAMES.index(name), None) for name in names] if set(names) <= set(RANK_NAMES) else []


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
