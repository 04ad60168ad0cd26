"""Which files Qwen Code reads, and what it takes from each."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from agent_enforce.api import Check, Edit, Finding, Json, Key, Layer, Merge, Role, Setting, View
from agent_enforce_plugins._common.dotenv import read_dotenv
from agent_enforce_plugins._common.gemini_family.layers import (
    COMMON_MERGES,
    FamilySettings,
    in_folder,
    resolved,
    settings_file,
    start_limits,
    system_files,
    trust_rules,
)
from agent_enforce_plugins.qwen_code.versions import migrated, versioned

_NOT_FROM_A_WORKSPACE: list[Key] = [
    ("goals", "modelProposed"),
    ("memory", "mem0"),
    ("outboundCorrelation", "allowDynamicHeaderValues"),
    ("security", "allowPrivateNetworkHooks"),
    ("security", "allowedInsecureVoiceBaseUrls"),
    ("serve", "tokenQr"),
    ("tools", "executionSandbox"),
    ("tools", "workflowsEnabled"),
]
_GEMINIS_ONLY: list[Key] = [
    ("security", "disableYoloMode"),
    ("security", "environmentVariableRedaction"),
]
_NOT_FROM_A_PROJECT = r"QWEN_(HOME|RUNTIME_DIR|CODE_\w+_PATH|CODE_MEMORY_PROJECT_SCOPE)"


class QwenSettings(FamilySettings):
    merges = COMMON_MERGES | {
        ("env", "*"): Merge.REPLACE,
        ("mcp", "allowed"): Merge.CONCATENATE,
        ("mcp", "excluded"): Merge.CONCATENATE,
        ("permissions", "allow"): Merge.UNION,
        ("permissions", "ask"): Merge.UNION,
        ("permissions", "deny"): Merge.UNION,
        ("slashCommands", "disabled"): Merge.UNION,
        ("tools", "disabled"): Merge.UNION,
    }

    @property
    def reduced_mode(self) -> Setting | None:
        """The variable that starts safe or bare mode, which drop memory and all deny rules."""
        found = map(self.variable, ("QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"))
        on = ("1", "true", "yes", "on")
        return next((each for each in found if str(each.value).strip().lower() in on), None)

    def locked(self, values: Mapping[Key, Any]) -> Iterator[Edit]:
        return versioned(self.named("system").set(key, value) for key, value in values.items())


def load(view: View) -> QwenSettings:
    config_dir, home_files = _home(view)
    env = {n: v for each in reversed(home_files) for n, v in each.get("env", default={}).items()}
    env |= view.env
    expand = partial(_expand, env)
    folder = view.system(
        linux="/etc/qwen-code",
        macos="/Library/Application Support/QwenCode",
        windows="C:/ProgramData/qwen-code",
    )
    defaults, system = system_files(view, folder, "QWEN_CODE_SYSTEM")
    files = [
        settings_file(view, "system defaults", defaults, Role.MANAGED, bom=True),
        settings_file(view, "user", config_dir / "settings.json", Role.USER, bom=True),
        _workspace_file(view),
        settings_file(view, "system", system, Role.MANAGED, bom=True),
    ]
    layers = [
        resolved(migrated(each), expand, coerce=False).without(*_GEMINIS_ONLY) for each in files
    ]
    above = QwenSettings(view, layers[:2] + layers[3:], config_dir, [], expand)
    distrust, trust_file = _distrust(above, env)
    at_home = "the home folder has no workspace settings" * (view.cwd == view.home)
    layers[2] = layers[2]._replace(ignored=at_home or distrust)
    layers[:0] = [each.only() for each in trust_file if each.rejection]
    project = [] if distrust else _project_dotenv(view)
    variables = _variables(QwenSettings(view, layers, config_dir, [], expand), home_files, project)
    return QwenSettings(view, layers, config_dir, variables, expand)


def _expand(env: Mapping[str, str], text: str) -> str:
    return re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda m: env.get(m[1] or m[2], m[0]), text)


def _home(view: View) -> tuple[Path, list[Layer]]:
    """The user's folder and `.env` files, strongest first. Those files can move the folder."""
    files = [read_dotenv(view, view.home / name) for name in (".qwen/.env", ".env")]
    says = (view.env.get("QWEN_HOME"), *(each.get("env", "QWEN_HOME") for each in files))
    if moved := next(filter(None, says), None):
        config_dir = in_folder(moved, view.cwd, view.home)
        return config_dir, [read_dotenv(view, config_dir / ".env"), *files]
    return view.home / ".qwen", files


