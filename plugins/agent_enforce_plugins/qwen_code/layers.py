"""Which files Qwen Code reads, and what it takes from each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Check,
    Edit,
    Finding,
    Json,
    Layer,
    Merge,
    Option,
    Place,
    Requirements,
    Role,
    Setting,
    Status,
    View,
    dotted,
    fails,
)
from agent_enforce_plugins._common.dotenv import read_dotenv
from agent_enforce_plugins._common.gemini_family.launch import Launch
from agent_enforce_plugins._common.gemini_family.layers import (
    AT_HOME,
    COMMON_MERGES,
    FamilySettings,
    in_folder,
    resolved,
    settings_file,
    system_files,
    trust_rules,
    trusted_by_deepest_folder,
)
from agent_enforce_plugins._common.gemini_family.options import EXCLUDED_TOOLS, EXCLUDED_VARIABLES
from agent_enforce_plugins.qwen_code import options
from agent_enforce_plugins.qwen_code.versions import migrated, versioned, versioned_fix

AFTER_REDUCED_MODE = "its memory, hooks and servers come back too"
_NOT_FROM_A_PROJECT = (
    r"QWEN_(HOME|RUNTIME_DIR|SANDBOX\w*|AGENT_EXECUTION_BACKEND"
    r"|CODE_\w+_PATH|CODE_MEMORY_PROJECT_SCOPE|CODE_ENABLE_WORKFLOWS)"
)
LAUNCH = Launch(
    distrust="with folder trust switched on, an unlisted folder's settings are dropped",
    moving_variables=r"QWEN_CODE_SYSTEM_\w+_PATH",
    sandbox=options.WHOLE_SANDBOX,
)


class QwenSettings(FamilySettings):
    merges = COMMON_MERGES | {
        ("env", "*"): Merge.REPLACE,
        ("mcp", "allowed"): Merge.CONCATENATE,
        ("mcp", "excluded"): Merge.CONCATENATE,
        ("permissions", "allow"): Merge.UNION,
        ("permissions", "ask"): Merge.UNION,
        ("permissions", "deny"): Merge.UNION,
        ("skills", "directories"): Merge.UNION,
        ("skills", "disabled"): Merge.UNION,
        ("skills", "disabledLevels"): Merge.UNION,
        ("slashCommands", "disabled"): Merge.UNION,
        ("tools", "disabled"): Merge.UNION,
    }

    @property
    def reduced_mode(self) -> Setting | None:
        """Return the variable that starts safe or bare mode, if one does.

        Both modes drop memory and all deny rules.
        """
        return self._switched_on("QWEN_CODE_SAFE_MODE") or self.bare_mode

    @property
    def bare_mode(self) -> Setting | None:
        """Return the variable that starts bare mode, in which no settings file is read."""
        return self._switched_on("QWEN_CODE_SIMPLE")

    def _switched_on(self, name: str) -> Setting | None:
        variable = self.variable(name)
        is_on = str(variable.value).strip().lower() in ("1", "true", "yes", "on")
        return variable if is_on else None

    @property
    def deny_rules(self) -> list[str]:
        return self.strings(options.DENY_RULES) + self.strings(EXCLUDED_TOOLS)

    def lacks_tool(self, names: Sequence[str]) -> bool:
        """Return whether a tool, which goes by these names, is denied or disabled as a whole."""
        disabled = self.strings(options.DISABLED_TOOLS)
        return any(rule.strip() in names for rule in self.deny_rules) or names[0] in disabled

    def blame(self, setting: Setting) -> list[Place]:
        """Return the usual places, and those where the key does nothing outside its section."""
        places = super().blame(setting)
        if len(setting.key) > 1:
            note = f"no such key; nest it in {setting.key[0]}"
            for layer in self.layers:
                strays = {dotted(setting.key), str(setting.key[-1])}.intersection(layer.data)
                places += [layer.at(name, note=note) for name in sorted(strays)]
        return places

    def locked(self, *values: tuple[Option, Any]) -> Iterator[Edit]:
        return versioned(super().locked(*values))

    def lock(self, rows: Requirements) -> Iterator[Edit | Finding]:
        """Yield the rows' lock, in a file that Qwen Code need not rewrite."""
        steps = list(rows.lock(self))
        yield from versioned(each for each in steps if isinstance(each, Edit))
        yield from (each for each in steps if isinstance(each, Finding))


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
    layers = [resolved(migrated(each), expand, coerce=False) for each in files]
    above = QwenSettings(view, layers[:2] + layers[3:], config_dir, [], expand)
    distrust, trust_file = _distrust(above, env)
    layers[2] = layers[2]._replace(ignored=AT_HOME if view.cwd == view.home else distrust)
    layers[:0] = [each.only() for each in trust_file if each.rejection]
    project = [] if distrust else _project_dotenv(view)
    variables = _variables(QwenSettings(view, layers, config_dir, [], expand), home_files, project)
    return QwenSettings(view, layers, config_dir, variables, expand)


