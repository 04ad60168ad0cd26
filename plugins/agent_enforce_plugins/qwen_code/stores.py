"""What Qwen Code keeps on disk."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Store
from agent_enforce_plugins._common.gemini_family.stores import chosen_path, telemetry_file
from agent_enforce_plugins._common.places import left_behind
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.memory import MASTER, forced_off, team_switch

_SESSION_FILES = ("debug", "file-history", "plans", "tmp", "todos")


def stores(settings: QwenSettings) -> Iterator[Store]:
    view, config_dir = settings.view, settings.config_dir
    moved = chosen_path(settings, "QWEN_RUNTIME_DIR", "advanced", "runtimeOutputDir")
    runtime = moved or config_dir
    notes = chosen_path(settings, "QWEN_CODE_MEMORY_BASE_DIR") or runtime
    yield from _in_the_repository(settings)
    yield from _stores(settings, runtime, notes)
    yield from telemetry_file(settings, "QWEN")
    if settings.get("memory", "mem0").value:
        yield Store("Mem0 memory", "the Mem0 server", None)
    for folder in (runtime, config_dir, view.home / ".qwen"):
        yield from left_behind(_stores(settings, folder, folder))


def _in_the_repository(settings: QwenSettings) -> Iterator[Store]:
    view, remembers = settings.view, _remembers(settings)
    team = team_switch(settings, "enableTeamMemory", "QWEN_CODE_MEMORY_TEAM").value
    skills = settings.flag("memory", "enableAutoSkill", default=False).value
    logs = chosen_path(settings, None, "model", "openAILoggingDir") or view.cwd / "logs/openai"
    logging = settings.flag("model", "enableOpenAILogging", default=False).value
    local = Store("project memory", view.cwd / ".qwen/memory", remembers, "this")
    yield from [local] if _is_local(settings) else left_behind([local])
    shared = remembers and team and settings.trusted
    yield Store("team memory", view.root / ".qwen/team-memory", shared, "this")
    if skills:  # or else they are written by people
        yield Store("learned skills", view.cwd / ".qwen/skills", not forced_off(settings), "this")
    yield Store("request logs", logs, logging, "this")


def _stores(settings: QwenSettings, runtime: Path, notes: Path) -> Iterator[Store]:
    view, remembers = settings.view, _remembers(settings)
    by_folder = settings.variable("QWEN_CODE_MEMORY_PROJECT_SCOPE").value == "workspace"
    project = notes / "projects" / _slug(settings, view.cwd if by_folder else view.root)
    records = settings.flag("general", "chatRecording", default=True).value
    if not _is_local(settings):
        yield Store("project memory", project / "memory", remembers, "this")
    yield Store("user memory", notes / "memories", remembers)
    yield Store("transcripts", runtime / "projects" / _slug(settings, view.cwd), records, "this")
    yield Store("logs and file snapshots", runtime, only=_SESSION_FILES)
    for folder in dict.fromkeys([runtime, notes]):
        yield Store("other projects", folder / "projects", False, "other")


def _remembers(settings: QwenSettings) -> bool:
    return not forced_off(settings) and settings.flag(*MASTER, default=True).value


def _is_local(settings: QwenSettings) -> bool:
    return bool(settings.variable("QWEN_CODE_MEMORY_LOCAL").value == "1")


def _slug(settings: QwenSettings, folder: Path) -> str:
    path = str(folder).lower() if settings.view.platform == "windows" else str(folder)
    return re.sub(r"[^A-Za-z0-9]", "-", path)
