"""Which files Claude Code reads, and what it takes from each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Check,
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
CONTENT_IN_TELEMETRY = (
    "OTEL_LOG_ASSISTANT_RESPONSES",
    "OTEL_LOG_RAW_API_BODIES",
    "OTEL_LOG_SYSTEM_PROMPTS",
    "OTEL_LOG_TOOL_CONTENT",
    "OTEL_LOG_TOOL_DETAILS",
    "OTEL_LOG_USER_PROMPTS",
)
_NOT_FROM_A_REPOSITORY: list[Key] = [
    ("sandbox", "credentials", "preset"),
    ("sandbox", "filesystem", "disabled"),
    ("env", "CLAUDE_CONFIG_DIR"),
    ("env", "CLAUDE_CODE_ENABLE_TELEMETRY"),
    ("env", "CLAUDE_CODE_REMOTE_MEMORY_DIR"),
    ("env", "CLAUDE_CODE_SAFE_MODE"),
    ("env", "CLAUDE_CODE_SIMPLE"),
    ("env", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"),
    ("env", "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE"),
    ("env", "CLAUDE_MEMORY_STORES"),
    *(("env", name) for name in CONTENT_IN_TELEMETRY),
]
_WORDS = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}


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
        self.start = view.anchors.cwd
        """The folder that relative paths begin at."""
        self.remote: Layer | None = None
        """A managed source that would replace the managed files, if Claude Code applies it."""

    def named(self, *names: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.name in names and layer.active]

    @property
    def managed_file(self) -> Layer:
        return next(layer for layer in self.layers if layer.name == "managed")

    def remembered(self, key: str) -> Setting:
        """A key of ~/.claude.json, where Claude Code keeps its own state."""
        state = next(layer for layer in self.layers if layer.name == "state")
        value = state.document.data.get(key) if state.document else None
        return Setting((key,), value, None if value is None else state)

    def variable(self, name: str) -> Setting:
        """The `env` block of any file beats the shell."""
        return self.get("env", name)

    def from_a_subfolder(self) -> "ClaudeSettings":
        """Claude Code looks for the shared file in the folder that it starts in, and no higher."""
        root_local = _root_local(self.view)

        def stays(layer: Layer) -> bool:
            if layer.document and layer.name in ("project", "local"):
                return layer.document.path == root_local
            return True

        elsewhere = ClaudeSettings(self.view, filter(stays, self.layers), self.config_dir)
        elsewhere.start = f"{self.view.anchors.root}/.any-subfolder"
        return elsewhere


def switch(value: Any) -> bool | None:
    """A variable as Claude Code reads it: on, off, or neither."""
    while isinstance(value, list) and len(value) == 1:  # JavaScript's String() unwraps these
        value = value[0]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _WORDS.get(str(value).strip().lower())


def from_any_folder(
    settings: ClaudeSettings, verdict: Callable[[ClaudeSettings], Iterable[Finding]]
) -> Iterator[Finding]:
    """The verdict for this start. What fails only for a start in a subfolder is a limit."""
    here = list(verdict(settings))
    yield from here
    if any(finding.status is Status.FAIL for finding in here):
        return
    for finding in verdict(settings.from_a_subfolder()):
        if finding.status is Status.FAIL:
            closing = finding.fix if settings.view.scope == "machine" else None
            yield limit(f"after a start in a subfolder, {finding.message}", closing)


def load(view: View) -> ClaudeSettings:
    moved = view.env.get("CLAUDE_CONFIG_DIR")
    config_dir = view.cwd / moved if moved else view.home / ".claude"
    state = (config_dir if moved else view.home) / ".claude.json"
    if view.exists(config_dir / ".config.json"):  # the older name, which still wins
        state = config_dir / ".config.json"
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
    own = [each.without(*_NOT_FROM_A_REPOSITORY) for each in _repository_files(view, config_dir)]
    layers = [*below, *own, *managed]
    if switch(view.env.get("CLAUDE_CODE_RESTRICTED")):
        dropped, why = ("user", "project", "local"), "CLAUDE_CODE_RESTRICTED is set"
        layers = [each._replace(ignored=why) if each.name in dropped else each for each in layers]
    settings = ClaudeSettings(view, layers, config_dir)
    remote = view.layer("managed", config_dir / "remote-settings.json", Role.PRIVATE, Json())
    sources = [remote, *managed_preferences(view, "com.anthropic.claudecode")]
    if source := next((each for each in sources if each.data), None):
        settings.remote = _valid_fields(source)._replace(name="managed")
    return settings


def _settings_file(view: View, name: str, path: Path, role: Role) -> Layer:
    layer = view.layer(name, path, role, Json())
    return layer.rejected(violations(layer.data, load_shape(_SHAPE))) if layer.data else layer


def _repository_files(view: View, config_dir: Path) -> Iterator[Layer]:
    shared, local_here = view.cwd / ".claude/settings.json", view.cwd / _LOCAL_FILE
    local = _root_local(view) or local_here
    if shared != config_dir / "settings.json":  # started at home, that is the user's file
        yield _settings_file(view, "project", shared, Role.SHARED)
    if local_here != local:
        extra = _settings_file(view, "local", local_here, Role.LOCAL)
        if extra.exists:
            yield extra
    yield _settings_file(view, "local", local, Role.LOCAL)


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


def under_any_management(check: Check) -> Check:
    """No file shows whether a server's or an MDM's settings apply, so pass only if both ways do."""

    def checked(settings: ClaudeSettings, want: Any) -> Iterator[Finding]:
        yield from check(settings, want)
        yield limit("flags such as --settings and --setting-sources can change the result")
        if settings.view.platform == "windows" and settings.view.scope == "machine":
            yield limit("policies in the Windows registry are not read")
        if source := settings.remote:
            rest = [e.only(("env",)) if e.name == "managed" else e for e in settings.layers]
            replaced = ClaudeSettings(settings.view, [*rest, source], settings.config_dir)
            for finding in check(replaced, want):
                if finding.status is Status.FAIL:
                    yield unknown(f"if {source.at().locate()} applies, {finding.message}")

    return checked
