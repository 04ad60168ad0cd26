"""The sandbox, which holds the shell and the search tool, and which the view tool obeys."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Behaviour,
    Edit,
    Finding,
    Fix,
    Glob,
    Option,
    Route,
    View,
    limit,
    path_glob,
)
from agent_enforce_plugins.copilot_cli import options
from agent_enforce_plugins.copilot_cli.settings import OWN_HOME, CopilotSettings

_LINUX_NEEDS = ("bwrap", "slirp4netns", "iptables")
# These lie under the home folder. It lets a build read each, even inside a denied folder.
_TOOL_FILES = (
    ".bundle/config",
    ".config/pip/pip.conf",
    ".gradle/gradle.properties",
    ".m2/settings.xml",
    ".nuget/NuGet/NuGet.Config",
    ".pip/pip.conf",
)


def behaviour(settings: CopilotSettings) -> Iterator[Behaviour]:
    enabled = settings.option(options.SANDBOX).value
    if not enabled:
        yield Behaviour(
            "commands can read and write outside the folder that it starts in",
            when_lost="commands can no longer read or write outside the folder that it starts in",
        )
    if not enabled or settings.option(options.REACHES_NETWORK).value:
        yield Behaviour(
            "commands can use the network", when_lost="commands can no longer use the network"
        )
    if not enabled or not settings.option(options.HOLDS_SERVERS).value:
        yield Behaviour("its MCP servers run outside the sandbox")
    # A repository does not show which programs a machine has.
    if not (enabled and settings.view.installed and _lacking(settings.view)):
        yield Behaviour("its commands and its search tool run", "necessity")


def _needs(view: View) -> tuple[str, ...]:
    return _LINUX_NEEDS if view.platform == "linux" else ()


def _lacking(view: View) -> str:
    return ", ".join(name for name in _needs(view) if view.lacks(name))


class Sandbox:
    def __init__(self, settings: CopilotSettings) -> None:
        self._settings, self._view = settings, settings.view
        self.enabled = settings.option(options.SANDBOX)
        self._listed = self._paths(options.DENIED_PATHS)
        self._denied = self._listed if self.enabled.value else []
        self.writable = self._paths(options.WRITABLE_PATHS)
        self._granted = self._paths(options.READABLE_PATHS) + self.writable
        unasked = self.tool_files()
        if settings.option(options.GRANTS_START_FOLDER).value:
            unasked.append(self._view.cwd)
        real = (self._view.resolve(each).as_posix() for each in unasked)
        self._granted += filter(self.stops_view, real)

    def tool_files(self) -> list[Path]:
        """Return the build tools' settings that commands may read unless each is denied itself."""
        if not self._settings.option(options.GRANTS_TOOL_FILES).value:
            return []
        return list(filter(self._view.exists, (self._view.home / name for name in _TOOL_FILES)))

    @property
    def holes(self) -> list[Glob]:
        folders = (path.rpartition("/") for path in self._granted)
        return [Glob(tuple(name)).under(folder) for folder, _, name in folders] + [
            path_glob("**").under(path) for path in self._granted
        ]

    def lists(self, path: Path) -> bool:
        """Return whether `deniedPaths` takes in the path, be the sandbox on or off."""
        return bool(self._deepest(self._listed, path.as_posix()))

    def stops_view(self, path: str) -> bool:
        return bool(self._deepest(self._denied, path))

    def stops_commands(self, path: str) -> bool:
        """Return whether commands cannot read the path.

        A grant inside a denied folder opens that part again, for commands alone.
        """
        denial = self._deepest(self._denied, path)
        return bool(denial) and denial >= self._deepest(self._granted, path)

    def seals(self, path: Path) -> bool:
        """Return whether commands can read neither `path` nor anything in it."""
        inside = f"{self._view.resolve(path).as_posix()}/"
        grants = (each for each in self._granted if each.startswith(inside))
        return all(map(self.stops_commands, (path.as_posix(), *grants)))

    @property
    def will_hold_servers(self) -> bool:
        """Return whether local MCP servers run in the sandbox once a fix is made."""
        holds = self._settings.option(options.HOLDS_SERVERS)
        return bool(holds.value and (self.enabled.value or holds.layer))

    def fix(self, description: str, edits: list[Edit], *consequences: str) -> Fix | None:
        """Return a fix of these edits that also switches the sandbox on."""
        settings = self._settings
        if not settings.user.active:
            return None
        if not self.enabled.value:
            edits = [*settings.assign_option(options.SANDBOX, True), *edits]
            description = f"switch the sandbox on, and {description}"
            # In the sandbox a server loses its masked keys, and its files outside the folder.
            if settings.option(options.HOLDS_SERVERS).layer is None:
                edits += settings.assign_option(options.HOLDS_SERVERS, False)
                consequences += ("its MCP servers stay outside the sandbox, with their keys",)
        return Fix(
            description,
            edits,
            unsafe=True,
            consequences=consequences,
            needs=() if self.enabled.value else _needs(self._view),
            narrower=OWN_HOME,
        )

    def limits(self) -> Iterator[Finding]:
        message = "a start with --no-sandbox drops a sandbox that is not managed"
        yield limit(message, route=Route.FLAGS, code="no-sandbox-flag")
        message = "hooks, and servers that are not sandboxed, are not held by the sandbox"
        yield limit(message, route=Route.PROGRAM, code="outside-the-sandbox")
        if self._settings.option(options.BYPASS).value:
            message = "a command that is approved to bypass the sandbox is not held by it"
            yield limit(message, route=Route.SHELL, code="approved-bypass")
        if lacking := _lacking(self._view):
            message = f"every command and search fails here, since the sandbox lacks {lacking}"
            yield limit(message, route=Route.SHELL, code="sandbox-cannot-start")

    def _paths(self, option: Option) -> list[str]:
        written = self._settings.option(option).value
        return [_absolute(self._view, each) for each in written if each]

    def _deepest(self, folders: list[str], path: str) -> int:
        real = self._view.resolve(Path(path)).as_posix()
        holding = (each for each in folders if f"{real}/".startswith(f"{each.rstrip('/')}/"))
        return max(map(len, holding), default=0)


def _absolute(view: View, written: str) -> str:
    """Return the real path of an entry.

    No wildcard is expanded, and a relative path starts where the agent does.
    """
    if view.platform == "windows":
        written = written.replace("\\", "/")
    at_home = f"{written}/".startswith("~/")
    path = view.home / written[2:] if at_home else view.cwd / written
    return view.resolve(Path(posixpath.normpath(path.as_posix()))).as_posix()
