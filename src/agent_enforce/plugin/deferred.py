"""Naming a function without importing it, since every plugin is loaded on every run."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

_imported = cache(import_module)


def deferred(module: str, name: str) -> Callable[..., Any]:
    """The function `name` of `module`, which is imported at the first call."""
    return lambda *arguments: getattr(_imported(module), name)(*arguments)
