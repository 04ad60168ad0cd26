"""Which files Claude Code reads, and what it takes from each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Finding,
    Json,
    Key,
    Layer,
    Merge,
    Role,
    Setting,
    Settings,
    Status,
    View,
    limit,
    load_shape,
    unknown,
    violations,
)
from agent_enforce_plugins._common.plist import managed_preferences

_SHAPE = Path(__file__).with_name("shape.json")
_LOCAL_FILE = ".claude/settings.local.json"
_PERMISSION_RULES: list[Key] = [("permissions", kind) for kind in ("allow", "ask", "deny")]
_NOT_FROM_A_REPOSITORY: list[Key] = [
    ("sandbox", "credentials", "preset"),
    ("sandbox", "filesystem", "disabled"),
    ("env", "CLAUDE_CONFIG_DIR"),
    ("env", "CLAUDE_CODE_ENABLE_TELEMETRY"),
    ("env", "CLAUDE_CODE_SAFE_MODE"),
    ("env", "CLAUDE_CODE_SIMPLE"),
    ("env", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"),
    ("env", "OTEL_LOG_TOOL_DETAILS"),
    ("env", "OTEL_LOG_USER_PROMPTS"),
]


class ClaudeSettings(Settings):
    merges = {
        (): Merge.UNION,
        ("fallbackModel",): Merge.REPLACE,
        ("env", "*"): Merge.REPLACE,
    }

    def __init__(self, view: View, layers: Iterable[Layer], config_dir: Path) -> None:
        layers = list(layers)
        if _managed_lock(layers, "allowManagedPermissionRulesOnly"):
            layers = [e if e.name == "managed" else e.without(*_PERMISSION_RULES) for e in layers]
        super().__init__(view, layers)
        self.config_dir = config_dir
        self.remote: list[Layer] = []
        """A managed source that would replace the managed files, if Claude Code applies it."""

    def named(self, *names: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.name in names and layer.active]

    @property
    def managed_file(self) -> Layer:
        return next(layer for layer in self.layers if layer.name == "managed")

    def variable(self, name: str) -> Setting:
        """The `env` block of any file beats the shell."""
        return self.get("env", name)

    def from_a_subfolder(self) -> "ClaudeSettings":
        """Claude Code looks for the shared file in the folder that it starts in, and no higher."""
        root_local = _root_local(self.view)

        def stays(layer: Layer) -> bool:
            in_repository = layer.document and layer.name in ("project", "local")
            return not in_repository or bool(layer.document and layer.document.path == root_local)

        return ClaudeSettings(self.view, filter(stays, self.layers), self.config_dir)


def switch(value: Any) -> bool | None:
    """A variable as Claude Code reads it: on, off, or neither."""
    while isinstance(value, list) and len(value) == 1:  # JavaScript's String() unwraps these
        value = value[0]
    word = str(value).strip().lower().removesuffix(".0" if isinstance(value, float) else "")
    return (
        True
        if word in ("1", "true", "yes", "on")
        else False
        if word in ("0", "false", "no", "off")
        else None
    )


def load(view: View) -> ClaudeSettings:
    moved = view.env.get("CLAUDE_CONFIG_DIR")
    config_dir = view.cwd / moved if moved else view.home / ".claude"
    state = (config_dir if moved else view.home) / ".claude.json"
    state = next(filter(view.exists, [config_dir / ".config.json"]), state)
    below = [
        Layer("environment", {"env": dict(view.env)}),
        view.layer("state", state, Role.PRIVATE, Json(), fatal=True).only(("env",)),
        _settings_file(view, "user", config_dir / "settings.json", Role.USER),
    ]
    managed = list(_managed_files(view))
    moved = Settings(view, below[1:] + managed).get("env", "CLAUDE_CONFIG_DIR").value
    if moved and isinstance(moved, str) and view.cwd / moved != config_dir:
        # The first user file has done its work by moving the folder; only its variables remain.
        config_dir = view.cwd / moved
        below[-1] = below[-1].only(("env",))._replace(name="first user")
        below.append(_settings_file(view, "user", config_dir / "settings.json", Role.USER))
    layers = [*below, *_repository_files(view, config_dir), *managed]
    if switch(view.env.get("CLAUDE_CODE_RESTRICTED")):
        dropped, why = ("user", "project", "local"), "CLAUDE_CODE_RESTRICTED is set"
        layers = [each._replace(ignored=why) if each.name in dropped else each for each in layers]
    settings = ClaudeSettings(view, layers, config_dir)
    remote = view.layer("managed", config_dir / "remote-settings.json", Role.PRIVATE, Json())
    sources = [remote, *managed_preferences(view, "com.anthropic.claudecode")]
    settings.remote = [
        _valid_fields(each)._replace(name="managed") for each in sources if each.data
    ][:1]
    return settings


def _settings_file(view: View, name: str, path: Path, role: Role) -> Layer:
    layer = view.layer(name, path, role, Json())
    return layer.rejected(violations(layer.data, load_shape(_SHAPE))) if layer.data else layer


def _repository_files(view: View, config_dir: Path) -> Iterator[Layer]:
    shared, here, root_local = (
        view.cwd / ".claude/settings.json",
        view.cwd / _LOCAL_FILE,
        _root_local(view),
    )
    files = [("project", shared, Role.SHARED)] * (shared != config_dir / "settings.json")
    files += [("local", path, Role.LOCAL) for path in dict.fromkeys([here, root_local or here])]
    for name, path, role in files:
        layer = _settings_file(view, name, path, role)
        if layer.exists or role is Role.SHARED or path == (root_local or here):
            yield layer.without(*_NOT_FROM_A_REPOSITORY)


def _root_local(view: View) -> Path | None:
    """The main checkout's local file, where Claude Code is willing to look for it."""
    root = view.main_root
    if view.scope == "machine":
        found = filter(None, (view.stat(root / name) for name in ("", ".git", ".claude")))
        if view.platform == "windows" or not view.in_git or root == view.home:
            return None
        if any(each.st_uid != view.user_id for each in found):
            return None
    return root / _LOCAL_FILE


