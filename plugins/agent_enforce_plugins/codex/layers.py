"""Which files Codex reads, and whether it trusts the project's."""

import binascii
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Check,
    Finding,
    Key,
    Layer,
    MalformedError,
    Role,
    Settings,
    Toml,
    View,
    Violation,
    limit,
)
from agent_enforce_plugins._common.plist import managed_preferences
from agent_enforce_plugins.codex.settings import CodexSettings, as_constraints
from agent_enforce_plugins.codex.validity import REQUIREMENTS_SHAPE, with_fatal_errors

_NOT_FROM_A_PROJECT: list[Key] = [
    ("apps_mcp_product_sku",),
    ("chatgpt_base_url",),
    ("experimental_realtime_webrtc_call_base_url",),
    ("experimental_realtime_ws_base_url",),
    ("features", "respect_system_proxy"),
    ("model_provider",),
    ("model_providers",),
    ("notify",),
    ("openai_base_url",),
    ("otel",),
    ("profile",),
    ("profiles",),
    ("responses_api_metadata",),
]


def load(view: View) -> CodexSettings:
    moved = view.env.get("CODEX_HOME")
    codex_home = view.resolve(view.cwd / moved) if moved else view.home / ".codex"
    program_data = view.env.get("PROGRAMDATA") or "C:/ProgramData"
    system = view.system(
        linux="/etc/codex", macos="/etc/codex", windows=f"{program_data}/OpenAI/Codex"
    )
    below = [
        view.layer("system", system / "config.toml", Role.MANAGED, Toml(), fatal=True),
        view.layer("user", codex_home / "config.toml", Role.USER, Toml(), fatal=True),
    ]
    above = list(_from_mdm(view, "MDM", "config_toml_base64"))
    if view.platform != "windows":
        legacy = system / "managed_config.toml"
        above = [view.layer("managed", legacy, Role.MANAGED, Toml(), fatal=True), *above]
    requirements = [
        view.layer(
            "requirements",
            system / "requirements.toml",
            Role.MANAGED,
            Toml(),
            REQUIREMENTS_SHAPE,
            fatal=True,
        ),
        *_from_mdm(view, "requirements", "requirements_toml_base64"),
    ]
    projects = _project_files(view, Settings(view, below + above), codex_home)
    layers = [*below, *projects, *above, *map(as_constraints, requirements)]
    return with_fatal_errors(CodexSettings(view, layers, codex_home))


def _from_mdm(view: View, name: str, key: str) -> Iterator[Layer]:
    for layer in managed_preferences(view, "com.openai.codex"):
        try:
            data = Toml().parse(binascii.a2b_base64(layer.get(key, default="")).decode())
        except (MalformedError, ValueError, TypeError):
            yield layer.rejected([Violation((key,), "must be TOML in base64")], fatal=True)
        else:
            yield layer._replace(name=name, data=data)


def _project_files(view: View, outside: Settings, codex_home: Path) -> Iterator[Layer]:
    """One for each folder from the project's root down to where Codex starts."""
    upwards = [view.cwd, *view.cwd.parents]
    markers, root = outside.get("project_root_markers").value, view.root
    if isinstance(markers, list):
        marked = (
            each for each in upwards if any(view.exists(each / str(name)) for name in markers)
        )
        root = next(marked, view.cwd)
    # With other markers the repository's own file may be out of reach; say so rather than nothing.
    top = root if root in (view.root, *view.root.parents) else view.root
    for folder in reversed(upwards[: upwards.index(top) + 1]):
        if view.resolve(folder / ".codex") == view.resolve(codex_home):
            continue  # the user's file, not a project's
        path = folder / ".codex/config.toml"
        layer = view.layer("project", path, Role.SHARED, Toml(), fatal=True)
        if not layer.exists and folder != root:
            continue
        ignored = None
        if folder in root.parents:
            ignored = "project_root_markers puts the project's root below it"
        elif view.installed and trust_level(outside, (folder, root, view.main_root)) != "trusted":
            ignored = "Codex does not trust this folder"
        yield layer.without(*_NOT_FROM_A_PROJECT)._replace(ignored=ignored)


def trust_level(settings: Settings, folders: Iterable[Path]) -> str | None:
    """That of the first folder with an entry. A key must be the exact path."""

    def spelling(path: str) -> str:
        windows = settings.view.platform == "windows"
        return path.lower().replace("\\", "/").removeprefix("//?/") if windows else path

    projects = settings.merged.get("projects")
    entries = projects.items() if isinstance(projects, dict) else ()
    levels = {
        spelling(key): entry.get("trust_level") for key, entry in entries if isinstance(entry, dict)
    }
    return next(filter(None, (levels.get(spelling(str(folder))) for folder in folders)), None)


def with_launch_limits(check: Check) -> Check:
    def checked(settings: CodexSettings, want: Any) -> Iterator[Finding]:
        yield from check(settings, want)
        if not settings.view.installed:
            yield limit("Codex ignores the project's file until each person trusts the folder")
        yield limit("flags, a profile (-p) and an account's cloud settings can change the result")

    return checked
