"""Flags that several commands share."""

import ast
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Annotated, Any

import tyro

from cardgym.envs.engine.game import Game
from cardgym.envs.errors import InputError, quoted
from cardgym.envs.registry import load_game

Rules = Annotated[list[str], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="KEY=VALUE")]
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LISTS = {"bet_sizes"}  # options that are a list even with one item, or none


@dataclass(kw_only=True)
class GameFlags:
    env: str
    """The environment's id, such as ClimbCards-v0."""
    rule: Rules = field(default_factory=list)
    """An option of the game, such as players=2 or bet_sizes=10,20. It can be repeated."""

    def game(self) -> Game:
        return load_game(self.env, **parse_rules(self.rule))


def parse_rules(rules: list[str]) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for rule in rules:
        name, equals, text = unicodedata.normalize("NFKC", rule).partition("=")
        if not equals:
            raise InputError(f"a rule is written KEY=VALUE, such as players=2, not {quoted(rule)}")
        name, text = name.strip().lower().replace("-", "_"), text.strip()
        items = [_value(item.strip()) for item in text.strip("()[]").split(",") if item.strip()]
        parsed[name] = items if len(items) != 1 or name in _LISTS or text[0] in "([" else items[0]
    return parsed


def _value(text: str) -> Any:
    if re.fullmatch(r"[+-]?(0|[1-9][0-9_]{0,30})(\.[0-9]+)?", text) and "__" not in text and "_." not in text + ".":
        return ast.literal_eval(text)
    return _WORDS.get(text.lower(), text.strip("'\""))


def one_or_each(specs: list[str]) -> str | list[str]:
    """`--opponents` as the Python functions take it."""
    return specs[0] if len(specs) == 1 else specs
