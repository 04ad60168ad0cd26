"""The stores that both tools have."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Store
from agent_enforce_plugins._common.gemini_family.layers import FamilySettings, in_folder


def chosen_path(settings: FamilySettings, variable: str | None, *key: str) -> Path | None:
    """The variable beats the key."""
    from_variable = variable and settings.variable(variable).value
    text = from_variable or (settings.get(*key).value if key else None)
    if not (text and isinstance(text, str)):
        return None
    return in_folder(settings.expand(text), settings.view.cwd, settings.view.home)


def telemetry_file(settings: FamilySettings, prefix: str) -> Iterator[Store]:
    """It holds prompts, unless told otherwise."""
    if path := chosen_path(settings, f"{prefix}_TELEMETRY_OUTFILE", "telemetry", "outfile"):
        switch = settings.variable(f"{prefix}_TELEMETRY_ENABLED").value
        by_key = settings.flag("telemetry", "enabled", default=False).value
        yield Store("telemetry file", path, switch in ("true", "1") if switch else by_key)