def _managed_files(view: View) -> Iterator[Layer]:
    folder = view.system(
        linux="/etc/claude-code",
        macos="/Library/Application Support/ClaudeCode",
        windows="C:/Program Files/ClaudeCode",
    )
    drop_ins = folder / "managed-settings.d"
    names = [name for name in view.names(drop_ins) if name.endswith(".json") and name[0] != "."]
    for path in (folder / "managed-settings.json", *(drop_ins / name for name in names)):
        if not view.is_folder(path):
            yield _valid_fields(view.layer("managed", path, Role.MANAGED, Json(), fatal=True))


def _valid_fields(layer: Layer) -> Layer:
    """In a managed file a bad value costs only its own field."""
    bad = violations(layer.data, load_shape(_SHAPE)) if layer.data else []
    fields = [tuple(takewhile(lambda part: isinstance(part, str), each.key)) for each in bad]
    return layer.without(*filter(None, fields))


def _managed_lock(layers: list[Layer], key: str) -> bool:
    """As written, since a lock with a bad value may still hold."""
    written = [e.document.data for e in layers if e.name == "managed" and e.document]
    return next((bool(data[key]) for data in reversed(written) if key in data), False)


Check = Callable[[ClaudeSettings, Any], Iterable[Finding]]


def under_any_management(check: Check) -> Check:
    """No file shows whether a server's or an MDM's settings apply, so pass only if both ways do."""

    def checked(settings: ClaudeSettings, want: Any) -> Iterator[Finding]:
        yield from check(settings, want)
        if settings.view.platform == "windows" and settings.view.scope == "machine":
            yield limit("policies in the Windows registry are not read")
        for source in settings.remote:
            rest = [e.only(("env",)) if e.name == "managed" else e for e in settings.layers]
            replaced = ClaudeSettings(settings.view, [*rest, source], settings.config_dir)
            for finding in check(replaced, want):
                if finding.status is Status.FAIL:
                    yield unknown(f"if {source.at().locate()} applies, {finding.message}")

    return checked
