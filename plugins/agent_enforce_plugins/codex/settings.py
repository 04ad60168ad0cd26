"""How Codex merges its layers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agent_enforce.api import Finding, Key, Layer, Setting, Settings, View, limit

ENV_POLICY = "shell_environment_policy"
LIST_FORM = ("exclude", "include_only")
MEMORY_FLAG, MEMORY_ALIAS = ("features", "memories"), ("features", "memory_tool")
CONSTRAINTS = "requirements"


class CodexSettings(Settings):
    def __init__(self, view: View, layers: Iterable[Layer], codex_home: Path) -> None:
        super().__init__(view, layers)
        self.codex_home = codex_home

    def named(self, name: str) -> Layer:
        return next(layer for layer in self.layers if layer.name == name)

    def required(self, *key: str) -> Setting:
        """A constraint, as written in the highest requirements layer that has it."""
        for layer in reversed(self.layers):
            value = layer.get(CONSTRAINTS, *key)
            if layer.name == "requirements" and layer.active and value is not None:
                return Setting(key, value, layer)
        return Setting(key, None, None)

    def in_another_repository(self) -> "CodexSettings":
        """What a session gets that shares this one's Codex home, but not its project files."""
        layers = (layer for layer in self.layers if layer.name != "project")
        return CodexSettings(self.view, layers, self.codex_home)

    @property
    def strongest_config(self) -> Layer:
        """The managed file for what requirements cannot hold."""
        return self.named("system" if self.view.platform == "windows" else "managed")

    def weak_lock(self, what: str) -> list[Finding]:
        """The limit of a lock in `strongest_config`, where that ranks below the user's file."""
        if self.view.platform != "windows":
            return []
        return [limit(f"on Windows {what} is only a default, which a user can override")]

    def get(self, *key: str, default: Any = None) -> Setting:
        setting = super().get(*key, default=default)
        if key == MEMORY_FLAG and (alias := super().get(*MEMORY_ALIAS)).value is not None:
            return alias  # the old name wins, from whichever layer
        return setting

    def merge(self, low: Any, high: Any, key: Key) -> Any:
        if isinstance(low, dict) and isinstance(high, dict):
            if key == (ENV_POLICY,):
                discarded = _discarded_by(high)
                low = {name: value for name, value in low.items() if name not in discarded}
            elif key == (ENV_POLICY, "filters"):
                repeated = {pattern.lower() for pattern in high}
                low = {name: value for name, value in low.items() if name.lower() not in repeated}
        return super().merge(low, high, key)


def _discarded_by(policy: dict[str, Any]) -> tuple[str, ...]:
    """One form of patterns, even if empty, discards the other form in the layers below."""
    if "filters" in policy:
        return LIST_FORM
    return ("filters",) if any(name in policy for name in LIST_FORM) else ()


def as_constraints(layer: Layer) -> Layer:
    """A requirements file as a top layer: the values that it forces, and the rest set aside."""
    features = layer.get("features") or layer.get("feature_requirements") or {}
    if not isinstance(features, dict):
        features = {}
    flag = features.get("memory_tool", features.get("memories"))
    forced = layer.only(("allow_login_shell",), ("features",))
    data = {**forced.data, "features": features, CONSTRAINTS: layer.data}
    if flag is not None:
        data["features"] = {**features, "memories": flag, "memory_tool": flag}
    return forced._replace(data=data if layer.data else {})
