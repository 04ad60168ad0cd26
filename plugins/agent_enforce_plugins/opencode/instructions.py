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
    Route,
    View,
    expand_braces,
    limit,
    path_glob,
)
from agent_enforce_plugins._common.instruction_files import (
    down_to,
    files_under,
    project_folders,
    role_in,
)
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.opencode import prompts
from agent_enforce_plugins.opencode.environment import global_folder, project_switch
from agent_enforce_plugins.opencode.gates import Permissions
from agent_enforce_plugins.opencode.placeholders import PLACEHOLDER, filled, role_of_named
from agent_enforce_plugins.opencode.settings import OpenCodeSettings, with_schema

_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_NO_CLAUDE = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_GLOB = r"[*?[]"


def files(settings: OpenCodeSettings) -> Iterator[InstructionFile | Finding]:
    for line in settings.lines:
        for each in (*_found_by_name(settings, line), *_listed(settings.on(line), line)):
            yield each._replace(by=line)
    yield from prompts.files(settings)
    yield from _out_of_sight(settings)


def _no_claude(view: View) -> str | None:
    """Return why V1 leaves Claude Code's files out. These variables take more words than others."""
    for name in _NO_CLAUDE:
        if view.env.get(name, "").lower() in ("1", "true", "y", "yes", "on"):
            return f"{name} is set"
    return None


def _found_by_name(settings: OpenCodeSettings, line: str) -> Iterator[InstructionFile]:
    """Yield the instruction files that the line finds by their names.

    V1 takes every copy of the first name that it finds on the way up. V2 knows only one name.
    """
    view, v1 = settings.view, line == "V1"
    env = settings.lines[line].env
    own = global_folder(view, env) / "AGENTS.md"
    no_claude, off = _no_claude(view), project_switch(env, line)
    yield InstructionFile(own, Role.USER, fix_priority=1)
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
                fix_priority=index + 1 if offered else 0,
                on_listing=not (v1 or at_start) and _v2_may_list(settings, folder),
            )


def _v2_may_list(settings: OpenCodeSettings, folder: Path) -> bool:
    """A rule such as `secrets/*` does not match the folder itself."""
    view = settings.view
    path = f"{view.anchors.root}/{folder.relative_to(view.root).as_posix()}"
    gates = Permissions.of(settings).of_each_agent
    return any(gate.line == "V2" and not gate.blocks(path) for gate in gates)


def _listing(settings: OpenCodeSettings, path: Path) -> tuple[Edit, ...]:
    view = settings.view
    layers = [e for e in settings.on("V1").layers if e.role is Role.SHARED and e.document]
    at_root = [e for e in layers if e.document and view.root in e.document.path.parents[:2]]
    target = settings.target(among=[e for e in settings.layers if any(e is r for r in at_root)])
    if target is None or not view.exists(path):
        return ()
    name = path.relative_to(view.root).as_posix()
    return tuple(with_schema(target.append(("instructions",), name)))


def _listed(settings: OpenCodeSettings, line: str) -> Iterator[InstructionFile]:
    view = settings.view
    for layer_value in settings.per_layer("instructions"):
        for index, entry in enumerate(items(layer_value.value)):
            if layer_value.layer is None or not isinstance(entry, str):
                continue
            pattern, causes = (
                filled(view, layer_value.layer, entry),
                (layer_value.layer.at(*layer_value.key, index),),
            )
            if pattern.startswith("~/"):
                pattern = view.home.as_posix() + pattern[1:]
            whole = Path(pattern)
            if line == "V1" and whole.is_absolute() and re.search(r"[*?[{]", str(whole.parent)):
                continue  # there it takes only the file's name as a glob
            for folder in down_to(view.cwd, view.root) if "://" not in pattern else ():
                for path, is_sure in _matches(view, folder, pattern):
                    role = role_of_named(view, layer_value.layer, path)
                    yield InstructionFile(path, role, at_start=is_sure, causes=causes)


def _matches(view: View, folder: Path, pattern: str) -> Iterator[tuple[Path, bool]]:
    """Yield each file, with whether it surely loads. A glob follows only some links to folders."""
    for each in expand_braces(pattern.replace("\0", "")):
        path = Path(os.path.normpath(folder / each))
        if not re.search(_GLOB, each):
            yield path, True
            continue
        if view.scope == "repo":
            yield path, True  # it stands for each person's own files, which may be denied ones
        suffix = path.suffix if path.suffix[1:].isalnum() else ""
        found = [path.with_name(name) for name in view.names(path.parent)]
        fixed = next(parent for parent in path.parents if not re.search(_GLOB, str(parent)))
        linked: list[Path] = []
        if view.in_root(path):
            found += view.repository_files(f"*{suffix}")
            # A leading `**` follows no link.
            follows = fixed != path.parent and not each.startswith("**")
            links = _linked_folders(view, fixed) if follows else ()
            linked += (file for link in links for file in files_under(view, link, suffix))
        elif fixed != path.parent and not view.home.is_relative_to(fixed):
            found += files_under(view, fixed, suffix)
        glob = path_glob(os.path.relpath(path, folder).replace(os.sep, "/"))
        for file, is_sure in (dict.fromkeys(linked, False) | dict.fromkeys(found, True)).items():
            if glob.matches(os.path.relpath(file, folder).replace(os.sep, "/")):
                yield file, is_sure


def _linked_folders(view: View, top: Path) -> Iterator[Path]:
    """Yield the repository's links to folders at or below `top`, which git lists as files."""
    name = top.relative_to(view.root).as_posix()
    for path in (top, *view.repository_files("*" if name == "." else f"{name}/*")):
        real = view.resolve(view.root) / path.relative_to(view.root)
        if not path.suffix and view.is_folder(path) and view.resolve(path) != real:
            yield path


def _out_of_sight(settings: OpenCodeSettings) -> Iterator[Finding]:
    for key in ("instructions", "skills"):
        for entry in settings.written(key):
            listed = items(entry.value) or items(table(entry.value).get("urls"))
            entries = [filled(settings.view, entry.layer, str(each)) for each in listed]
            if any("://" in each or PLACEHOLDER.search(each) for each in entries):
                message = (
                    f"{key} from an address, or from a placeholder that is not set, are not read"
                )
                yield limit(message, route=Route.UNSEEN, code="remote-text", subject=key)
