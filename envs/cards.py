"""Cards and their notation.

A card is the number `4 * rank + suit`, with ranks in the order of `RANKS` and suits from low to high. The jokers
follow the 52 others. A game whose ranks run in another order maps them itself.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from .errors import InputError, quoted

RANKS = "A23456789TJQK"
SUITS = "DCHS"
DIAMONDS, CLUBS, HEARTS, SPADES = range(4)
SMALL_JOKER, BIG_JOKER = 52, 53
NO_CARD = -1
NAMES = (*(rank + suit for rank in RANKS for suit in SUITS), "BJ", "RJ")
STANDARD_DECK = " ".join(NAMES[:SMALL_JOKER])
"""The 52 cards without jokers."""
FULL_DECK = " ".join(NAMES)
"""The 54 cards with both jokers."""
MAX_TEXT = 1000  # characters in a move or a hand; a whole deck takes under 400

_SUIT_SIGNS = ("♦ ♢ 方片 方块 方塊", "♣ ♧ 梅花 草花", "♥ ♡ ❤ 红桃 紅桃 红心 紅心", "♠ ♤ 黑桃")
SPELLINGS = {"BJ": SMALL_JOKER, "小王": SMALL_JOKER, "RJ": BIG_JOKER, "大王": BIG_JOKER} | {
    spelling: card
    for card in range(52)
    for rank in (RANKS[card // 4], RANKS[card // 4].replace("T", "10"))
    for suit in (SUITS[card % 4], *_SUIT_SIGNS[card % 4].split())
    for spelling in (rank + suit, suit + rank)
}


def words(text: object, keep_case: bool = False) -> list[str]:
    """Split typed text at spaces and commas, in upper case and with full-width forms made plain."""
    if not isinstance(text, str):
        raise InputError(f"expected text, not {quoted(text)}")
    if len(text) > MAX_TEXT:
        raise InputError(f"the text is longer than {MAX_TEXT} characters", f"输入超过 {MAX_TEXT} 个字符")
    # Suit symbols pasted from a chat carry a variation selector, and a file's first line may carry a BOM.
    plain = re.sub("[\ufe0e\ufe0f\ufeff]", "", unicodedata.normalize("NFKC", text)).strip().rstrip("。!")
    return re.findall(r"[^\s,、]+", plain if keep_case else plain.upper())


def find_card(word: str) -> int | None:
    """The card that one of `words` spells, if any."""
    return SPELLINGS.get(word)


def parse_cards(text: str) -> list[int]:
    """Read cards in any accepted spelling: `"TH"`, `"10♥"`, `"红桃10"`."""
    for word in (spelled := words(text)):
        if word not in SPELLINGS:
            raise InputError(
                f"unknown card {quoted(word)}: write a rank ({RANKS}) and a suit (SHCD), as in 7H, or BJ or RJ",
                f"不认识 {quoted(word)} 这张牌：请写点数和花色，如 7H、红桃7、小王",
            )
    return [SPELLINGS[word] for word in spelled]


def show_cards(cards: Iterable[int]) -> str:
    """Cards in the plain form."""
    return " ".join(NAMES[card] for card in cards)


def refuse_repeats(hands: Sequence[Sequence[int]]) -> None:
    """Refuse a deal in which a card stands twice."""
    for card, count in Counter(card for hand in hands for card in hand).items():
        if count > 1:
            raise InputError(f"the card {NAMES[card]} is used twice in hands")
