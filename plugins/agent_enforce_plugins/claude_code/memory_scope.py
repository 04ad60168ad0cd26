"""`memory-scope: repository`. The default store is one folder for each repository."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Lines,
    Place,
    Role,
    Setting,
    Status,
    View,
    fails,
    holds,
    limit,
    unknown,
)
from agent_enforce_plugins.claude_code import memory
from agent_enforce_plugins.claude_code.layers import ClaudeSettings, from_any_folder
from agent_enforce_plugins.claude_code.memory_folders import chosen_folder, project_name

_FOLDER = "autoMemoryDirectory"
_OVERRIDE = "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE"
_PROJECT_NAME = "CLAUDE_CODE_PROJECT_DIR_NAME"
_DEEPEST_AGENT = 4


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, _verdict)
    yield limit("memory that a claude.ai account or organisation keeps shows in no file")


def _verdict(settings: ClaudeSettings) -> Iterator[Finding]:
    off = memory.is_off(settings)
    if off.status is Status.PASS:
        yield off
        return
    # For a cause that no settings file of this repository can undo.
    switch_off = off.fix and off.fix._replace(unsafe=True)
    yield _store(settings, switch_off)
    if agents := list(_agents_with_user_memory(settings)):
        advice = "write `memory: local` or `memory: project`"
        yield fails("a subagent keeps one memory for all projects", agents, switch_off, advice)
    if settings.variable("CLAUDE_MEMORY_STORES").value:
        yield unknown("CLAUDE_MEMORY_STORES names stores that others may share", "unset it")


def _store(settings: ClaudeSettings, switch_off: Fix | None) -> Finding:
    view, override = settings.view, settings.variable(_OVERRIDE)
    if override.value:
        return fails(f"{_OVERRIDE} gives all projects one memory folder", override.at(), switch_off)
    name = project_name(view.main_root)
    base = settings.variable("CLAUDE_CODE_REMOTE_MEMORY_DIR").value or settings.config_dir
    projects = view.resolve(view.cwd / str(base) / "projects")
    default = projects / name / "memory"
    setting = settings.get(_FOLDER)
    if (chosen := chosen_folder(view, setting.value)) and view.resolve(chosen) != default:
        return _moved_store(settings, setting, chosen, switch_off)
    # Only the shell can set the name, and it counts only where the folder is moved too.
    named = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", view.env.get(_PROJECT_NAME, ""))
    if named and (
        view.env.get("CLAUDE_CONFIG_DIR") or settings.variable("CLAUDE_CONFIG_DIR").value
    ):
        place = Place(None, ("env", _PROJECT_NAME))
        return fails(f"{_PROJECT_NAME} gives all projects one memory folder", [place], switch_off)
    if view.scope == "machine":
        if (real := view.resolve(default)) != default and not real.is_relative_to(view.main_root):
            message = f"its memory folder is a link to {view.show(real)}, which others can share"
            return fails(message, [view.place(default)], switch_off, "remove the link")
        if twin := next(_namesakes(settings, name), None):
            message = f"{view.show(twin)} gets the same memory folder, since the names look alike"
            return fails(message, [view.place(default)], switch_off, "rename one of the two")
    return holds("auto memory stays in this repository's own folder", setting.at())


def _moved_store(
    settings: ClaudeSettings, setting: Setting, folder: Path, switch_off: Fix | None
) -> Finding:
    """The folder is used as it is, with no subfolder for each project."""
    view = settings.view
    set_here = setting.layer is not None and setting.layer.name in ("project", "local")
    inside = folder.is_absolute() and view.resolve(folder).is_relative_to(view.main_root)
    if set_here and inside and view.scope == "machine":
        return holds("auto memory stays in a folder inside this repository", setting.at())
    sharing = "other projects can share" if set_here else "all projects share"
    fix = Fix(f'set {_FOLDER} to "", which means the default', settings.assign(setting, ""))
    message = f"auto memory goes to a folder that {sharing}"
    return fails(message, setting.at(), fix if fix.edits else switch_off)


def _namesakes(settings: ClaudeSettings, name: str) -> Iterator[Path]:
    """Other projects, known to Claude Code or next to this one: `a_b` and `a.b` get one name."""
    root, known = settings.view.main_root, settings.remembered("projects").value
    others = [Path(each) for each in known] if isinstance(known, dict) else []
    others += [root.parent / each for each in settings.view.names(root.parent)]
    for other in others:
        if other != root and project_name(other) == name and settings.view.resolve(other) != root:
            yield other


def _agents_with_user_memory(settings: ClaudeSettings) -> Iterator[Place]:
    view = settings.view
    folders = [(start / ".claude/agents", Role.SHARED) for start in reversed(view.folders_down)]
    for folder, role in (*folders, (settings.config_dir / "agents", Role.USER)):
        for path in _markdown_files(view, folder, _DEEPEST_AGENT):
            agent = view.layer("subagent", path, role, Lines())
            for index, line in _front_matter(agent.get("lines", default=[])):
                if re.fullmatch(r"""["']?memory["']?\s*:\s*["']?user["']?\s*(#.*)?""", line):
                    yield agent.at("lines", index)


def _markdown_files(view: View, folder: Path, depth: int) -> Iterator[Path]:
    for path in (folder / name for name in view.names(folder)):
        if path.suffix == ".md":
            yield path
        elif depth and view.is_folder(path):
            yield from _markdown_files(view, path, depth - 1)


def _front_matter(lines: list[str]) -> list[tuple[int, str]]:
    fences = [index for index, line in enumerate(lines) if line.strip() == "---"]
    return list(enumerate(lines[: fences[1]])) if len(fences) > 1 and fences[0] == 0 else []


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.managed_file.set((_FOLDER,), "")
    yield settings.managed_file.set(("env", _OVERRIDE), "")
    yield limit(f"{_PROJECT_NAME} and a subagent's `memory: user` yield only to `memory: off`")
