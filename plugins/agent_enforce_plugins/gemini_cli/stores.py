"""What Gemini CLI keeps on disk."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Json, Role, Store
from agent_enforce_plugins._common.gemini_family.stores import telemetry_file
from agent_enforce_plugins._common.places import left_behind
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.memory import AUTO_MEMORY


def stores(settings: GeminiSettings) -> Iterator[Store]:
    home = settings.view.home
    yield from _stores(settings, settings.config_dir)
    yield from telemetry_file(settings, "GEMINI")
    yield from left_behind(_stores(settings, home / ".gemini"))
    yield Store("sandboxed sessions", home / ".cache/.gemini", None, "other", ("tmp", "history"))


def _stores(settings: GeminiSettings, folder: Path) -> Iterator[Store]:
    name = _project_id(settings, folder)
    project = folder / "tmp" / name
    drafts = settings.flag(*AUTO_MEMORY, default=False).value
    checkpoints = settings.flag("general", "checkpointing", "enabled", default=False).value
    yield Store("Auto Memory drafts", project / "memory", drafts, "this", (".inbox", "skills"))
    yield Store("private memory", project / "memory", True, "this")
    yield Store("global memory", folder / "GEMINI.md")
    yield Store("transcripts", project / "chats", True, "this")
    yield Store("prompt and shell history", project, True, "this")
    yield Store("file snapshots", folder / "history" / name, checkpoints, "this")
    # It downloads its own ripgrep into tmp/bin.
    yield Store("other projects", folder, False, "other", ("tmp", "history"), skip=("rg", "rg.exe"))


def _project_id(settings: GeminiSettings, folder: Path) -> str:
    """The one on record, or else the one that it would be given."""
    view = settings.view
    records = view.layer("projects", folder / "projects.json", Role.PRIVATE, Json()).get("projects")
    known = records if isinstance(records, dict) else {}
    recorded = known.get(str(view.cwd).lower() if view.platform == "windows" else str(view.cwd))
    if isinstance(recorded, str) and re.fullmatch(r"[\w-]+", recorded):
        return recorded
    name = re.sub(r"[^a-z0-9]+", "-", view.cwd.name.lower()).strip("-") or "project"
    candidates = (f"{name}-{number}" if number else name for number in range(len(known) + 1))
    return next(each for each in candidates if each not in known.values())
