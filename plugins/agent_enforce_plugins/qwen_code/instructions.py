"""All that reaches Qwen Code's prompt from files."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Budget, Finding, InstructionFile, Role, View
from agent_enforce_plugins._common.gemini_family.prompts import included, project_top, prompt
from agent_enforce_plugins._common.instruction_files import (
    down_to,
    files_under,
    folders_of,
    front_matter,
    names_in,
    project_folders,
    role_in,
)
from agent_enforce_plugins.qwen_code import prompts
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.options import FILE_NAMES, LOAD_FROM_INCLUDED
from agent_enforce_plugins.qwen_code.stores import stores

_INDEX = Budget("it loads 200 lines of the index, or 25 KB", bytes=25_000, lines=200)
_MEMORY = {"project memory": Role.PRIVATE, "user memory": Role.USER, "team memory": Role.SHARED}


def files(settings: QwenSettings) -> Iterator[InstructionFile | Finding]:
    view, config_dir = settings.view, settings.config_dir
    chosen = list(map(settings.expand, names_in(settings.option(FILE_NAMES).value)))
    mode = settings.reduced_mode
    off = f"{mode.key[-1]} is set" if mode else None
    in_project = off or (None if settings.trusted else "the folder is not trusted")
    imports = prompts.imports_from(view, view.root)._replace(within=view.root)
    names = list(dict.fromkeys([*chosen, *FILE_NAMES.default]))
    top = _end_of_walk(view, view.cwd, view.root if view.in_git else None)
    folders = list(project_folders(view, top, *names))
    for name in names:
        retired = "context.fileName leaves it out" if chosen and name not in chosen else None
        fix_priority = 0 if retired else {"AGENTS.md": 1, "QWEN.md": 2}.get(name, 3)
        own = InstructionFile(config_dir / name, Role.USER, skipped=off, retired=retired)
        global_imports = prompts.imports_from(view, config_dir)
        yield own._replace(imports=global_imports, fix_priority=fix_priority and 4 - fix_priority)
        for folder, at_start in folders:
            yield own._replace(
                path=folder / name,
                role=role_in(view, folder),
                at_start=at_start,
                skipped=in_project,
                imports=imports,
                fix_priority=fix_priority if folder == view.root else 0,
            )
    local = view.root / ".qwen/QWEN.local.md"
    if view.in_git:
        yield InstructionFile(
            local, Role.LOCAL, skipped=in_project, imports=imports, fix_priority=1
        )
    rules = ((config_dir, Role.USER, off), (view.root / ".qwen", Role.SHARED, in_project))
    for folder, role, skipped in rules:
        for path in files_under(view, folder / "rules", ".md"):
            name = path.relative_to(folder / "rules")
            is_link = view.resolve(path) != view.resolve(folder / "rules") / name
            always = front_matter(view, path, "paths") is None
            why = skipped or ("it follows no link among its rules" if is_link else None)
            yield InstructionFile(
                path, role, at_start=always, skipped=why, comments=False, front_matter=False
            )
    yield from _memory(settings)
    if settings.is_on(LOAD_FROM_INCLUDED):
        yield from _in_included_folders(settings, chosen or names, in_project)
    yield from prompts.files(settings)


def _end_of_walk(view: View, folder: Path, repository: Path | None) -> Path | None:
    """Return the last folder that it looks in, which is one above the repository."""
    above = (repository or view.home).parent
    return above if folder.is_relative_to(above) else None


def _in_included_folders(
    settings: QwenSettings, names: list[str], skipped: str | None
) -> Iterator[InstructionFile]:
    view = settings.view
    for start, layer in included(settings):
        top = project_top(view, start)
        repository = top if view.exists(top / ".git") else None
        for folder in down_to(start, _end_of_walk(view, start, repository)):
            imports = prompts.imports_from(view, folder)
            for name in names:
                yield prompt(view, folder / name, skipped=skipped, imports=imports, named_by=layer)


def _memory(settings: QwenSettings) -> Iterator[InstructionFile]:
    """Yield the memory files.

    The index loads at the start, and a note whenever it seems to bear on a prompt.
    """
    view = settings.view
    for folder, store in folders_of(stores(settings), *_MEMORY):
        role, off = _MEMORY[store.name], None if store.on else f"{store.name} is off"
        role = Role.LOCAL if role is Role.PRIVATE and view.in_root(folder) else role
        yield InstructionFile(folder / "MEMORY.md", role, "memory", skipped=off, budget=_INDEX)
        for path in files_under(view, folder, ".md"):
            yield InstructionFile(path, role, "memory", at_start=False, skipped=off)
