"""At the root of a clone, `import envs` finds the folder itself. Make that the same module as `cardgym.envs`.

A second copy would have its own classes, and would cache kernels under a name that the first cannot load.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Alias(MetaPathFinder, Loader):
    def __init__(self, package: str) -> None:
        self.prefix = f"{package}."

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith(self.prefix) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"cardgym.{module.__name__}")


def alias(package: str) -> None:
    """Make `package` and its submodules other names for those of `cardgym.<package>`."""
    sys.modules[package] = importlib.import_module(f"cardgym.{package}")
    sys.meta_path.insert(0, _Alias(package))
