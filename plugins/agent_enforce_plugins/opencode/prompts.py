"""Agents, commands and skills, whose text reaches the model when they are used."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from agent_enforce.api import (
    Finding,
    InstructionFile,
    Key,
    Layer,
    Lines,
    Role,
    View,
    without_front_matter,
)
from agent_enforce_plugins._common.instruction_files import files_under, role_in
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins._common.shell.printing import COMMAND_OUTPUT, printed_files
from agent_enforce_plugins.opencode import TEXT_SECTIONS
from agent_enforce_plugins.opencode.environment import own_folder, project_switch
from agent_enforce_plugins.opencode.placeholders import files_in, filled, path_from, role_of_named
from agent_enforce_plugins.opencode.settings import OpenCodeSettings

_COMMANDS = ("command", "commands")
_TEXT_FIELDS = ("prompt", "system", "template", "description")
_MENTION = r"(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)"
_SHELL_BLOCK = r"!`([^`]+)`"


def files(settings: OpenCodeSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    for line in settings.lines.values():
        yield from (_prompt(e.document.path, e.document.role) for e in line.agents if e.document)
    for path in command_files(settings):
        yield from _command_file(view, path)
    yield from _in_settings(settings)
    for skill in _skills(settings):  # V1 offers each skill as a command too
        yield skill
        layer = view.layer("skill", skill.path, skill.role, Lines())
        yield from _printed(view, layer, (), (layer.document and layer.document.text) or "")


def command_files(settings: OpenCodeSettings) -> Iterator[Path]:
    for folder, name in product(settings.config_folders, _COMMANDS):
        yield from files_under(settings.view, folder / name, ".md")


def a_command_runs_the_shell(settings: OpenCodeSettings) -> bool:
    """Return whether a command's text has a shell block, which no permission binds."""
    view = settings.view
    texts = [view.read(e, role_in(view, e), Lines()).text or "" for e in command_files(settings)]
    for written in (each for section in _COMMANDS for each in settings.written(section)):
        for command in table(written.value).values():
            template = str(table(command).get("template"))
            texts.append(template)
            for path in files_in(view, written.layer, template):
                role = role_of_named(view, written.layer, path)
                texts.append(view.read(path, role, Lines()).text or "")
    return any("!`" in each for each in texts)


def _prompt(path: Path, role: Role) -> InstructionFile:
    return InstructionFile(path, role, kind="prompt", at_start=False)


def _named(view: View, layer: Layer, key: Key, path: Path) -> InstructionFile:
    """Return a file that the text at `key` takes in."""
    cause = layer.at(*key).unquoted()
    return _prompt(path, role_of_named(view, layer, path))._replace(causes=(cause,))


def _command_file(view: View, path: Path) -> Iterator[InstructionFile | Finding]:
    command = view.layer("command", path, role_in(view, path), Lines())
    yield _prompt(path, role_in(view, path))
    text = (command.document and command.document.text) or ""
    yield from _mentioned(view, command, (), without_front_matter(text))


def _mentioned(
    view: View, layer: Layer, key: Key, template: str
) -> Iterator[InstructionFile | Finding]:
    """Yield each `@path` of a command, which V1 attaches whatever the read rules say."""
    yield from _printed(view, layer, key, template)
    for name in dict.fromkeys(re.findall(_MENTION, template)):
        path = path_from(view, view.root if view.in_git else Path(view.cwd.anchor), name)
        if name and not view.is_folder(path):
            yield _named(view, layer, key, path)._replace(by="V1")


def _printed(
    view: View, layer: Layer, key: Key, template: str
) -> Iterator[InstructionFile | Finding]:
    """Yield each file that a shell block prints, which no permission binds."""
    if lines := re.findall(_SHELL_BLOCK, template):
        yield from (_named(view, layer, key, path) for path in printed_files(view, lines))
        yield COMMAND_OUTPUT


def _in_settings(settings: OpenCodeSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    for section, field in product(TEXT_SECTIONS, _TEXT_FIELDS):
        for layer_value in settings.written(section):
            for name, entry in table(layer_value.value).items():
                key, text = (section, name, field), table(entry).get(field)
                if not isinstance(text, str):
                    continue
                for path in files_in(view, layer_value.layer, text):
                    yield _named(view, layer_value.layer, key, path)
                if field == "template":
                    yield from _mentioned(
                        view, layer_value.layer, key, filled(view, layer_value.layer, text)
                    )


def _skills(settings: OpenCodeSettings) -> Iterator[InstructionFile]:
    view = settings.view
    folders = [each / name for each in settings.config_folders for name in ("skill", "skills")]
    bases = [view.home]
    if not all(project_switch(line.env, name) for name, line in settings.lines.items()):
        bases += view.cwd.parents
    bases += view.folders_down
    folders += [base / name / "skills" for base in bases for name in (".claude", ".agents")]
    folders.append(own_folder(view, view.env, "cache") / "skills")
    for folder in dict.fromkeys(folders):
        yield from (_prompt(path, role_in(view, path)) for path in _skills_in(view, folder))
    for entry in settings.written("skills"):
        for name in items(entry.value) or items(table(entry.value).get("paths")):
            if isinstance(name, str) and "://" not in name:
                folder = path_from(view, view.cwd, filled(view, entry.layer, name))
                for path in _skills_in(view, folder):
                    yield _prompt(path, role_of_named(view, entry.layer, path))


def _skills_in(view: View, folder: Path) -> list[Path]:
    """Return each SKILL.md below the folder, and the Markdown files that V2 takes from its top."""
    if not view.is_folder(folder):
        return []
    at_top = [folder / name for name in view.names(folder) if name.endswith(".md")]
    return [*at_top, *files_under(view, folder, "SKILL.md")]
