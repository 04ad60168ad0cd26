"""The sandbox around the Bash tool: whether it is really on, and which files it hides."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_enforce.api import (
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Glob,
    Layer,
    PathPattern,
    Role,
    Status,
    fails,
    limit,
    path_glob,
    unsupported,
)
from agent_enforce_plugins.claude_code.layers import ClaudeSettings
from agent_enforce_plugins.claude_code.read_rules import (
    absolute_glob,
    by_layer,
    glob_for,
    read_rules,
)

_FILES = ("sandbox", "credentials", "files")
_STRICT = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
_PRESET = ("~/.ssh", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.gnupg")
NO_SANDBOX = unsupported("it has no sandbox on native Windows", "run Claude Code under WSL 2")


def state(settings: ClaudeSettings) -> list[Finding]:
    """What keeps commands from being sandboxed, and the limits of the sandbox if nothing does."""
    view = settings.view
    if view.platform == "windows" and view.scope == "machine":
        return [NO_SANDBOX]
    enabled = settings.get("sandbox", "enabled", default=False)
    if enabled.value is not True:
        return [fails("its sandbox is off", settings.blame(enabled), _switch_on(settings))]
    findings = list(_excluded_commands(settings))
    if not settings.get("sandbox", "failIfUnavailable", default=False).value:
        needs_programs = view.installed and view.platform == "linux"
        if needs_programs and not (view.which("bwrap") and view.which("socat")):
            message = "bwrap or socat is missing, so commands run without the sandbox"
            findings.append(fails(message, enabled.at(), advice="install bubblewrap and socat"))
        else:
            findings.append(limit("where the sandbox cannot start, commands run without it"))
    if settings.get("sandbox", "allowUnsandboxedCommands", default=True).value is not False:
        findings.append(limit("the model may ask to run a command outside the sandbox"))
    return findings


def _switch_on(settings: ClaudeSettings) -> Fix | None:
    if not settings.assign(settings.get("sandbox", "enabled"), True):
        return None
    edits = []
    for key, wanted in _STRICT.items():
        setting = settings.get("sandbox", key)
        if setting.value != wanted:
            edits += settings.assign(setting, wanted)
    return Fix("switch the sandbox on", edits, unsafe=True)


def holds_commands(findings: list[Finding]) -> bool:
    return all(finding.status is None for finding in findings)


def _excluded_commands(settings: ClaudeSettings) -> Iterator[Finding]:
    key = ("sandbox", "excludedCommands")
    strict = settings.get("sandbox", "allowUnsandboxedCommands")
    layers = [say.layer for say in settings.says(*key) if say.value and say.layer]
    if _managed_says(settings, "allowManagedExcludedCommandsOnly"):
        layers = [layer for layer in layers if layer.name == "managed"]
    elif strict.value is False and strict.layer and strict.layer.name == "managed":
        layers = [layer for layer in layers if layer.name not in ("project", "local")]
    if layers:
        removable = all(map(settings.view.may_write, layers))
        removals = [layer.remove(key) for layer in layers] if removable else []
        fix = Fix("remove sandbox.excludedCommands", removals, unsafe=True)
        yield fails(
            "some commands run outside its sandbox", [each.at(*key) for each in layers], fix
        )


def _managed_says(settings: ClaudeSettings, *key: str) -> bool:
    """A lock that counts only in managed settings."""
    setting = settings.get("sandbox", *key)
    return bool(setting.value and setting.layer and setting.layer.name == "managed")


class _Entry(NamedTuple):
    glob: Glob
    layer: Layer | None = None
    final: bool = False
    """No `allowRead` reopens it."""

    def depth(self, path: str) -> int:
        """The length of the longest part of `path` that it matches; 0 for none."""
        cuts = (index for index, char in enumerate(f"{path}/") if char == "/")
        return max((cut for cut in cuts if self.glob.matches(path[:cut])), default=0)


def _glob(text: str, base: str, home: str) -> Glob:
    """Unlike in a Read rule, `/x` is absolute, case counts, and `x` is the top level only."""
    if text == "~" or text.startswith("~/"):
        base, text = home, text[2:]
    elif text.startswith("/"):
        base, text = "/", text.lstrip("/")
    text = posixpath.normpath(re.sub(r"\[([!^])", r"[\\\1", text.removesuffix("/**")) or ".")
    while (first := text.partition("/")[0]) in (".", ".."):
        if first == "..":
            base = posixpath.dirname(base)
        text = text.partition("/")[2]
    if base == "/" and text.startswith("*"):  # it will not search the whole disk
        return Glob(("\0",))
    return path_glob(text).under(base) if text else Glob(tuple(base))


def _entries(settings: ClaudeSettings, *key: str, final: bool = False) -> Iterator[_Entry]:
    anchors = settings.view.anchors
    for say in settings.says("sandbox", *key):
        in_user_file = say.layer and say.layer.role is Role.USER
        base = settings.config_dir.as_posix() if in_user_file else settings.start
        for item in say.value or ():
            if isinstance(item, str) or item.get("mode") == "deny":
                text = item if isinstance(item, str) else item["path"]
                yield _Entry(_glob(text, base, anchors.home), say.layer, final)


def _denials(settings: ClaudeSettings) -> Iterator[_Entry]:
    anchors = settings.view.anchors
    yield from _entries(settings, "credentials", "files", final=True)
    yield from _entries(settings, "filesystem", "denyRead")
    for layers in by_layer(settings):
        for base, pattern in read_rules(settings, layers, settings.start):
            yield _Entry(_glob(f"./{pattern}", base or settings.start, anchors.home), layers[0])
    if settings.get("sandbox", "credentials", "preset").value != "none":
        yield from (_Entry(_glob(text, "/", anchors.home)) for text in _PRESET)


def check_paths(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Finding]:
    findings = state(settings)
    for finding in findings:
        if finding.status is Status.FAIL:
            finding = finding._replace(message=f"{finding.message}, so the shell can read them")
        yield finding
    if not holds_commands(findings):
        return
    disabled = settings.get("sandbox", "filesystem", "disabled")
    if disabled.value:
        fix = Fix("let the sandbox guard files", settings.assign(disabled, False), unsafe=True)
        yield fails("its sandbox does not guard files", disabled.at(), fix)
        return
    denials = list(_denials(settings))
    allowances = list(_entries(settings, "filesystem", "allowRead"))
    if _managed_says(settings, "filesystem", "allowManagedReadPathsOnly"):
        allowances = [each for each in allowances if each.layer and each.layer.name == "managed"]

    def blocks(path: str) -> bool:
        """The deepest entry wins, and `allowRead` wins a tie."""
        allowed = max((each.depth(path) for each in allowances), default=0)
        return any(each.depth(path) > (0 if each.final else allowed) for each in denials)

    coverage = paths.coverage(settings.view, blocks, [each.glob for each in allowances])
    target = settings.target(among=settings.named("project", "local"))
    edits = _deny_files(settings, target, coverage.missing) if target else []
    places = [
        each.layer.at("sandbox", "filesystem", "allowRead") for each in allowances if each.layer
    ]
    fix = Fix("add them to sandbox.credentials.files", edits)
    yield from coverage.findings("its shell", places if coverage.gaps else (), fix)
    yield limit("MCP servers and hooks run outside the sandbox, and git may hold a copy of a file")


def _deny_files(settings: ClaudeSettings, target: Layer, patterns: list[PathPattern]) -> list[Edit]:
    def spelled(pattern: PathPattern) -> str:
        if pattern.in_home:
            return f"~/{glob_for(pattern)}"
        if target.role is Role.LOCAL and settings.view.scope == "machine":
            return absolute_glob(settings.view.anchors.root, pattern)
        return f"./{glob_for(pattern)}"

    entries = [{"path": spelled(pattern), "mode": "deny"} for pattern in patterns]
    return target.append(_FILES, *(e for e in entries if e not in target.get(*_FILES, default=[])))


def lock_on(settings: ClaudeSettings) -> Iterator[Edit | Finding]:
    for key, value in {**_STRICT, "allowManagedExcludedCommandsOnly": True}.items():
        yield settings.managed_file.set(("sandbox", key), value)
    if settings.view.platform == "linux":
        yield limit("the sandbox needs bwrap and socat; without them Claude Code does not start")


def lock_paths(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Edit | Finding]:
    if settings.view.platform == "windows":
        yield NO_SANDBOX
        return
    yield from lock_on(settings)
    yield settings.managed_file.set(("sandbox", "filesystem", "disabled"), False)
    yield from _deny_files(settings, settings.managed_file, paths.denials)
    if not all(pattern.in_home for pattern in paths.denials):
        yield limit(
            "the shell is kept from repository paths only below the folder that it starts in"
        )
