"""What OpenCode keeps on disk, in either line. No store is kept apart by repository."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Settings, Store
from agent_enforce_plugins._common.places import left_behind

_LOGINS = ("account", "control_account", "credential")


def stores(settings: Settings) -> Iterator[Store]:
    view = settings.view
    default = view.home / ".local/share/opencode"
    shared = view.env.get("XDG_DATA_HOME")
    folder = view.cwd / shared / "opencode" if shared else default
    moved = view.env.get("OPENCODE_DB")
    if moved and moved != ":memory:":
        database = folder / moved
        names = (database.name, f"{database.name}-*")
        yield Store("sessions", database.parent, only=names, login_tables=_LOGINS)
    yield from left_behind([_databases(folder)]) if moved else [_databases(folder)]
    yield from _beside_it(settings, folder)
    state = view.cwd / (view.env.get("XDG_STATE_HOME") or view.home / ".local/state")
    yield Store("prompt history", state / "opencode", only=("prompt-*.jsonl",))
    yield from left_behind([_databases(default), *_beside_it(settings, default)])


def _databases(folder: Path) -> Store:
    """Each release channel has its own. Old releases kept JSON files in storage/."""
    return Store("sessions", folder, only=("opencode*.db*", "storage"), login_tables=_LOGINS)


def _beside_it(settings: Settings, folder: Path) -> Iterator[Store]:
    yield Store("tool output", folder, only=("shell", "tool-output"))
    yield Store("file snapshots", folder / "snapshot", settings.get("snapshot").value is not False)
    yield Store("logs", folder / "log")
