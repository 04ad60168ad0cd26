"""Which files Gemini CLI reads, and what it takes from each."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from agent_enforce.api import Check, Finding, Layer, Merge, Role, Route, View, limit, violations
from agent_enforce_plugins._common.dotenv import read_dotenv
from agent_enforce_plugins._common.gemini_family.launch import Launch
from agent_enforce_plugins._common.gemini_family.layers import (
    AT_HOME,
    COMMON_MERGES,
    TRUST_LEVELS,
    FamilySettings,
    resolved,
    settings_file,
    system_files,
    trust_rules,
    trusted_by_longest_path,
)
from agent_enforce_plugins._common.gemini_family.options import EXCLUDED_VARIABLES
from agent_enforce_plugins.gemini_cli import options
from agent_enforce_plugins.gemini_cli.policy_files import insecure, policy_files, system_folder

EDITOR_FOLDERS = "GEMINI_CLI_IDE_WORKSPACE_PATH"
SIGN_IN_VARIABLES = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_LOCATION",
)
LAUNCH = Launch(
    distrust="workspace settings count only once the folder is trusted, and not under --skip-trust",
    moving_variables=r"GEMINI_CLI_(HOME|SYSTEM_\w+_PATH|TRUST\w+)|GEMINI_RESTRICTED_MODE",
    sandbox=options.WHOLE_SANDBOX,
)


class GeminiSettings(FamilySettings):
    merges = COMMON_MERGES | {
        ("adminPolicyPaths",): Merge.UNION,
        ("context", "fileFiltering", "customIgnoreFilePaths"): Merge.UNION,
        ("extensions", "disabled"): Merge.UNION,
        ("hooksConfig", "disabled"): Merge.UNION,
        ("mcp", "excluded"): Merge.UNION,
        ("policyPaths",): Merge.UNION,
    }

    @cached_property
    def on_this_machine(self) -> "GeminiSettings":
        """Return the settings with all layers that this run can see, which a fix must respect."""
        return self if self.view.widest is self.view else load(self.view.widest)

    @property
    def servers(self) -> dict[str, dict[str, Any]]:
        """Return the MCP servers that the settings define, by name."""
        defined = self.merged.get("mcpServers")
        entries = defined.items() if isinstance(defined, dict) else ()
        return {name: server for name, server in entries if isinstance(server, dict)}

    @property
    def editor_folders(self) -> list[str]:
        """Return the folders that its editor extension adds to the workspace."""
        separator = ";" if self.view.platform == "windows" else ":"
        folders = (self.variable(EDITOR_FOLDERS).value or "").split(separator)
        return [each for each in folders if each.strip()]


def load(view: View) -> GeminiSettings:
    config_dir = view.cwd / (view.env.get("GEMINI_CLI_HOME") or view.home) / ".gemini"
    defaults, system = system_files(view, system_folder(view), "GEMINI_CLI_SYSTEM")
    files = [
        _system_file(view, "system defaults", defaults),
        settings_file(view, "user", config_dir / "settings.json", Role.USER, bom=False),
        settings_file(
            view, "workspace", view.cwd / ".gemini/settings.json", Role.SHARED, bom=False
        ),
        _system_file(view, "system", system),
    ]
    environment = Layer("environment", {"env": dict(view.env)})

    def with_variables(layers: list[Layer], *dotenv: Layer) -> GeminiSettings:
        env = {n: v for each in (*dotenv, environment) for n, v in each.get("env").items()}
        expand = partial(_expand, env)
        taken = [_migrated(resolved(each, expand, coerce=True)) for each in layers]
        return GeminiSettings(view, taken, config_dir, [*dotenv, environment], expand)

    distrust, trust_file = _distrust(with_variables(files[:2] + files[3:]))
    files[2] = files[2]._replace(ignored=AT_HOME if view.cwd == config_dir.parent else distrust)
    settings = with_variables(files, *_dotenv(with_variables(files), trusted=not distrust))
    others = [*trust_file, *(layer for _, layer in policy_files(settings))]
    settings.layers[:0] = [each.only() for each in others if each.rejection]
    return settings


def _expand(env: Mapping[str, str], text: str) -> str:
    def value(match: re.Match[str]) -> str:
        found = env.get(match[1] or match[2])
        if match[3] is not None:
            return found or match[3]
        return match[0] if found is None else found

    return re.sub(r"\$(?:(\w+)|\{(\w+)(?::-([^}]{0,4096}+))?\})", value, text)


def _migrated(layer: Layer) -> Layer:
    """Return the layer with its old keys under their new names, unless the new one is set."""
    disabled = layer.get("general", "disableAutoUpdate")
    plan = layer.get("experimental", "plan")
    old = {
        "plan": {"enabled": plan} if isinstance(plan, bool) else None,
        "enableAutoUpdate": not disabled if isinstance(disabled, bool) else None,
        "defaultApprovalMode": layer.get("tools", "approvalMode"),
    }
    moved = {name: value for name, value in old.items() if value is not None}
    general = layer.get("general") or {}
    if not moved or not isinstance(general, dict):
        return layer
    return layer._replace(data=layer.data | {"general": moved | general})


def _system_file(view: View, name: str, path: Path) -> Layer:
    layer = settings_file(view, name, path, Role.MANAGED, bom=False)
    why = insecure(view, path) if layer.exists else None
    return layer._replace(ignored=why, rejection=None) if why else layer


def _distrust(settings: GeminiSettings) -> tuple[str | None, list[Layer]]:
    """Return why the folder is not trusted or else None, and the trust file if it was read."""
    view = settings.view
    for name, value in (
        ("GEMINI_RESTRICTED_MODE", "true"),
        ("GEMINI_CLI_TRUST_WORKSPACE", "false"),
    ):
        if view.env.get(name) == value:
            return f"{name} is {value}", []
    asks = settings.is_on(options.FOLDER_TRUST)
    if not (view.installed and asks) or view.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return None, []
    moved = view.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    path = view.cwd / (moved or settings.config_dir / "trustedFolders.json")
    file = settings_file(view, "trust", path, Role.PRIVATE, bom=False)
    shape = {"additionalProperties": {"enum": TRUST_LEVELS}}
    file = file.rejected(violations(file.data, shape), fatal=True)
    if trusted_by_longest_path(trust_rules(view, file)):
        return None, [file]
    return "the folder is not trusted", [file]


def _dotenv(settings: GeminiSettings, *, trusted: bool) -> list[Layer]:
    """Return the `.env` file that it loads, if any. It loads only the nearest one."""
    view, home = settings.view, settings.config_dir.parent
    local = not settings.is_on(options.IGNORE_LOCAL_DOTENV)
    paths = []
    for folder in (view.cwd, *view.cwd.parents, home):
        if trusted:
            paths.append(folder / ".gemini/.env")
        if local or folder == home:
            paths.append(folder / ".env")
    found = (read_dotenv(view, path) for path in paths if view.exists(path))
    layer = next((each for each in found if each.exists), None)
    if layer is None or layer.document is None:
        return []
    own = ".gemini" in str(layer.document.path)
    excluded = [] if own else settings.strings(EXCLUDED_VARIABLES)
    loaded = {
        name: value
        for name, value in layer.get("env", default={}).items()
        if (trusted or name in SIGN_IN_VARIABLES) and name not in excluded
    }
    return [layer._replace(data={"env": loaded})]


def not_trusted_yet() -> Finding:
    message = "once it is trusted, or under --skip-trust, this folder's files and .env load"
    return limit(message, route=Route.TRUST, code="not-trusted-yet")


def with_launch_limits(check: Check) -> Check:
    def checked(settings: GeminiSettings, want: Any) -> Iterator[Finding]:
        findings = list(check(settings, want))
        yield from findings
        if findings and not settings.trusted:
            yield not_trusted_yet()

    return LAUNCH.wrap_check(checked)
