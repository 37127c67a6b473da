"""References to functions whose modules are imported only when they are first called.

A table of every RPC or command would otherwise load the whole program at each start. Such a table
imports its modules under `TYPE_CHECKING`, for mypy, import-linter and editors, and at run time puts
a `Reference` in the place of their package.
"""

from importlib import import_module
from typing import TypeVar, cast

T = TypeVar("T")


class Reference:
    """A placeholder for a module or function, which records attribute access as a dotted name."""

    def __init__(self, dotted_name: str) -> None:
        self.dotted_name = dotted_name

    def __getattr__(self, name: str) -> "Reference":
        return Reference(f"{self.dotted_name}.{name}")


def name_of(function: object) -> str:
    """The full name of a function that a table refers to."""
    return cast(Reference, function).dotted_name


def load(function: T) -> T:
    """Import and return a function that a table refers to."""
    module, _, name = name_of(function).rpartition(".")
    return cast(T, getattr(import_module(module), name))
