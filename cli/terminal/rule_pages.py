"""Each game's rules for a player, in English and in Chinese."""

from typing import NamedTuple

from cardgym.envs.engine.scene import Phrase


class Page(NamedTuple):
    name: Phrase
    summary: Phrase
    sections: list[tuple[Phrase, Phrase]]


def _section(heading: str, heading_zh: str, en: str, zh: str) -> tuple[Phrase, Phrase]:
    return Phrase(heading, heading_zh), Phrase(en, zh)


def _typing(en: str, zh: str) -> tuple[Phrase, Phrase]:
    return _section("Typing", "输入", en, zh)


_CLIMB_CARDS = [
    _section(
        "Cards",
        "牌",
        "The deck has 54 cards, and each seat gets hand_size of them. The ace is lowest, then 2 up to K, the small "
        "joker (BJ) and the big joker (RJ). No suit outranks another.",
        "一副 54 张，每人发 hand_size 张。A 最小，往上是 2 到 K，再是小王（BJ）、大王（RJ）。花色不分大小。",
    ),
    _section(
        "Play",
        "出牌",
        "Seat 0 opens with a card of its choice. On your turn, put down one card that outranks the top card, or "
        "pass; passing does not keep you from playing later. Once everyone else has passed on your card, you open "
        "the next trick, and whoever opens has to play.",
        "座位 0 先出任意一张。轮到你时，出一张点数更大的牌，或者不出；这次不出，之后仍然可以出。"
        "其他人都不要你的牌时，由你重新领出，领出的人必须出牌。",
    ),
    _section(
        "Score",
        "计分",
        "Playing your last card ends the hand and earns +1. The other seats share -1 between them.",
        "谁先出完谁赢，得 +1；其余各家平摊 -1。",
    ),
    _section(
        "Variants",
        "变体",
        "Under forced_play you have to beat the top card whenever you can. Everyone knows each seat's skill: with "
        "hearts_as_king its hearts count as kings, and with diamonds_beat_faces any of its diamonds goes on a J, Q "
        "or K, leaving the higher of the two ranks to beat.",
        "开启 forced_play 后，能压就必须出。技能是公开的：hearts_as_king 让该家的红桃都当 K；"
        "diamonds_beat_faces 让该家的任意方片都能压 J、Q、K，之后要压的是两者中较大的点数。",
    ),
    _typing("One card, as 7H, 10s or RJ; or pass.", "一张牌，如 7H、红桃7、大王；或者“不出”。"),
]

_HIGH_CARD = [
    _section(
        "Cards",
        "牌",
        "Each seat pays the ante and gets one of 52 cards. The ace is highest and the 2 lowest; between equal ranks "
        "spades beat hearts, then clubs, then diamonds.",
        "每人下底注，从 52 张牌里发一张。A 最大，2 最小；点数相同时，黑桃 > 红桃 > 梅花 > 方片。",
    ),
    _section(
        "Turns",
        "行动",
        "The stake begins at the ante, and staying in costs all of it again on every turn.\n"
        "fold: give up the hand.\n"
        "call: pay the stake.\n"
        "bet N: lift the stake to one of bet_sizes and pay that; it must leave you a chip.\n"
        "compare +k: pay the stake and challenge the seat k places on. The lower card drops out, and neither is "
        "shown.\n"
        "all-in: pay everything you have.",
        "注额起初等于底注；每次轮到你，想留下都要再付一次全额。\n"
        "弃牌：放弃这一局。\n"
        "跟注：付一次注额。\n"
        "加注 N：把注额提到 bet_sizes 中的一档并照付，N 必须少于你的剩余筹码。\n"
        "比牌 +k：付一次注额，和你之后第 k 个座位比大小。小的出局，双方都不亮牌。\n"
        "全下：付出全部筹码。",
    ),
    _section(
        "All-in",
        "全下",
        "With no more chips than the stake, your choice is fold or all-in. The least that any all-in seat has paid "
        "in the hand is the cap. Each seat still in that has paid less then chooses between fold and all-in, and "
        "nobody else moves again.",
        "筹码不多于注额时，只能弃牌或全下。全下各家本局所付总数中最少的那个叫封顶。"
        "此后只有付得比封顶少的在局玩家还要行动，而且只能弃牌或全下。",
    ),
    _section(
        "Score",
        "计分",
        "Betting stops when one seat is left, when an all-in has been answered, or when the next seat has used its "
        "max_laps turns. Seats still in take back whatever they paid beyond the cap, and the best card among them "
        "wins the pot.",
        "只剩一家、全下后各家都已表态，或者下一家已行动满 max_laps 次时，本局结束。"
        "在局的玩家收回超出封顶的部分，其中牌最大的赢走底池。",
    ),
    _section(
        "Rounds",
        "多局",
        "Over several rounds you keep your chips, and the first turn moves on one seat each hand. A seat that cannot "
        "pay the ante is dealt out, and the game stops when fewer than two can.",
        "连打多局时筹码延续，每局换下一家先行动。付不起底注的人不参加；付得起的不足两人时结束。",
    ),
    _typing("fold, call, bet 20, compare +1 or all-in.", "弃牌、跟注、加注 20、比牌 +1、全下。"),
]