def _expand(env: Mapping[str, str], text: str) -> str:
    return re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda m: env.get(m[1] or m[2], m[0]), text)


def _home(view: View) -> tuple[Path, list[Layer]]:
    """Return the user's folder, and the user's `.env` files with the strongest first.

    Those files can move the folder.
    """
    files = [read_dotenv(view, view.home / name) for name in (".qwen/.env", ".env")]
    layer_values = (view.env.get("QWEN_HOME"), *(each.get("env", "QWEN_HOME") for each in files))
    if moved := next(filter(None, layer_values), None):
        config_dir = in_folder(moved, view.cwd, view.home)
        return config_dir, [read_dotenv(view, config_dir / ".env"), *files]
    return view.home / ".qwen", files


def _workspace_file(view: View) -> Layer:
    path = view.cwd / ".qwen/settings.json"
    layer = view.layer("workspace", path, Role.SHARED, Json(comments=True))
    if rejection := layer.rejection:
        reason = f"{rejection.reason}; Qwen Code empties a file that it cannot parse"
        layer = layer._replace(rejection=rejection._replace(reason=reason))
    return layer.honouring(options.ALL)


def _distrust(settings: QwenSettings, env: Mapping[str, str]) -> tuple[str | None, list[Layer]]:
    """Return why the folder is not trusted or else None, and the trust file if it was read."""
    view = settings.view
    asks = settings.is_on(options.FOLDER_TRUST)
    if not (view.installed and asks):
        return None, []
    moved = env.get("QWEN_CODE_TRUSTED_FOLDERS_PATH")
    path = view.cwd / (moved or settings.config_dir / "trustedFolders.json")
    file = settings_file(view, "trust", path, Role.PRIVATE, bom=False)
    if trusted_by_deepest_folder(trust_rules(view, file)):
        return None, [file]
    return "folder trust is on, and the folder is not trusted", [file]


def _project_dotenv(view: View) -> list[Layer]:
    """Return the nearest `.env` file below the home folder, if there is one."""
    for folder in (view.cwd, *view.cwd.parents):
        if folder == view.home:
            break
        for path in filter(view.exists, (folder / ".qwen/.env", folder / ".env")):
            if (layer := read_dotenv(view, path)).exists:
                return [layer]
    return []


def _variables(settings: QwenSettings, home: list[Layer], project: list[Layer]) -> list[Layer]:
    """Return the layers of variables, weakest first. An empty value overrides nothing."""

    def offered(layer: Layer, *, barred: bool, excluded: list[str]) -> Layer:
        table = layer.get("env")
        values = {
            name: value
            for name, value in (table.items() if isinstance(table, dict) else ())
            if isinstance(value, str) and name not in excluded
            if not (barred and re.fullmatch(_NOT_FROM_A_PROJECT, name))
        }
        return layer._replace(data={"env": values})

    def in_own_folder(layer: Layer) -> bool:
        return bool(layer.document and layer.document.path.parent.name == ".qwen")

    excluded = settings.strings(EXCLUDED_VARIABLES)
    environment = Layer("environment", {"env": dict(settings.view.env)})
    sources = [
        *(offered(each, barred=True, excluded=[]) for each in settings.layers),
        *(offered(each, barred=False, excluded=[]) for each in reversed(home)),
        *(offered(e, barred=True, excluded=[] if in_own_folder(e) else excluded) for e in project),
        offered(environment, barred=False, excluded=[]),
    ]
    filled = [{name: text for name, text in e.get("env").items() if text} for e in sources]
    return sources + [e._replace(data={"env": env}) for e, env in zip(sources, filled, strict=True)]


def with_launch_limits(check: Check) -> Check:
    def checked(settings: QwenSettings, want: Any) -> Iterator[Finding]:
        findings = list(LAUNCH.wrap_check(check)(settings, want))
        for finding in findings:
            yield finding._replace(fix=finding.fix and versioned_fix(finding.fix))
        if all(each.code != "reduced-mode" for each in findings):
            yield from _lost_in_bare_mode(settings, check, want, findings)

    return checked


def _lost_in_bare_mode(
    settings: QwenSettings, check: Check, want: Any, findings: list[Finding]
) -> Iterator[Finding]:
    """Yield a failure if bare mode is on, and the rule fails without the settings files."""
    mode = settings.bare_mode
    if mode is None:
        return
    emptied = [layer._replace(data={}) for layer in settings.layers]
    variables = settings.variables.layers
    bare = QwenSettings(settings.view, emptied, settings.config_dir, variables, settings.expand)
    known = {each.identity for each in findings if each.status is Status.FAIL}
    for each in check(bare, want):
        if each.status is Status.FAIL and each.identity not in known:
            message = f"QWEN_CODE_SIMPLE drops every settings file, so {each.message}"
            fix = settings.unset(mode).with_consequences(AFTER_REDUCED_MODE)
            yield fails(message, mode.at(), fix, "unset it", code="reduced-mode")
            return
