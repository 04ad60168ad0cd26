"""The files that reach Copilot CLI's prompt. None hides another, and trust plays no part."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Imports, InstructionFile, Markdown, Role, View
from agent_enforce_plugins._common.import_syntaxes import COPILOT_CLI
from agent_enforce_plugins._common.instruction_files import (
    files_under,
    front_matter,
    project_folders,
    role_in,
    role_of,
)
from agent_enforce_plugins.copilot_cli import folders, options, plugins
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings, listed_in, own_path

_NAMES = ("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md")
_RULES, _CLAUDE_RULES = ".github/instructions/", ".claude/rules/"
_EVERY_FILE = ("*", "**", "**/*")
_HOPS = 8
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as a byte that is not UTF-8 stands in a text


def files(settings: CopilotSettings) -> Iterator[InstructionFile]:
    view, config_dir = settings.view, settings.config_dir
    own = own_path(view, "copilot-instructions.md")
    yield InstructionFile(own, Role.USER, imports=_imports(view, config_dir), fix_priority=1)
    yield from _rules(view, config_dir / "instructions", Role.USER)
    for folder, at_start in _folders(view):
        yield from _named_files(view, folder, at_start)
    for folder, _ in project_folders(view, view.root, _RULES, _CLAUDE_RULES):
        # Those of any other folder wait until a file in it is read.
        at_start = folder in (view.root, view.cwd)
        yield from _rules(view, folder / _RULES, Role.SHARED, at_start=at_start)
        yield from _rules(view, folder / _CLAUDE_RULES, Role.SHARED, ".md", at_start=at_start)
    more = folders.named_by(settings, options.INSTRUCTION_FOLDERS)
    more += [view.cwd / name for name in listed_in(view, "COPILOT_CUSTOM_INSTRUCTIONS_DIRS")]
    for folder in more:
        yield from _rules(view, folder, role_in(view, folder), reads_hidden=True)
    yield from _prompts(settings)


def _folders(view: View) -> Iterator[tuple[Path, bool]]:
    """Yield the folders that may hold one of the names, and whether they load at the start."""
    exact = dict(project_folders(view, view.root, *_NAMES))
    yield from exact.items()
    patterns = ("*/[Aa][Gg][Ee][Nn][Tt][Ss].md", "*/[Cc][Ll][Aa][Uu][Dd][Ee].md")
    found = view.repository_files(*patterns, "*/[Gg][Ee][Mm][Ii][Nn][Ii].md")
    others = {path.parent for path in found}.difference(exact)
    yield from ((folder, False) for folder in sorted(others))


def _named_files(view: View, folder: Path, at_start: bool) -> Iterator[InstructionFile]:
    for rank, name in enumerate(_NAMES, 1):
        path = _in_any_case(view, folder / name)
        offered = folder == view.root and (rank <= 2 or view.exists(path))
        yield InstructionFile(
            path,
            Role.SHARED,
            at_start=at_start,
            imports=None if name == "GEMINI.md" else _imports(view, view.root),
            fix_priority=rank if offered else 0,
        )


def _in_any_case(view: View, path: Path) -> Path:
    if view.exists(path) or not view.is_folder(path.parent):
        return path
    names = (name for name in view.names(path.parent) if name.lower() == path.name.lower())
    return path.with_name(next(names, path.name))


def _imports(view: View, within: Path) -> Imports:
    return Imports(
        _HOPS,
        within,
        refuses=lambda path: _is_not_utf8(view, path),
        syntax=COPILOT_CLI,
        resolves_links=True,
        further_from_target=True,
    )


def _is_not_utf8(view: View, path: Path) -> bool:
    if not view.exists(path) or view.is_folder(path):
        return False
    text = view.read(path, role_of(view, path), Markdown()).text or ""
    return bool(_STRAY_BYTE.search(text))


def _rules(
    view: View,
    folder: Path,
    role: Role,
    ending: str = ".instructions.md",
    *,
    at_start: bool = True,
    reads_hidden: bool = False,
) -> Iterator[InstructionFile]:
    for path in files_under(view, folder, ".md", ".MD"):
        if not path.name.lower().endswith(ending):
            continue
        top, real, skipped = view.resolve(folder), view.resolve(path.parent) / path.name, None
        if not real.is_relative_to(top):
            skipped = "it follows no link to a subfolder of rules"
        elif not reads_hidden and any(part.startswith(".") for part in real.relative_to(top).parts):
            skipped = "it passes over rules whose name or folder starts with a dot"
        always = at_start and _applies_to_all(view, path)
        yield InstructionFile(path, role, at_start=always, skipped=skipped, front_matter=False)


def _applies_to_all(view: View, path: Path) -> bool:
    if front_matter(view, path, "excludeAgent") is not None:
        return False
    globs = front_matter(view, path, "applyTo")
    if globs is None:
        globs = front_matter(view, path, "paths")
    if isinstance(globs, list):
        return any(each in _EVERY_FILE for each in globs)
    return globs is None or globs in _EVERY_FILE


def _prompts(settings: CopilotSettings) -> Iterator[InstructionFile]:
    view = settings.view
    own = (*folders.skills(settings), *folders.subagents(settings), *folders.commands(view))
    for path in (*own, *plugins.texts(settings)):
        yield InstructionFile(path, role_of(view, path), kind="prompt", at_start=False)
