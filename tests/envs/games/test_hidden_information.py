"""Exchanging what a seat may not know changes nothing that it is shown."""

import random
from itertools import islice

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from reference.common import DECK, JOKERS
from reference.high_card import height
from tabletalk import RULES, SEEDS, deals, random_play

from cardgym.envs import ENV_IDS, IllegalMove, Table


def shown(table, seat):
    legal = (table.legal_actions(), table.legal_moves()) if seat == table.to_act else None
    return table.observe(seat).tolist(), table.describe(seat), table.log(seat), table.scene(seat), table.to_act, legal


def unknown_cards(table, hands, seat):
    """Cards that the seat cannot place, and whose places the moves so far do not depend on."""
    env_id, known = table.game.id, set(hands[seat])
    deck = DECK + JOKERS * (env_id.startswith(("Climb", "Dou")) or table.game.rules.get("jokers", False))
    if env_id == "ClimbCards-v0":
        known |= {move.text for move in table.log()}
    elif env_id == "NiuniuBanker-v0":
        known.remove(hands[seat][4])
    elif env_id.startswith("DouDizhu"):
        obs, at = table.observe(seat), table.game.layout
        played = obs[at["played"]].reshape(-1, 15)[4:].any(axis=0)
        known |= {card for card in deck if played["3456789TJQKA2BR".index(card[0])]}
        known |= set(hands[3] if obs[at["landlord"]].any() else ())
    return [card for card in deck if card not in known]


def with_other_sealed_choices(table, seat, actions, chooser):
    env_id, players = table.game.id, table.game.players
    if not env_id.startswith("Niuniu"):
        return actions
    betting = env_id == "NiuniuBanker-v0" and len(actions) >= players
    choices = range(10) if env_id == "Niuniu-v0" else range(4, 9) if betting else range(4)
    return [
        chooser.choice(choices) if move.seat != seat and at >= players * betting else actions[at]
        for at, move in enumerate(table.log())
    ]


def compares_end_alike(table, hands, others):
    for seat, move in table.log():
        if move.startswith("compare"):
            rival = (seat + int(move[-1])) % len(hands)
            if len({height(cards[seat][0]) > height(cards[rival][0]) for cards in (hands, others)}) > 1:
                return False
    return True


@pytest.mark.parametrize("env_id", ENV_IDS)
@given(data=st.data(), seed=SEEDS)
def test_hidden_cards_and_sealed_choices_do_not_show(env_id, data, seed):
    rules, chooser = data.draw(RULES[env_id]), random.Random(seed)
    if env_id == "HighCard-v0":
        rules["rounds"] = 1
    table = Table(env_id, seed, **rules)
    length = len(list(random_play(table.clone(), seed)))
    actions = list(islice(random_play(table, seed), chooser.randrange(min(length, 20))))
    seat, hands = chooser.randrange(table.game.players), [hand.split() for hand in deals(table)[0]]

    unknown = unknown_cards(table, hands, seat)
    exchange = dict(zip(unknown, chooser.sample(unknown, len(unknown)), strict=True))
    others = [[exchange.get(card, card) for card in hand] for hand in hands]
    assume(others != hands and compares_end_alike(table, hands, others))
    twin = Table(env_id, seed, [" ".join(hand) for hand in others], **rules)
    if env_id == "ClimbCards-v0":
        try:
            for move in table.log():
                twin.play(move.text)
        except IllegalMove:  # with forced_play, a pass says something of the hand
            assume(False)
    else:
        for action in with_other_sealed_choices(table, seat, actions, chooser):
            twin.step(action)
    assert shown(twin, seat) == shown(table, seat)