_BULLS = _section(
    "Bulls",
    "算牛",
    "An ace counts 1, a 2 to 9 its face value, and every other card 10. Three cards that total 10, 20 or 30 make a "
    "bull, which the other two then size: their total's last digit gives bull 1 to bull 9, and a 0 gives niuniu, "
    "the best. So 3 7 K with 4 5 is bull 9.",
    "A 算 1 点，2 到 9 按牌面算，其余都算 10 点。三张凑成 10、20 或 30 就有牛，再看另外两张之和的个位："
    "1 到 9 是牛一到牛九，0 是最大的牛牛。例如 3 7 K 加 4 5 是牛九。",
)

_NIUNIU = [
    _section(
        "Play",
        "玩法",
        "You get five cards out of 52, or 54 with jokers, and secretly pick three to make your bull. A pick that "
        "misses scores no bull, whatever else the hand could have made.",
        "每人五张牌（一副 52 张，开启 jokers 为 54 张），各自暗中选三张凑牛。选错就是没牛，哪怕换三张本来能凑成。",
    ),
    _BULLS,
    _section(
        "Score",
        "计分",
        "The seats with the best bull share +1, and the rest share -1. When all are level, nobody scores.",
        "牛最大的各家平分 +1，其余各家平摊 -1。大家一样大时都不得分。",
    ),
    _typing("Three of your cards, as 3S 7D KC.", "手里的三张牌，如 3S 7D KC 或 黑桃3 方片7 梅花K。"),
]

_NIUNIU_BANKER = [
    _section(
        "Bank",
        "抢庄",
        "Of your five cards, out of 52, the last stays face down to the end. Everyone secretly passes or bids 1 to 3. "
        "The bids are then shown, and the highest takes the bank; a draw decides between equals.",
        "一副 52 张，每人五张，最后一张到结束才翻开。各家暗中选择不抢，或抢 1 到 3 倍，然后一起公开。"
        "倍数最高的坐庄，相同则抽签。",
    ),
    _section("Bets", "下注", "Everyone but the banker secretly bets 1 to 5.", "闲家各自暗中下注 1 到 5。"),
    _BULLS,
    _section(
        "Score",
        "计分",
        "Each hand, at its best bull, is set against the banker's. Level bulls go to the top card: K down to A, then "
        "spades, hearts, clubs, diamonds. The winner collects the bet times the banker's bid (1 for a pass), "
        "doubled if it won with bull 7, 8 or 9 and tripled with niuniu.",
        "每手牌自动按最大的牛算，闲家逐个和庄家比。牛相同比最大的单张：K 最大，A 最小，再按黑桃、红桃、梅花、方片。"
        "输赢是下注乘庄家的倍数（不抢算 1）；赢家是牛七到牛九再乘 2，牛牛乘 3。",
    ),
    _section(
        "Variants",
        "变体",
        "special_hands adds three hands above niuniu, which pay five times. Best is five small: all below 5, and 10 "
        "points or fewer. Next is a bomb, four of one rank, where the higher four wins. Last is five faces: only J, "
        "Q and K.",
        "开启 special_hands 后，有三种牌大过牛牛，都乘 5。最大是五小牛：每张小于 5，总和不超过 10。"
        "其次是炸弹：四张同点，点数大的赢。再次是五花牛：全是 J、Q、K。",
    ),
    _typing("pass, bid 2 or bet 5.", "不抢、抢 2 倍、下注 5。"),
]

