"""Claude Code's layers taken together, for one folder that it starts in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Finding,
    Key,
    Layer,
    Merge,
    Option,
    Route,
    Setting,
    Settings,
    Status,
    View,
    limit,
    lookup,
)
from agent_enforce_plugins.claude_code import options

LOCAL_FILE = ".claude/settings.local.json"
DROP_IN = "managed-settings.d/zz-agent-enforce.json"  # the last by name wins
DOMAIN = "com.anthropic.claudecode"
OF_THE_REPOSITORY = ("project", "local")
_PERMISSION_RULES: list[Key] = [("permissions", kind) for kind in ("allow", "ask", "deny")]


class ClaudeSettings(Settings):
    merges = {
        (): Merge.UNION,
        ("fallbackModel",): Merge.REPLACE,
        ("env", "*"): Merge.REPLACE,
    }

    def __init__(self, view: View, layers: Iterable[Layer], config_dir: Path) -> None:
        layers = list(layers)
        if _only_managed_rules(layers):
            layers = [e if e.name == "managed" else e.without(*_PERMISSION_RULES) for e in layers]
        super().__init__(view, layers)
        self.config_dir = config_dir
        self.start = view.anchors.cwd
        """The folder that relative paths begin at."""
        self.rivals: list[Layer] = []
        """The managed sources that would each replace the managed files, if they apply."""
        self.profile: Layer | None = None
        """The one among `rivals` that an MDM has put on this Mac, if there is one."""

    def named(self, *names: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.name in names and layer.active]

    @property
    def managed_file(self) -> Layer:
        """Return the file that locks go to: the export's drop-in if it is there."""
        managed = [layer for layer in self.layers if layer.name == "managed"]
        own = (e for e in managed if e.document and e.document.path.match(DROP_IN))
        return next(own, managed[0])

    @property
    def all_managed(self) -> Layer:
        """Return `managed_file`, with the values of all the managed files together."""
        together = ClaudeSettings(self.view, self.named("managed"), self.config_dir)
        return self.managed_file._replace(data=together.merged)

    @property
    def state(self) -> Layer:
        """Return all of ~/.claude.json, where Claude Code keeps its own state."""
        state = next(layer for layer in self.layers if layer.name == "state")
        return state._replace(data=state.document.data if state.document else {})

    @property
    def plugins_home(self) -> Path:
        moved = self.value(options.PLUGINS_HOME)
        return self.path(str(moved)) if moved else self.config_dir / "plugins"

    def value(self, option: Option) -> Any:
        return self.option(option).value

    def path(self, written: str) -> Path:
        """Return the path that a setting names, from home or from the starting folder."""
        return self.view.home / written[2:] if written[:2] == "~/" else self.view.cwd / written

    def variable(self, name: str) -> Setting:
        """Return a variable. The `env` block of any file beats the shell."""
        if lookup(self.merged, ("env", name), None) is None:
            # `enforce explain` need not list it.
            return Setting(key=("env", name), value=None, layer=None)
        return self.get("env", name)

    def folders(self) -> Mapping[str, Sequence[Path]]:
        return {
            **super().folders(),
            "config": [self.config_dir],
            "managed": [managed_folder(self.view)],
            "plugins": [self.plugins_home],
        }

    def trusts_folder(self) -> bool:
        view = self.view
        folders = (each.as_posix() for each in (view.main_root, view.cwd, *view.cwd.parents))
        accepted = (self.state.get("projects", each, "hasTrustDialogAccepted") for each in folders)
        return not view.installed or any(each is True for each in accepted)

    def from_a_subfolder(self) -> "ClaudeSettings":
        """Return the settings of a session that starts in a subfolder.

        Claude Code looks for the shared file in the folder that it starts in, and no higher.
        """
        return self.once(ClaudeSettings._without_shared_file)

    def started_in(self, folder: str) -> "ClaudeSettings":
        """Return the same settings, with relative paths that begin at another folder."""
        moved = ClaudeSettings(self.view, self.layers, self.config_dir)
        moved.start = folder
        return moved

    def _without_shared_file(self) -> "ClaudeSettings":
        local = root_local_file(self.view)

        def stays(layer: Layer) -> bool:
            if layer.document and layer.name in OF_THE_REPOSITORY:
                return layer.document.path == local
            return True

        elsewhere = ClaudeSettings(self.view, filter(stays, self.layers), self.config_dir)
        elsewhere.start = f"{self.view.anchors.root}/.any-subfolder"
        return elsewhere


def managed_folder(view: View) -> Path:
    return view.system(
        linux="/etc/claude-code",
        macos="/Library/Application Support/ClaudeCode",
        windows="C:/Program Files/ClaudeCode",
    )


def in_wsl(view: View) -> bool:
    return view.platform == "linux" and bool(view.env.get("WSL_DISTRO_NAME"))


def root_local_file(view: View) -> Path | None:
    """Return the main checkout's local file, where Claude Code is willing to look for it."""
    root = view.main_root
    if view.scope == "machine":
        found = filter(None, (view.stat(root / name) for name in ("", ".git", ".claude")))
        if view.platform == "windows" or not view.in_git or root == view.home:
            return None
        if any(each.st_uid != view.user_id for each in found):
            return None
    return root / LOCAL_FILE


def from_any_folder(
    settings: ClaudeSettings, verdict: Callable[[ClaudeSettings], Iterable[Finding]]
) -> Iterator[Finding]:
    """Yield the verdict for this start. What fails only for a start in a subfolder is a limit."""
    here = list(verdict(settings))
    yield from here
    if any(finding.status is Status.FAIL for finding in here):
        return
    for finding in verdict(settings.from_a_subfolder()):
        if finding.status is Status.FAIL:
            yield subfolder_limit(settings, finding)


def subfolder_limit(settings: ClaudeSettings, failure: Finding) -> Finding:
    """Return the limit for a failure that only a start in a subfolder meets."""
    return limit(
        f"after a start in a subfolder, {failure.message}",
        failure.fix if settings.view.scope == "machine" else None,
        route=Route.SUBFOLDER,
        ordinary=True,
        code=f"{failure.code}-in-subfolder",
        subject=failure.subject,
    )


def _only_managed_rules(layers: list[Layer]) -> bool:
    """Return the lock as it is written, since one with a bad value may still hold."""
    (key,) = options.MANAGED_RULES_ONLY.key
    written = [e.document.data for e in layers if e.name == "managed" and e.document]
    return next((bool(data[key]) for data in reversed(written) if key in data), False)
