"""What Claude Code keeps on disk."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Status, Store
from agent_enforce_plugins._common.places import app_data, left_behind
from agent_enforce_plugins.claude_code import memory
from agent_enforce_plugins.claude_code.layers import ClaudeSettings, switch
from agent_enforce_plugins.claude_code.memory_folders import chosen_folder, project_name

_SESSION_FILES = ("paste-cache", "plans", "tasks", "teams", "todos")
_DIAGNOSTICS = ("backups", "debug", "session-env", "shell-snapshots")


def stores(settings: ClaudeSettings) -> Iterator[Store]:
    view = settings.view
    remembers = any(each.status is Status.FAIL for each in memory.check(settings, None))
    base = settings.variable("CLAUDE_CODE_REMOTE_MEMORY_DIR").value or settings.config_dir
    projects = view.cwd / str(base) / "projects"
    default = projects / _project_name(settings, view.main_root) / "memory"
    chosen = _chosen_memory(settings)
    own = view.resolve(chosen).is_relative_to(view.main_root) if chosen else not _one_name(settings)
    yield Store("auto memory", chosen or default, remembers, "this" if own else "all")
    yield from left_behind([Store("auto memory", default)])
    agents = ("agent-memory", "agent-memory-local")
    for folder in dict.fromkeys([view.root, view.cwd]):
        yield Store("subagent memory", folder / ".claude", remembers, "this", only=agents)
    yield from _in_config_dir(settings, settings.config_dir, remembers)
    yield Store("MCP server logs", _cache(settings))
    yield Store("other projects", projects, False, "other")
    yield from left_behind(_in_config_dir(settings, view.home / ".claude", remembers))


def _in_config_dir(settings: ClaudeSettings, folder: Path, remembers: bool) -> Iterator[Store]:
    records = not switch(settings.variable("CLAUDE_CODE_SKIP_PROMPT_HISTORY").value)
    checkpoints = settings.get("fileCheckpointingEnabled").value is not False
    here = folder / "projects" / _project_name(settings, settings.view.cwd)
    yield Store("subagent memory", folder / "agent-memory", remembers)
    yield Store("transcripts", here, records, "all" if _one_name(settings) else "this")
    yield Store("prompt history", folder / "history.jsonl", records)
    yield Store("file snapshots", folder / "file-history", checkpoints)
    yield Store("pastes and plans", folder, only=_SESSION_FILES)
    yield Store("logs and backups", folder, only=_DIAGNOSTICS)
    yield Store("other projects", folder / "projects", False, "other")


def _cache(settings: ClaudeSettings) -> Path:
    view = settings.view
    if view.platform == "windows":
        return app_data(view) / "claude-cli-nodejs/Cache"
    linux = view.cwd / (view.env.get("XDG_CACHE_HOME") or view.home / ".cache")
    base = view.home / "Library/Caches" if view.platform == "macos" else linux
    return base / "claude-cli-nodejs"


def _chosen_memory(settings: ClaudeSettings) -> Path | None:
    override = settings.variable("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE").value
    return chosen_folder(settings.view, override or settings.get("autoMemoryDirectory").value)


def _one_name(settings: ClaudeSettings) -> str | None:
    env = settings.view.env
    name = env.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    return name if env.get("CLAUDE_CONFIG_DIR") and re.fullmatch(r"[\w-]{1,64}", name) else None


def _project_name(settings: ClaudeSettings, folder: Path) -> str:
    return _one_name(settings) or project_name(folder)
