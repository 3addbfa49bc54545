"""Submodules that import a large library, and so are imported only when they are used."""

import importlib
import sys
import types


class _Placeholder(types.ModuleType):
    def __getattr__(self, name: str) -> object:
        # Tools that look through every module ask for such names.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module(self.__name__), name)


def offer(package: str, name: str) -> None:
    """A `__getattr__` of the package itself would make every use of its other names slower."""
    setattr(sys.modules[package], name, _Placeholder(f"{package}.{name}"))
