"""From a command's words to its `Args`, with what every command has: `--import`, and `~` in paths."""

import inspect
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import tyro
from tyro.constructors import ConstructorRegistry, PrimitiveConstructorSpec, PrimitiveTypeInfo

Args = TypeVar("Args")
_UNNAMED = tyro.conf.arg(name="")
_REGISTRY = ConstructorRegistry()


@dataclass
class _Plugins:
    modules: Annotated[list[str], tyro.conf.UseAppendAction, tyro.conf.arg(name="import", metavar="MODULE")] = field(
        default_factory=list
    )
    """Import this module first, for the games, agents or networks that it registers. It can be repeated."""


@_REGISTRY.primitive_rule
def _paths(info: PrimitiveTypeInfo) -> PrimitiveConstructorSpec[Path] | None:
    """A shell leaves `~` alone in `--out=~/run` and inside quotes, and on Windows everywhere."""
    if info.type is not Path:
        return None
    return PrimitiveConstructorSpec(
        nargs=1,
        metavar="PATH",
        instance_from_str=lambda words: Path(os.path.expanduser(words[0])),
        is_instance=lambda value: isinstance(value, Path),
        str_from_instance=lambda path: [str(path)],
    )


def parse(kind: type[Args], program: str, words: list[str]) -> tuple[Args, list[str]]:
    """A command's arguments, and the modules to import for it. Raises `SystemExit` after `--help` or a mistake."""
    both = tuple[Annotated[kind, _UNNAMED], Annotated[_Plugins, _UNNAMED]]  # type: ignore[valid-type]
    config = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    args, plugins = tyro.cli(
        both, prog=program, description=inspect.getdoc(kind), args=words, config=config, registry=_REGISTRY
    )
    return args, plugins.modules