_DOUDIZHU_CARDS = _section(
    "Cards",
    "牌",
    "Three seats get 17 of the 54 cards each, which leaves a bottom of three. From the lowest, the ranks are 3 to 9, "
    "T (ten), J, Q, K, A, 2, B (small joker) and R (big joker). Suits play no part.",
    "一副 54 张，三人各 17 张，留三张底牌。从小到大是 3 到 9、T（10）、J、Q、K、A、2、B（小王）、R（大王），不分花色。",
)
_DOUDIZHU_PLAY = [
    _section(
        "Play",
        "出牌",
        "The landlord adds the bottom, face up, to its hand and opens with any combination. Answer with a higher one "
        "of the same shape and size, or pass. Two passes let whoever played last open again, and the opener has to "
        "play. One empty hand wins: for the landlord, or for both peasants.",
        "地主亮出并收下底牌，先出任意牌型。之后各家出牌型、张数都相同而更大的牌，或者不出。"
        "连续两家不出，最后出牌的人重新领出，领出时必须出牌。地主先出完则地主赢，任一农民先出完则两个农民都赢。",
    ),
    _section(
        "Shapes",
        "牌型",
        "Solo 3, pair 33, trio 333.\n"
        "Runs, with no 2 or joker: a straight of five or more 34567, a chain of three or more pairs 334455, a plane "
        "of two or more trios 333444.\n"
        "A trio may carry a solo 3334 or a pair 33344; a plane, a solo for each trio or a pair for each; four of a "
        "rank, two solos 333345 or two pairs 33334455.\n"
        "A bomb 3333 tops all of those and any lower bomb. The rocket BR tops everything.",
        "单张 3，对子 33，三张 333。\n"
        "连牌不含 2 和王：顺子至少五张 34567，连对至少三对 334455，飞机至少两个三张 333444。\n"
        "三带一 3334，三带一对 33344；飞机的每个三张各带一张，或各带一对；四带二 333345，四带两对 33334455。\n"
        "炸弹 3333 压以上所有牌型和更小的炸弹。王炸 BR 最大。",
    ),
    _section(
        "Kickers",
        "带牌",
        "The carried cards count for nothing in a comparison, and a four that carries any is no bomb. They cannot "
        "share a rank with the main cards, hold both jokers or four alike, or form a trio that extends the plane.",
        "带的牌不参与比大小，四带二不算炸弹。带的牌不能和主牌同点，不能同时带大小王或四张同点，"
        "也不能带能接上飞机的三张。",
    ),
]
_DOUDIZHU = [
    _DOUDIZHU_CARDS,
    _section(
        "Auction",
        "叫分",
        "Starting with seat 0, outbid the others with 1, 2 or 3, or pass; you may come back in after a pass. A 3, or "
        "a bid that both others pass on, makes you the landlord. Three passes at the start void the hand.",
        "从座位 0 起轮流叫 1、2、3 分或不叫，叫分必须比前面高；不叫的人之后还可以叫。"
        "叫到 3 分，或叫分后另外两家都不叫，就成为地主。开头三家都不叫，本局作废。",
    ),
    *_DOUDIZHU_PLAY,
    _section(
        "Score",
        "计分",
        "Each peasant wins the bid from the landlord, or pays it. Every bomb and rocket doubles the sum. So does a "
        "spring: a hand in which the peasants never play, or the landlord never plays a second time.",
        "每个农民和地主按叫分结算。每出一个炸弹或王炸翻一倍；春天（农民一张没出，或地主只出了一手）再翻一倍。",
    ),
    _typing(
        "Ranks in any order, as 33344 or 10 J Q K A; pass; bid 2. For a number in the list, #2.",
        "点数，顺序不限，如 33344、10 J Q K A、王炸；不出；叫 2 分。按编号选请输入 #2。",
    ),
]
_DOUDIZHU_NO_AUCTION = [
    _DOUDIZHU_CARDS,
    *_DOUDIZHU_PLAY,
    _section(
        "Score",
        "计分",
        "Seat 0 is always the landlord. Each peasant wins 1 from it, or pays it 1. Every bomb and rocket doubles the "
        "sum, except under scoring=win. A spring earns nothing extra.",
        "座位 0 固定是地主，每个农民和地主按 1 分结算。每出一个炸弹或王炸翻一倍（scoring=win 时不翻倍）。不算春天。",
    ),
    _typing(
        "Ranks in any order, as 33344 or 10 J Q K A; pass. For a number in the list, #2.",
        "点数，顺序不限，如 33344、10 J Q K A、王炸；不出。按编号选请输入 #2。",
    ),
]

PAGES = {
    "ClimbCards-v0": Page(
        Phrase("ClimbCards", "比大小"), Phrase("Be the first out of cards.", "一次一张，先出完的赢。"), _CLIMB_CARDS
    ),
    "HighCard-v0": Page(
        Phrase("HighCard", "单张比大小"), Phrase("Bet and bluff on one card.", "每人一张牌，下注、比牌。"), _HIGH_CARD
    ),
    "Niuniu-v0": Page(Phrase("Niuniu", "牛牛"), Phrase("Find the bull in five cards.", "在五张牌里凑牛。"), _NIUNIU),
    "NiuniuBanker-v0": Page(
        Phrase("Niuniu Banker", "抢庄牛牛"),
        Phrase("Bid for the bank, then bet against it.", "看四张牌抢庄，再下注。"),
        _NIUNIU_BANKER,
    ),
    "DouDizhu-v0": Page(
        Phrase("Dou Dizhu", "斗地主"),
        Phrase("Bid to be the landlord, alone against two peasants.", "叫分争地主，一家打两家。"),
        _DOUDIZHU,
    ),
    "DouDizhuPlay-v0": Page(
        Phrase("Dou Dizhu Play", "斗地主（不叫分）"),
        Phrase("Dou Dizhu without the auction.", "不叫分，座位 0 是地主。"),
        _DOUDIZHU_NO_AUCTION,
    ),
}
