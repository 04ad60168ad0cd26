"""The sandbox, which holds the shell and the search tool, and which the view tool obeys."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Edit, Finding, Fix, Glob, Key, View, limit, path_glob
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings

ENABLED = ("sandbox", "enabled")
BYPASS = ("sandbox", "allowBypass")
DENIED = ("sandbox", "userPolicy", "filesystem", "deniedPaths")

_LINUX_NEEDS = ("bwrap", "slirp4netns", "iptables")


class Sandbox:
    def __init__(self, settings: CopilotSettings) -> None:
        self._settings, self._view = settings, settings.view
        self.enabled = settings.get(*ENABLED, default=False)
        self._denied = self._paths(DENIED) if self.enabled.value else []
        self._granted = [
            path
            for name in ("readonlyPaths", "readwritePaths")
            for path in self._paths((*DENIED[:-1], name))
        ]

    @property
    def holes(self) -> list[Glob]:
        folders = (path.rpartition("/") for path in self._granted)
        return [Glob(tuple(name)).under(folder) for folder, _, name in folders] + [
            path_glob("**").under(path) for path in self._granted
        ]

    def stops_view(self, path: str) -> bool:
        return bool(self._deepest(self._denied, path))

    def stops_commands(self, path: str) -> bool:
        """A grant inside a denied folder opens that part again, for commands alone."""
        denial = self._deepest(self._denied, path)
        return bool(denial) and denial >= self._deepest(self._granted, path)

    def seals(self, path: Path) -> bool:
        """Whether commands can read neither `path` nor anything in it."""
        inside = f"{self._view.resolve(path).as_posix()}/"
        grants = (each for each in self._granted if each.startswith(inside))
        return all(map(self.stops_commands, (path.as_posix(), *grants)))

    def fix(self, description: str, edits: list[Edit]) -> Fix | None:
        """These edits with the sandbox on, unless that would make every command fail."""
        if self._lacking() or not self._settings.user.active:
            return None
        if not self.enabled.value:
            edits = [*self._settings.assign(self.enabled, True), *edits]
            description = f"switch the sandbox on, and {description}"
        return Fix(description, edits, unsafe=True)

    @property
    def advice(self) -> str | None:
        lacking = self._lacking()
        return f"install {lacking}, which its sandbox needs, then fix again" if lacking else None

    def limits(self) -> Iterator[Finding]:
        yield limit("a start with --no-sandbox drops a sandbox that is not managed")
        if self._settings.get(*BYPASS, default=True).value:
            yield limit("a command that is approved to bypass the sandbox is not held by it")
        if lacking := self._lacking():
            yield limit(f"every command and search fails here, since the sandbox lacks {lacking}")

    def _lacking(self) -> str:
        needed = _LINUX_NEEDS if self._view.platform == "linux" else ()
        return ", ".join(name for name in needed if not self._view.which(name))

    def _paths(self, key: Key) -> list[str]:
        written = self._settings.get(*map(str, key), default=[]).value
        return [_absolute(self._view, each) for each in written if each]

    def _deepest(self, folders: list[str], path: str) -> int:
        real = self._view.resolve(Path(path)).as_posix()
        holding = (each for each in folders if f"{real}/".startswith(f"{each.rstrip('/')}/"))
        return max(map(len, holding), default=0)


def _absolute(view: View, written: str) -> str:
    """No wildcard is expanded, and a relative path starts where the agent does."""
    if view.platform == "windows":
        written = written.replace("\\", "/")
    at_home = f"{written}/".startswith("~/")
    path = view.home / written[2:] if at_home else view.cwd / written
    return view.resolve(Path(posixpath.normpath(path.as_posix()))).as_posix()
