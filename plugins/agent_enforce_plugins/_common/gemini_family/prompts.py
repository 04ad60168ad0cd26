"""Finding the texts that reach the model besides the context files of the repository."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path

from agent_enforce.api import Finding, Imports, InstructionFile, Layer, Markdown, Role, View
from agent_enforce_plugins._common.gemini_family.extensions import Extension
from agent_enforce_plugins._common.gemini_family.layers import FamilySettings, strings_in
from agent_enforce_plugins._common.gemini_family.options import INCLUDED_FOLDERS
from agent_enforce_plugins._common.instruction_files import files_under, names_in, role_of
from agent_enforce_plugins._common.integrations.reading import subfolders
from agent_enforce_plugins._common.shell.printing import COMMAND_OUTPUT, printed_files

_INJECTION = r"@\{([^{}\0\n]{1,1024})\}"
# Its braces are balanced, as around `${HOME}` and `{{args}}`.
_SHELL_BLOCK = r"!\{((?:[^{}]|\{\{?[^{}]*\}\}?)+)\}"


def prompt(
    view: View,
    path: Path,
    *,
    skipped: str | None = None,
    imports: Imports | None = None,
    named_by: Layer | None = None,
) -> InstructionFile:
    """Return a file of the kind `prompt`. One that only this repository names is not global."""
    role = role_of(view, path)
    if role is Role.USER and named_by and named_by.document:
        role = Role.PRIVATE if view.in_root(named_by.document.path) else role
    return InstructionFile(path, role, "prompt", at_start=False, skipped=skipped, imports=imports)


def injected(
    view: View,
    commands: Iterable[InstructionFile],
    workspace: list[Path],
    refuses: Callable[[Path], bool],
    refuses_to_print: Callable[[Path], bool] = lambda path: False,
) -> Iterator[InstructionFile | Finding]:
    """Yield the files that commands take in with `@{PATH}`, or print as with `!{cat PATH}`."""
    for command in commands:
        text = view.read(command.path, role_of(view, command.path), Markdown()).text or ""
        names, lines = dict.fromkeys(re.findall(_INJECTION, text)), re.findall(_SHELL_BLOCK, text)
        named = (path for name in names for path in _named_files(view, workspace, name.strip()))
        printed = filterfalse(refuses_to_print, printed_files(view, lines))
        for path in (*filterfalse(refuses, named), *printed):
            file = prompt(view, path, skipped=command.skipped)
            if file.role is Role.USER and view.in_root(command.path):
                file = file._replace(role=Role.PRIVATE)  # only this repository names it
            yield file._replace(causes=(view.place(command.path),))
        if lines and not command.skipped:
            yield COMMAND_OUTPUT


def _named_files(view: View, workspace: list[Path], written: str) -> list[Path]:
    """Return the file, or the folder's files, from the first workspace folder that has the path."""
    for folder in workspace:
        path = Path(os.path.normpath(folder / written))
        if view.is_folder(path):
            return [each for each in files_under(view, path, "") if ".git" not in each.parts]
        if view.exists(path):
            return [path]
    return []


def skills_in(view: View, folder: Path) -> list[Path]:
    candidates = (each / "SKILL.md" for each in (folder, *subfolders(view, folder)))
    return list(filter(view.exists, candidates))


def files_in(view: View, folder: Path, suffix: str = ".md") -> list[Path]:
    """Return the files directly in the folder, as subagents and output styles are found."""
    names = view.names(folder) if view.is_folder(folder) else []
    return [folder / name for name in names if name.lower().endswith(suffix)]


def project_top(view: View, folder: Path, markers: Iterable[str] = (".git",)) -> Path:
    """Return the nearest folder at or above this one that holds a marker, or else this one."""
    upwards = (folder, *folder.parents)
    return next((up for up in upwards if any(view.exists(up / name) for name in markers)), folder)


def included(settings: FamilySettings) -> Iterator[tuple[Path, Layer | None]]:
    """Yield each included folder, with the layer that names it."""
    in_effect = settings.strings(INCLUDED_FOLDERS)
    for entry in settings.per_layer(*INCLUDED_FOLDERS.key):
        for written in strings_in(entry.value if isinstance(entry.value, list) else [entry.value]):
            if settings.expand(written) in in_effect and (folder := settings.path(written)):
                yield folder, entry.layer


def context_files(extension: Extension, usual_name: str) -> list[Path]:
    """Return the context files that an extension's manifest names."""
    names = names_in(extension.plugin.layer.get("contextFileName")) or [usual_name]
    return [extension.folder / name for name in names]


def system_prompt(settings: FamilySettings, variable: str, usual: Path) -> InstructionFile:
    """Return the file that replaces the system prompt. The variable is a switch or a path."""
    setting = settings.variable(variable)
    written = (setting.value or "").strip()
    if written.lower() in ("", "0", "false"):
        return prompt(settings.view, usual, skipped=f"{variable} is not set")
    path = None if written.lower() in ("1", "true") else settings.path(written)
    file = prompt(settings.view, path or usual, named_by=setting.layer)
    return file._replace(causes=tuple(setting.at()))
