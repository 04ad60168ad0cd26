"""Four layers of JSON, merged alike, in which strings may name variables."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Json,
    Key,
    Layer,
    Merge,
    Place,
    Role,
    Setting,
    Settings,
    Status,
    View,
    dotted,
    limit,
)

COMMON_MERGES: dict[Key, Merge] = {
    ("advanced", "excludedEnvVars"): Merge.UNION,
    ("context", "includeDirectories"): Merge.CONCATENATE,
    ("hooks", "*"): Merge.CONCATENATE,
    ("mcpServers", "*"): Merge.REPLACE,
    ("skills", "disabled"): Merge.UNION,
    ("tools", "exclude"): Merge.UNION,
}
TRUST_LEVELS = ("TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST")
_NO_SECRET = r"(?i)true|false|\d{1,4}[hdwm]|"


class FamilySettings(Settings):
    def __init__(
        self,
        view: View,
        layers: Iterable[Layer],
        config_dir: Path,
        variables: Iterable[Layer],
        expand: Callable[[str], str],
    ) -> None:
        super().__init__(view, layers)
        self.config_dir = config_dir
        """The user's own folder: `~/.gemini` or `~/.qwen`, unless it is moved."""
        self.variables = Settings(view, variables)
        """The process's environment and the `.env` files, each as `{"env": {...}}`."""
        self.expand = expand

    def named(self, name: str) -> Layer:
        """`system defaults`, `user`, `workspace` or `system`."""
        return next(layer for layer in self.layers if layer.name == name)

    @property
    def trusted(self) -> bool:
        return not self.named("workspace").ignored or self.view.cwd == self.view.home

    def variable(self, name: str) -> Setting:
        return self.variables.get("env", name)

    def flag(self, *key: str, default: bool) -> Setting:
        """A switch as JavaScript takes it: null is the default, and any text but "" is on."""
        setting = self.get(*key, default=default)
        value = default if setting.value is None else setting.value not in (False, "")
        return setting._replace(value=value)

    def strings(self, *key: str) -> list[str]:
        """The list in effect, with its variables expanded."""
        return [self.expand(text) for text in strings_in(self.get(*key).value)]

    def switch_off(self, switch: Setting) -> Fix:
        """A key is set to false. A variable is taken out of its file, if a fix may write that."""
        if switch.key[0] != "env":
            return Fix(f"set {dotted(switch.key)} to false", self.assign(switch, False))
        layer = switch.layer
        edits = [layer.remove(switch.key)] if layer and self.view.may_write(layer) else []
        return Fix(f"remove {switch.key[-1]}", edits, unsafe=True)

    def blame(self, setting: Setting) -> list[Place]:
        if setting.key[0] == "env":
            return setting.at("this beats every settings file")
        written = setting._replace(value=self.get(*map(str, setting.key)).value)
        if setting.value is True and isinstance(written.value, str):
            return setting.at("any text here counts as true")
        return super().blame(written)

    def merge(self, low: Any, high: Any, key: Key) -> Any:
        rule = self.merges.get(key) or self.merges.get((*key[:-1], "*"))
        if rule in (Merge.UNION, Merge.CONCATENATE) and isinstance(low, list):
            high = high if isinstance(high, list) else [high]
        return super().merge(low, high, key)


def strings_in(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def extend(layer: Layer, key: Key, items: Iterable[str]) -> list[Edit]:
    """As `Layer.append`, but a lone string that stands where the list belongs is kept."""
    written = layer.get(*key)
    return layer.append(key, *([written] if isinstance(written, str) else []), *items)


def settings_file(view: View, name: str, path: Path, role: Role, *, bom: bool) -> Layer:
    """A file without which the tool does not start, unless it is absent."""
    layer = view.layer(name, path, role, Json(comments=True, bom=bom, blank=False), fatal=True)
    document, rejection = layer.document, layer.rejection
    if rejection and document and document.problem and not document.problem.unreadable:
        reason = rejection.reason if (document.text or "").strip() else "it is empty; write {}"
        return layer._replace(rejection=rejection._replace(reason=reason))
    return layer


def system_files(view: View, folder: Path, prefix: str) -> tuple[Path, Path]:
    """The defaults and the settings, which the variables that start with `prefix` move."""
    settings = view.cwd / (view.env.get(f"{prefix}_SETTINGS_PATH") or folder / "settings.json")
    defaults = view.env.get(f"{prefix}_DEFAULTS_PATH") or settings.parent / "system-defaults.json"
    return view.cwd / defaults, settings


def resolved(layer: Layer, expand: Callable[[str], str], *, coerce: bool) -> Layer:
    """With variables expanded where that yields a switch or a period, since reports show values.

    Any other text stays as it is written; `FamilySettings.strings` expands it on demand.
    """

    def walk(value: Any, coerce: bool) -> Any:
        if isinstance(value, dict):
            return {n: walk(v, coerce and n not in ("env", "headers")) for n, v in value.items()}
        if not isinstance(value, str) or not re.fullmatch(_NO_SECRET, text := expand(value)):
            return value
        return {"true": True, "false": False}.get(text.lower(), text) if coerce else text

    return layer._replace(data=walk(layer.data, coerce))


def in_folder(text: str, cwd: Path, home: Path) -> Path:
    """A path from a setting, where `~` is home."""
    below_home = re.fullmatch(r"(?is)(?:~|%userprofile%)(?:[/\\]+(.*))?", text)
    path = home / (below_home[1] or "") if below_home else cwd / text
    return Path(os.path.normpath(str(path).replace("\0", "")))


def trust_rules(view: View, trust_file: Layer) -> Iterator[tuple[str, Path, bool]]:
    """Those that cover the starting folder: as written, the folder meant, and the verdict."""
    fold = str if view.platform == "linux" else str.lower
    for written, level in trust_file.data.items():
        if level in TRUST_LEVELS and "\0" not in written:
            path = view.cwd / written
            folder = view.resolve(path.parent if level == "TRUST_PARENT" else path)
            if Path(fold(str(view.cwd))).is_relative_to(fold(str(folder))):
                yield written, folder, level != "DO_NOT_TRUST"


def start_limits(findings: list[Finding], *more: str) -> Iterator[Finding]:
    """The ways to start that lose the repository's files, if a pass rests on those."""
    places = (place for each in findings if each.status is Status.PASS for place in each.places)
    if any(place.document and place.document.role is Role.SHARED for place in places):
        yield limit("a start in a subfolder does not read this folder's settings or ignore file")
        yield from map(limit, more)
