"""The files that each line loads by itself. Neither follows imports."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Edit,
    Finding,
    InstructionFile,
    Role,
    View,
    expand_braces,
    limit,
    path_glob,
)
from agent_enforce_plugins._common.instruction_files import down_to, project_folders, role_in
from agent_enforce_plugins.opencode.layers import OpenCodeSettings, config_home, is_on, with_schema

_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_NO_CLAUDE = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_PROJECT_OFF = {
    "V1": ("OPENCODE_DISABLE_PROJECT_CONFIG",),
    "V2": ("OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_CONFIG_PROJECT_DISABLE"),
}


def files(settings: OpenCodeSettings) -> Iterator[InstructionFile | Finding]:
    for line in settings.lines:
        for each in (*_found_by_name(settings, line), *_listed(settings.on(line))):
            yield each._replace(by=line) if isinstance(each, InstructionFile) else each


def _switch(view: View, names: tuple[str, ...]) -> str | None:
    return next((f"{name} is set" for name in names if is_on(view.env.get(name))), None)


def _found_by_name(settings: OpenCodeSettings, line: str) -> Iterator[InstructionFile]:
    """V1 takes every copy of the first name that it finds on the way up. V2 knows only one."""
    view, v1 = settings.view, line == "V1"
    moved = view.env.get("OPENCODE_CONFIG_DIR")
    own = (view.cwd / moved if moved else config_home(view)) / "AGENTS.md"
    no_claude, off = _switch(view, _NO_CLAUDE), _switch(view, _PROJECT_OFF[line])
    yield InstructionFile(own, Role.USER, offer=1)
    if v1 and not view.exists(own):
        claudes = view.home / ".claude/CLAUDE.md"
        yield InstructionFile(claudes, Role.USER, skipped=no_claude, hidden_by=(own,))
    top = view.home if not v1 and view.root.is_relative_to(view.home) else view.root
    for folder, at_start in project_folders(view, top, *_NAMES):
        on_the_way = down_to(view.cwd if at_start else folder, top)
        for index, name in enumerate(_NAMES):
            path, role = folder / name, role_in(view, folder)
            offered = folder == view.root and (index == 0 or (v1 and view.exists(path)))
            yield InstructionFile(
                path,
                role,
                at_start=at_start,
                skipped=off or (no_claude if name == "CLAUDE.md" else None),
                retired=None if v1 or index == 0 else "it reads only AGENTS.md and instructions",
                hidden_by=tuple(f / n for n in _NAMES[:index] for f in on_the_way if v1),
                reveal=_listing(settings, path) if index and role is Role.SHARED else (),
                offer=offered * (index + 1),
            )


def _listing(settings: OpenCodeSettings, path: Path) -> tuple[Edit, ...]:
    view = settings.view
    layers = [e for e in settings.on("V1").layers if e.role is Role.SHARED and e.document]
    at_root = [e for e in layers if e.document and view.root in e.document.path.parents[:2]]
    target = settings.target(among=[e for e in settings.layers if any(e is r for r in at_root)])
    if target is None or not view.exists(path):
        return ()
    name = path.relative_to(view.root).as_posix()
    return tuple(with_schema(target.append(("instructions",), name)))


def _listed(settings: OpenCodeSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    for say in settings.says("instructions"):
        from_project = say.layer is not None and say.layer.role is Role.SHARED
        for entry in say.value if isinstance(say.value, list) else ():
            if not isinstance(entry, str) or re.match(r"https?://|.*\{(env|file):", entry):
                yield limit("instructions from a URL or a placeholder are not read")
                continue
            pattern = f"{view.home.as_posix()}{entry[1:]}" if entry[:2] == "~/" else entry
            outside = Role.PRIVATE if from_project else Role.USER
            for folder in down_to(view.cwd, view.root):
                for path in _matches(view, folder, pattern):
                    inside = Role.LOCAL if view.is_ignored(path) else Role.SHARED
                    yield InstructionFile(path, inside if view.in_root(path) else outside)


def _matches(view: View, folder: Path, pattern: str) -> Iterator[Path]:
    for each in expand_braces(pattern.replace("\0", "")):
        path = Path(os.path.normpath(folder / each))
        if not re.search(r"[*?[]", each):
            yield from [path] if view.exists(path) else []
            continue
        found = [path.with_name(name) for name in view.names(path.parent)]
        if view.in_root(path):
            found += view.repository_files(f"*{path.suffix}" if path.suffix[1:].isalnum() else "*")
        glob = path_glob(os.path.relpath(path, folder).replace(os.sep, "/"))
        relative = {os.path.relpath(each, folder).replace(os.sep, "/"): each for each in found}
        yield from (file for name, file in relative.items() if glob.matches(name))
