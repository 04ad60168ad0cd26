"""Finding plugins, and what they brought."""

import os
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

import agent_enforce_plugins
from agent_enforce.errors import PluginError, blaming
from agent_enforce.plugin import hooks
from agent_enforce.plugin.model import Check, Control, Lock, Reporter, Tool
from agent_enforce.plugin.stores import AddOn


class Registry(NamedTuple):
    tools: dict[str, Tool]
    controls: dict[str, Control]
    reporters: dict[str, Reporter]
    add_ons: dict[str, AddOn]

    def check(self, tool: Tool, control: str) -> Check | None:
        brought = self.controls[control].checks
        own = tool.checks.get(control) or tool.part(control, "check")
        found = own or brought.get(tool.id) or brought.get("*")
        makers = (each.adds_to.get(control) for each in self.controls.values())
        if added := [check for make in makers if make and (check := make(tool))]:
            found = _joined([found, *added] if found else added)
        return tool.around(found) if found and self.controls[control].about_settings else found

    def lock(self, tool: Tool, control: str) -> Lock | None:
        brought = self.controls[control].locks
        own = tool.locks.get(control) or tool.part(control, "lock")
        return own or brought.get(tool.id) or brought.get("*")


def _joined(checks: list[Check]) -> Check:
    return lambda settings, want: [each for check in checks for each in check(settings, want)]


def load_registry(extra: Iterable[object] = ()) -> Registry:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    for name in _built_in():
        with blaming(name):
            manager.register(import_module(name), name)
    for name, entry_point in _installed():
        with blaming(name):
            manager.register(entry_point.load(), name)
    for plugin in extra:
        manager.register(plugin)
    try:
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(str(error)) from error
    hook = manager.hook
    asked = (hook.enforce_tools, hook.enforce_controls, hook.enforce_reporters)
    return Registry(*map(_collect, (*asked, hook.enforce_add_ons)))


def _collect(hook: pluggy.HookCaller) -> dict[str, Any]:
    """Call one plugin at a time, so that a fault names its plugin."""
    brought: dict[str, Any] = {}
    for implementation in hook.get_hookimpls():
        with blaming(implementation.plugin_name):
            items: Any = implementation.function()
            for item in items:
                if brought.setdefault(item.id, item) is not item:
                    raise ValueError(f"the id {item.id} is taken by another plugin")
    return dict(sorted(brought.items()))


def _built_in() -> list[str]:
    names = (Path(name).stem for name in sorted(os.listdir(agent_enforce_plugins.__path__[0])))
    modules = [name for name in names if name[0] not in "_." and name != "py"]
    of_the_host = ["agent_enforce.judge.attestations", "agent_enforce.report.formats"]
    return [*(f"agent_enforce_plugins.{name}" for name in modules), *of_the_host]


def _installed() -> list[tuple[str, Any]]:
    """Entry points. A glance at the text first spares most runs a slow import."""
    declarations = (
        Path(folder, name, "entry_points.txt")
        for folder in filter(os.path.isdir, sys.path)
        for name in os.listdir(folder)
        if name.endswith(("dist-info", "egg-info"))
    )
    group = f"[{hooks.PROJECT}]".encode()
    if not any(file.is_file() and group in file.read_bytes() for file in declarations):
        return []
    from importlib.metadata import entry_points

    return [(each.name, each) for each in entry_points(group=hooks.PROJECT)]
