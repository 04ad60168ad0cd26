"""What Codex keeps on disk. No store is kept apart by repository."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Store
from agent_enforce_plugins._common.places import left_behind
from agent_enforce_plugins.codex.settings import CodexSettings


def stores(settings: CodexSettings) -> Iterator[Store]:
    view, home = settings.view, settings.codex_home
    databases = _moved(settings, "sqlite_home") or view.cwd / (
        view.env.get("CODEX_SQLITE_HOME") or home
    )
    yield from _stores(settings, home, databases, _moved(settings, "log_dir") or home / "log")
    for folder in (home, view.home / ".codex"):
        yield from left_behind(_stores(settings, folder, folder, folder / "log"))


def _stores(settings: CodexSettings, home: Path, databases: Path, logs: Path) -> Iterator[Store]:
    # With the feature off too: a later session elsewhere mines the chats that are marked now.
    mined = bool(settings.get("memories", "generate_memories", default=True).value)
    history = settings.get("history", "persistence").value != "none"
    snapshots = settings.get("features", "shell_snapshot").value is not False
    yield Store("memories", home, mined, only=("memories", "memories_v2"))
    yield Store("memory database", databases, mined, only=("memories*.sqlite*",))
    yield Store("transcripts", home, only=("sessions", "archived_sessions", "session_index.jsonl"))
    yield Store("thread databases", databases, only=("*.sqlite*",))
    yield Store("prompt history", home / "history.jsonl", history)
    yield Store("shell snapshots", home / "shell_snapshots", snapshots)
    yield Store("logs", logs, only=("*.log*", "*.jsonl"))


def _moved(settings: CodexSettings, key: str) -> Path | None:
    """A relative path starts at the file that holds it."""
    setting = settings.get(key)
    document = setting.layer.document if setting.layer else None
    if not (document and isinstance(setting.value, str) and setting.value):
        return None
    if setting.value.startswith("~/"):
        return settings.view.home / setting.value[2:]
    return document.path.parent / setting.value
