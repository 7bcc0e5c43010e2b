"""The usual shapes of an observation's fields."""


def thermometer(ones, size):
    return [step < ones for step in range(size)]


def one_hot(chosen, choices):
    return [choice == chosen for choice in choices]


def padded(rows, length, blank):
    return rows + [blank] * (length - len(rows))


def around(seat, players):
    return [(seat + step) % players for step in range(players)]
