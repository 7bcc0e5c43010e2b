"""Asking agents, for the tests of any game."""

from cardgym.agents import Agent, load_agent


class LowestFirst(Agent):
    """Like a network with a blind spot: all but sure of its lowest legal action, so it overlooks a winning rocket."""

    def choose(self, obs, mask):
        return mask.argmax(axis=1)

    def distribution(self, obs, mask):
        weights = mask * 1e-4 ** (mask.cumsum(axis=1) - 1).clip(0, 3)
        return weights / weights.sum(axis=1, keepdims=True)


def move_of(name, table):
    """The whole move that an agent makes."""
    agent, table = load_agent(name, table.game.id, **table.game.rules), table.clone()
    moves = len(table.log())
    while len(table.log()) == moves:
        table.step(agent.act(table.observe(), table.mask()))
    return table.log()[-1].text
