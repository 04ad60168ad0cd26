"""What a shell command that is written into a prompt file adds to the prompt."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agent_enforce.api import Route, View, limit
from agent_enforce_plugins._common.shell.syntax import parse

COMMAND_OUTPUT = limit(
    "a skill or a command runs a program, whose output reaches the model and is not searched",
    route=Route.SHELL,
    code="inline-commands",
)
_PRINTERS = ("cat", "head", "tail")
_HOME = r"^(~|\$HOME|\$\{HOME\})(?=/)"


def printed_names(lines: Iterable[str]) -> Iterator[str]:
    """Yield the arguments of what prints a file, unless a filter follows that may drop its text."""
    for line in lines:
        is_filtered = False
        with suppress(RecursionError):  # it is then a command like any other, which is a route
            for command in reversed(parse(line)):
                program, *arguments = command.words or [""]
                is_filtered = is_filtered or program not in _PRINTERS
                if not is_filtered:
                    yield from (re.sub("[\"']", "", e) for e in (*arguments, *command.inputs))
                is_filtered = is_filtered and command.joint == "|"


def printed_files(view: View, lines: Iterable[str]) -> Iterator[Path]:
    """Yield the files that the lines print when they run in the starting folder."""
    names = dict.fromkeys(printed_names(lines))
    return existing_files(view, (re.sub(_HOME, lambda _: str(view.home), e) for e in names))


def existing_files(view: View, names: Iterable[str]) -> Iterator[Path]:
    """Yield the files that these names stand for in the starting folder."""
    for name in names:
        path = Path(os.path.normpath(view.cwd / name))
        if "\0" not in name and view.exists(path) and not view.is_folder(path):
            yield path
