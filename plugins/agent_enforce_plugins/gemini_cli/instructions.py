"""All that reaches Gemini CLI's prompt from files."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Finding, Imports, InstructionFile, Layer, Role, Route, View, limit
from agent_enforce_plugins._common.gemini_family import prompts
from agent_enforce_plugins._common.gemini_family.extensions import installed
from agent_enforce_plugins._common.gemini_family.prompts import prompt
from agent_enforce_plugins._common.import_syntaxes import GEMINI_CLI
from agent_enforce_plugins._common.instruction_files import (
    down_to,
    files_under,
    names_in,
    project_folders,
    role_in,
)
from agent_enforce_plugins.gemini_cli import notes, subagents
from agent_enforce_plugins.gemini_cli.ignore_files import IgnoreFiles, is_built_in
from agent_enforce_plugins.gemini_cli.layers import EDITOR_FOLDERS, GeminiSettings, not_trusted_yet
from agent_enforce_plugins.gemini_cli.options import BOUNDARY_MARKERS, IMPORT_FORMAT

_HOPS, _HOPS_WHEN_FLAT = 5, 100  # the flat format has no limit
_MOST_ENTRIES = 5000
_UNTRUSTED = "the folder is not trusted"


def files(settings: GeminiSettings) -> Iterator[InstructionFile | Finding]:
    view, names = settings.view, notes.context_names(settings)
    for name in names:
        path = settings.config_dir / name
        yield InstructionFile(
            path, Role.USER, imports=_imports(settings, path), fix_priority=_fix_priority(name)
        )
    yield from _in_the_repository(settings, names)
    for path in notes.private_tier(settings):
        yield InstructionFile(path, Role.PRIVATE, "memory", imports=_imports(settings, path))
    yield from _in_included_folders(settings, names)
    yield prompts.system_prompt(settings, "GEMINI_SYSTEM_MD", view.cwd / ".gemini/system.md")
    yield from _skills_and_commands(settings)
    yield from (prompt(view, path) for path in subagents.own_files(settings))
    yield from _of_extensions(settings)
    if not view.installed:
        message = "the repository's files load only once each person trusts the folder"
        yield limit(message, route=Route.TRUST, code="folder-trust")
    if not settings.trusted:
        yield not_trusted_yet()


def _in_the_repository(settings: GeminiSettings, names: list[str]) -> Iterator[InstructionFile]:
    view = settings.view
    top = _top(settings, view.cwd) if settings.option(BOUNDARY_MARKERS).layer else view.root
    imports = _imports(settings, view.cwd)._replace(within=top)
    for folder, at_start in project_folders(view, top, *names):
        for name in names:
            yield InstructionFile(
                folder / name,
                role_in(view, folder),
                at_start=at_start,
                skipped=None if settings.trusted else _UNTRUSTED,
                imports=imports,
                fix_priority=_fix_priority(name) if folder == view.root and at_start else 0,
                on_listing=True,
            )


def _further_folders(settings: GeminiSettings) -> list[tuple[Path, Layer | None]]:
    """Return the included folders and the editor's, each with the layer that names it."""
    layer = settings.variable(EDITOR_FOLDERS).layer
    in_editor = (Path(os.path.normpath(settings.view.cwd / e)) for e in settings.editor_folders)
    return [*prompts.included(settings), *((folder, layer) for folder in in_editor)]


def _in_included_folders(
    settings: GeminiSettings, names: list[str]
) -> Iterator[InstructionFile | Finding]:
    """Yield the context files above each, and those below, which load once it works there."""
    view, skipped = settings.view, None if settings.trusted else _UNTRUSTED
    for included, layer in _further_folders(settings):
        below, complete = ([], True) if view.in_root(included) else _folders_below(view, included)
        for folder in (*down_to(included, _top(settings, included)), *below):
            for path in filter(view.exists, (folder / name for name in names)):
                imports = _imports(settings, path)
                yield prompt(view, path, skipped=skipped, imports=imports, named_by=layer)
        if not complete:
            message = "an included folder is so large that only its upper folders were searched"
            yield limit(message, route=Route.UNSEEN, code="large-included-folder")


def _folders_below(view: View, top: Path) -> tuple[list[Path], bool]:
    """Return the subfolders, the nearest first, and whether those are all of them."""
    folders, entries = [top], 0
    for folder in folders:
        names = [name for name in view.names(folder) if name not in (".git", "node_modules")]
        entries += len(names)
        if entries > _MOST_ENTRIES:
            return folders[1:], False
        inside = (folder / name for name in names)
        folders += [path for path in inside if view.is_folder(path) and not view.in_root(path)]
    return folders[1:], True


def _skills_and_commands(settings: GeminiSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    owners = {view.cwd: None if settings.trusted else _UNTRUSTED, settings.config_dir.parent: None}
    for owner, skipped in owners.items():
        yield from _commands(settings, owner / ".gemini", skipped)
        for folder in (".gemini/skills", ".agents/skills"):
            paths = prompts.skills_in(view, owner / folder)
            yield from (prompt(view, path, skipped=skipped) for path in paths)


def _commands(
    settings: GeminiSettings, folder: Path, skipped: str | None
) -> list[InstructionFile | Finding]:
    """Return the commands under the folder, and the files that they take in."""
    view = settings.view
    workspace = [view.cwd, *(each for each, _ in _further_folders(settings))]

    def refuses(path: Path) -> bool:
        inside = [path.relative_to(each) for each in workspace if path.is_relative_to(each)]
        if not inside or is_built_in(inside[0].as_posix()):
            return True
        return settings.once(IgnoreFiles).ignored.covers(view, path)

    paths = files_under(view, folder / "commands", ".toml")
    commands = [prompt(view, path, skipped=skipped) for path in paths]
    return [*commands, *prompts.injected(view, commands, workspace, refuses)]


def _of_extensions(settings: GeminiSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    for extension in installed(settings, "gemini"):
        folder, skipped = extension.folder, extension.plugin.off
        for path in prompts.context_files(extension, "GEMINI.md"):
            yield prompt(view, path, skipped=skipped, imports=_imports(settings, path))
        paths = [
            *prompts.skills_in(view, folder / "skills"),
            *prompts.files_in(view, folder / "agents"),
        ]
        yield from (prompt(view, path, skipped=skipped) for path in paths)
        yield from _commands(settings, folder, skipped)


def _imports(settings: GeminiSettings, file: Path) -> Imports:
    is_flat = settings.option(IMPORT_FORMAT).value == "flat"
    hops = _HOPS_WHEN_FLAT if is_flat else _HOPS
    return Imports(hops, _top(settings, file.parent), syntax=GEMINI_CLI, resolves_links=True)


def _top(settings: GeminiSettings, folder: Path) -> Path:
    markers = settings.option(BOUNDARY_MARKERS).value
    names = BOUNDARY_MARKERS.default if markers is None else names_in(markers)
    return prompts.project_top(settings.view, folder, names)


def _fix_priority(name: str) -> int:
    return {"AGENTS.md": 1, "GEMINI.md": 2}.get(name, 3)
