"""A player that sees and answers only text, as a language model would. Put a call to yours in `answer`."""

import argparse
from collections.abc import Callable

from cardgym.agents import load_agent
from cardgym.envs import ENV_IDS, IllegalMove, Table

SEAT, TRIES = 0, 3


def answer(prompt: str) -> str:
    """Reads the legal moves off the prompt, and replies with the longest that is no pass."""
    moves = prompt.rpartition("Choose one of: ")[2].split(", ")
    return max(moves, key=lambda move: (move != "pass", len(move)))


def take_turn(table: Table, reply_to: Callable[[str], str]) -> None:
    """Ask for a move. An illegal reply changes nothing, and its error says why: that goes into the next prompt."""
    moves, complaint = table.legal_moves(), ""
    for _ in range(TRIES):
        prompt = f"{table.describe(table.to_act)}\n{complaint}Choose one of: {', '.join(moves)}"
        reply = reply_to(prompt)
        print(f"{prompt}\n> {reply}\n")
        try:
            table.play(reply)
            return
        except IllegalMove as error:
            complaint = f"{error}\n"
    table.play(moves[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", choices=ENV_IDS, default="DouDizhu-v0")
    env_id = parser.parse_args().env

    table, opponent = Table(env_id, seed=0), load_agent("baseline", env_id, seed=0)
    while not table.done:
        if table.to_act == SEAT:
            take_turn(table, answer)
        else:
            table.step(opponent.act(table.observe(), table.mask()))
    print(table.describe(SEAT))


if __name__ == "__main__":
    main()