def _workspace_file(view: View) -> Layer:
    path = view.cwd / ".qwen/settings.json"
    layer = view.layer("workspace", path, Role.SHARED, Json(comments=True))
    if rejection := layer.rejection:
        reason = f"{rejection.reason}; Qwen Code empties a file that it cannot parse"
        layer = layer._replace(rejection=rejection._replace(reason=reason))
    return layer.without(*_NOT_FROM_A_WORKSPACE)


def _distrust(settings: QwenSettings, env: Mapping[str, str]) -> tuple[str | None, list[Layer]]:
    """Why the folder is not trusted, if it is not, and the trust file if that was read."""
    view = settings.view
    asks = settings.flag("security", "folderTrust", "enabled", default=False).value
    if not (view.installed and asks):
        return None, []
    moved = env.get("QWEN_CODE_TRUSTED_FOLDERS_PATH")
    path = view.cwd / (moved or settings.config_dir / "trustedFolders.json")
    file = settings_file(view, "trust", path, Role.PRIVATE, bom=False)
    deepest = max(trust_rules(view, file), key=lambda r: (len(r[1].parts), not r[2]), default=None)
    why = "folder trust is on, and the folder is not trusted"
    return None if deepest and deepest[2] else why, [file]


def _project_dotenv(view: View) -> list[Layer]:
    """The nearest one short of the home folder."""
    for folder in (view.cwd, *view.cwd.parents):
        if folder == view.home:
            break
        for path in filter(view.exists, (folder / ".qwen/.env", folder / ".env")):
            if (layer := read_dotenv(view, path)).exists:
                return [layer]
    return []


def _variables(settings: QwenSettings, home: list[Layer], project: list[Layer]) -> list[Layer]:
    """Weakest first. An empty value overrides nothing."""

    def offered(layer: Layer, *, barred: bool, excluded: list[str]) -> Layer:
        table = layer.get("env")
        values = {
            name: value
            for name, value in (table.items() if isinstance(table, dict) else ())
            if value and isinstance(value, str) and name not in excluded
            if not (barred and re.fullmatch(_NOT_FROM_A_PROJECT, name))
        }
        return layer._replace(data={"env": values})

    def in_own_folder(layer: Layer) -> bool:
        return bool(layer.document and layer.document.path.parent.name == ".qwen")

    excluded = settings.strings("advanced", "excludedEnvVars")
    environment = Layer("environment", {"env": dict(settings.view.env)})
    return [
        *(offered(each, barred=True, excluded=[]) for each in settings.layers),
        *(offered(each, barred=False, excluded=[]) for each in reversed(home)),
        *(offered(e, barred=True, excluded=[] if in_own_folder(e) else excluded) for e in project),
        offered(environment, barred=False, excluded=[]),
    ]


def with_launch_limits(check: Check) -> Check:
    def checked(settings: QwenSettings, want: Any) -> Iterator[Finding]:
        findings = list(check(settings, want))
        for finding in findings:
            fix = finding.fix and finding.fix._replace(edits=list(versioned(finding.fix.edits)))
            yield finding._replace(fix=fix)
        yield from start_limits(
            findings, "with folder trust switched on, an unlisted folder's settings are dropped"
        )

    return checked
