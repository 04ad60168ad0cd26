"""What Copilot CLI keeps, on disk and on GitHub."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Store
from agent_enforce_plugins._common.places import left_behind
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings


def stores(settings: CopilotSettings) -> Iterator[Store]:
    view = settings.view
    online = view.env.get("COPILOT_OFFLINE") != "true"
    remembers = settings.get("memory").value is not False
    export, steering = settings.get("remoteExport").value, settings.get("remoteSessions").value
    syncs = bool(steering) or False not in (export, steering)
    yield from _on_disk(settings.config_dir)
    if telemetry := view.env.get("COPILOT_OTEL_FILE_EXPORTER_PATH"):
        yield Store("telemetry file", view.cwd / telemetry)
    yield Store("Copilot Memory", "GitHub", online and remembers)
    yield Store("synced sessions", "GitHub", online and syncs)
    yield from left_behind(_on_disk(view.home / ".copilot"))


def _on_disk(folder: Path) -> Iterator[Store]:
    yield Store("transcripts", folder, only=("session-state", "history-session-state"))
    yield Store("session database", folder, only=("session-store.db*",))
    yield Store("prompt history", folder, only=("command-history-state*",))
    yield Store("logs", folder / "logs")
