"""What Claude Code keeps on disk."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Fix, Status, Store
from agent_enforce_plugins._common.places import app_data, left_behind
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.memory_folders import (
    chosen_folder,
    one_name,
    project_name,
    projects_folder,
)
from agent_enforce_plugins.claude_code.memory_switch import is_off
from agent_enforce_plugins.claude_code.settings import ClaudeSettings

_SESSION_FILES = (
    *("file-transfers", "image-cache", "jobs", "paste-cache", "plans"),
    *("tasks", "teams", "todos", "uploads", "usage-data"),
)
_DIAGNOSTICS = (
    *("backups", "child-logs", "debug", "dump-prompts", "feedback", "feedback-bundles"),
    *("logs", "session-env", "shell-snapshots", "traces"),
)


def stores(settings: ClaudeSettings) -> Iterator[Store]:
    view = settings.view
    yield from notes(settings)
    yield from _in_config_dir(settings, settings.config_dir)
    yield from _where_settings_say(settings)
    yield Store("MCP server logs", cache_folder(settings))
    yield Store("other projects", projects_folder(settings), on=False, about="other")
    usual = view.home / ".claude"
    yield from left_behind([_notes_of_subagents(usual, on=False), *_in_config_dir(settings, usual)])


def notes(settings: ClaudeSettings) -> Iterator[Store]:
    """Yield the folders of its memory."""
    view, on = settings.view, is_off(settings).status is Status.FAIL
    default = projects_folder(settings) / _project_name(settings, view.main_root) / "memory"
    moved = settings.value(options.MEMORY_OVERRIDE) or settings.value(options.MEMORY_FOLDER)
    chosen = chosen_folder(view, moved)
    own = view.resolve(chosen).is_relative_to(view.main_root) if chosen else not one_name(settings)
    yield Store("auto memory", chosen or default, on, "this" if own else "all", keeps="notes")
    yield from left_behind([Store("auto memory", default, keeps="notes")])
    names = ("agent-memory", "agent-memory-local")
    for folder in dict.fromkeys([view.root, view.cwd]):
        yield Store("subagent memory", folder / ".claude", on, "this", only=names, keeps="notes")
    yield _notes_of_subagents(settings.config_dir, on=on)


def _notes_of_subagents(config_dir: Path, *, on: bool) -> Store:
    return Store("subagent memory", config_dir / "agent-memory", on, keeps="notes")


def _in_config_dir(settings: ClaudeSettings, folder: Path) -> Iterator[Store]:
    records, days = not settings.value(options.NO_HISTORY), settings.value(options.RETENTION)
    here = folder / "projects" / _project_name(settings, settings.view.cwd)
    transcripts = Store(
        "transcripts",
        here,
        on=records,
        about="all" if one_name(settings) else "this",
        keeps="transcripts",
        max_days=days,
    )
    yield transcripts
    if not records:  # each subagent still leaves the description of its task there
        yield transcripts._replace(name="records of subagents", on=True, keeps="fragments")
    yield Store("prompt history", folder / "history.jsonl", records)
    yield _file_snapshots(settings, folder / "file-history")._replace(max_days=days)
    yield Store("pastes and plans", folder, only=_SESSION_FILES, max_days=days)
    yield Store("logs and backups", folder, only=_DIAGNOSTICS, max_days=days)
    yield Store("other projects", folder / "projects", on=False, about="other")


def _file_snapshots(settings: ClaudeSettings, folder: Path) -> Store:
    """Return the copies of edited files. A session that an SDK starts heeds only the variables."""
    wanted = settings.value(options.SNAPSHOTS) or settings.value(options.SDK_SNAPSHOTS)
    refused = settings.option(options.NO_SNAPSHOTS)
    switch_off = Fix(f'set env.{refused.key[-1]} to "1"', settings.assign(refused, "1"))
    return Store(
        "file snapshots",
        folder,
        on=bool(wanted) and not refused.value,
        switch_off=switch_off.made_unsafe("/rewind restores no files"),
    )


def _where_settings_say(settings: ClaudeSettings) -> Iterator[Store]:
    bodies = settings.option(options.LOG_BODIES)
    if str(bodies.value).strip().startswith("file:"):  # this needs no telemetry
        yield Store(
            "raw requests",
            settings.path(str(bodies.value).strip().removeprefix("file:")),
            only=("*.request.json", "*.response.json", "index.jsonl"),
            keeps="conversation",
            causes=tuple(bodies.at()),
            switch_off=Fix(f'set env.{bodies.key[-1]} to "0"', settings.assign(bodies, "0")),
        )
    if plans := settings.value(options.PLANS_FOLDER):
        yield Store("plans", settings.path(plans), about="this", only=("*.md",))
    if logs := settings.value(options.DEBUG_LOGS):
        yield Store("debug logs", settings.path(str(logs)), on=None, only=("*.txt",))


def cache_folder(settings: ClaudeSettings) -> Path:
    view = settings.view
    if view.platform == "windows":
        return app_data(view) / "claude-cli-nodejs/Cache"
    linux = view.cwd / (view.env.get("XDG_CACHE_HOME") or view.home / ".cache")
    base = view.home / "Library/Caches" if view.platform == "macos" else linux
    return base / "claude-cli-nodejs"


def _project_name(settings: ClaudeSettings, folder: Path) -> str:
    return one_name(settings) or project_name(folder)
