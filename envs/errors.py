"""The errors that a user's input can cause, and the checks that raise them."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np

from .phrase import Phrase


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause; `zh` has it in Chinese, where players meet it."""

    def __init__(self, message: str, zh: str | None = None) -> None:
        super().__init__(message)
        self.zh = zh or message


class IllegalMove(InputError):
    """An action or move that the rules do not allow now. The table is unchanged.

    Attributes:
        seat: The seat that tried it, if one was to act.
        move: The move that it tried, if it is known.
        reason: The rule that forbids it, in both languages.
    """

    def __init__(self, message: str, zh: str | None = None) -> None:
        super().__init__(message, zh)
        self.seat: int | None = None
        self.move: str | None = None
        self.reason = Phrase(message, zh)


def quoted(value: object, limit: int = 60) -> str:
    """The user's value for a message: control characters escaped, and cut if it is long."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."


def unknown(what: str, name: object, known: Iterable[str], where: str = "") -> InputError:
    """The error for a name that is not one of `known`, with the nearest that is."""
    names = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(str(name)[:100].lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    choices = f"Choose from: {', '.join(names.values())}" if names else "There are none."
    return InputError(f"unknown {what} {quoted(name)}{where and ' for ' + where}.{hint} {choices}")


def check_int(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number in the range. `True` and `2.0` are not."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    allowed = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {allowed}, not {quoted(value)}")


def check_float(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number in the range."""
    number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if abs(number) < 1e300 and low <= number <= high:
        return float(number)
    allowed = "finite number" if math.isinf(low) else f"number from {low:g} to {high:g}"
    raise InputError(f"{name} must be a {allowed}, not {quoted(value)}")


def check_bool(name: str, value: object) -> bool:
    """`value` as a bool, if it is Python's or NumPy's."""
    if type(value).__name__ != "bool":
        raise InputError(f"{name} must be True or False, not {quoted(value)}")
    return bool(value)


def check_choice(name: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` names, in any letter case."""
    names = {choice.lower(): choice for choice in choices}
    if not isinstance(value, str) or value.lower() not in names:
        raise unknown(name, value, names.values())
    return names[value.lower()]


def is_list(value: object) -> bool:
    """Whether a value has items: a list, a tuple, a range or an array."""
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)
