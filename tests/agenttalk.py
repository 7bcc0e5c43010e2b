"""Asking agents, for the tests of any game."""

from cardgym.agents import load_agent


def move_of(name, table):
    """The whole move that an agent makes."""
    agent, table = load_agent(name, table.game.id, **table.game.rules), table.clone()
    moves = len(table.log())
    while len(table.log()) == moves:
        table.step(agent.act(table.observe(), table.mask()))
    return table.log()[-1].text
