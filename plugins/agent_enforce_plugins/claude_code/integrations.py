"""All that Claude Code runs: MCP servers, plugins and hooks."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Edit,
    Finding,
    Integration,
    Json,
    Key,
    Layer,
    Listed,
    Role,
    Route,
    View,
    limit,
)
from agent_enforce_plugins._common.integrations import locks, reading
from agent_enforce_plugins._common.integrations.plugin_contents import (
    Declaration,
    plugin_file,
    plugin_texts,
    with_contents,
)
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.claude_code import options, servers
from agent_enforce_plugins.claude_code.customisations import own_texts
from agent_enforce_plugins.claude_code.plugins import MANIFEST, Plugin, plugins
from agent_enforce_plugins.claude_code.settings import ClaudeSettings

_HELPERS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "customHeadersHelper",
    "fileSuggestion",
    "gcpAuthRefresh",
    "otelHeadersHelper",
    "proxyAuthHelper",
    "statusLine",
    "subagentStatusLine",
)
_MONITORS = "monitors/monitors.json"
_SURFACES = {"hook": "hooks", "mcp": "mcp"}


def entries(settings: ClaudeSettings) -> Iterator[Listed]:
    view = settings.view
    yield from servers.provided(settings)
    yield from _permitted(settings, servers.added(settings), settings.state)
    for plugin in plugins(settings):
        yield from plugin.unread
        yield from _permitted(settings, _contents(settings, plugin), plugin.entry.layer)
    for layer in settings.layers:
        yield from _permitted(settings, reading.hooks(view, layer), layer)
    for text in (
        *own_texts(settings, "agents"),
        *own_texts(settings, "commands"),
        *own_texts(settings, "skills"),
    ):
        source = settings.managed_file if text.role is Role.MANAGED else settings.state
        yield from _permitted(settings, reading.in_front_matter(view, text.path), source)
    yield from _limits(settings)


def _limits(settings: ClaudeSettings) -> Iterator[Finding]:
    if helpers := [key for key in _HELPERS if settings.merged.get(key)]:
        message = f"it also runs the helper programs that its settings name: {', '.join(helpers)}"
        yield limit(message, route=Route.PROGRAM, code="helper-programs")
    message = "connectors and plugins of a claude.ai account are in no file"
    yield limit(message, route=Route.ACCOUNT, code="account-connectors")
    message = "a start in a subfolder loses the switches in .claude/settings.json"
    yield limit(message, route=Route.SUBFOLDER, code="switches-lost")


def _permitted(
    settings: ClaudeSettings, found: Iterable[Listed], source: Layer
) -> Iterator[Listed]:
    """Yield the entries, with those marked that a setting stops. `source` is what brings them."""
    for each in found:
        if isinstance(each, Finding) or each.kind not in _SURFACES:
            yield each
            continue
        if not each.plugin and source.name != "managed":
            locked = settings.value(options.ONLY_FROM_PLUGINS)
            barred = locked is True or _SURFACES[each.kind] in items(locked)
            each = each.unless(barred, "strictPluginOnlyCustomization is set")
        if each.kind == "mcp":
            yield servers.admitted(settings, each, source)
            continue
        posts = each.definition.get("type") == "http" and source.name != "managed"
        nowhere = posts and settings.value(options.HOOK_ADDRESSES) == []
        each = each.unless(nowhere, "allowedHttpHookUrls is empty")
        yield servers.kept_if_secret(each).unless(hooks_off(settings, source), "hooks are disabled")


def hooks_off(settings: ClaudeSettings, source: Layer) -> bool:
    disabled = settings.option(options.NO_HOOKS)
    if source.name == "managed":
        return disabled.value is True and bool(disabled.layer and disabled.layer.name == "managed")
    return disabled.value is True or settings.value(options.MANAGED_HOOKS_ONLY) is True


def _contents(settings: ClaudeSettings, plugin: Plugin) -> Iterator[Listed]:
    view = settings.view
    entry = plugin.entry._replace(hooks_off=hooks_off(settings, plugin.entry.layer))
    folders = [] if entry.off else plugin.folders
    subagents = plugin_texts(view, "agents", folders, plugin.declarations)
    for each in with_contents(view, entry, folders, plugin.declarations):
        # It takes no hooks or servers from the header of a plugin's subagent.
        document = each.layer.document if isinstance(each, Integration) else None
        if document is None or document.path not in subagents:
            yield _with_options(settings, plugin, each) if isinstance(each, Integration) else each
    for folder in folders:
        for each in (*_modules(view, folder), *_monitors(view, folder)):
            if isinstance(each, Integration):
                each = each._replace(plugin=entry.plugin, switch_off=entry.switch_off)
                each = _with_options(settings, plugin, each)
            yield each


def _with_options(settings: ClaudeSettings, plugin: Plugin, entry: Integration) -> Integration:
    """Return the entry with the values of the plugin's options that it refers to."""
    values: list[object] = []
    for name in re.findall(r"\$\{user_config\.([^}]+)\}", str(entry.definition)):
        key = (*options.PLUGIN_OPTIONS.key, plugin.entry.label, "options", name)
        files = (plugin_file(settings.view, folder / MANIFEST) for folder in plugin.folders)
        chosen = [layer.get(*key) for layer in settings.layers if layer.active]
        defaults = [file.get("userConfig", name, "default") for file in files]
        values += filter(None, [*chosen, *defaults])
    return entry._replace(definition=entry.definition | {"filled_in": values}) if values else entry


def _modules(view: View, folder: Path) -> Iterator[Integration]:
    """Yield the hooks that are scripts which run inside Claude Code."""
    manifest = plugin_file(view, folder / MANIFEST)
    tables, paths = list[Declaration](), [folder / "hooks/hooks.json"]
    for key, item in Declaration(manifest).written("hooks"):
        if isinstance(item, str):
            paths.append(folder / item)
        else:
            tables.append(Declaration(manifest, key))
    tables += [Declaration(plugin_file(view, path)) for path in dict.fromkeys(paths)]
    for each in tables:
        for key, module in each.written("modules"):
            yield Integration("hook", "module", each.layer, key, {"command": str(module)})


def _monitors(view: View, folder: Path) -> Iterator[Listed]:
    """Yield the commands that run beside a session, and whose output the model gets."""
    manifest = plugin_file(view, folder / MANIFEST)
    lists = [Declaration(manifest), Declaration(manifest, ("experimental",))]
    named = [item for each in lists for _, item in each.written("monitors")]
    for name in dict.fromkeys([_MONITORS, *(each for each in named if isinstance(each, str))]):
        file = view.layer("plugin", folder / name, Role.PRIVATE, _MonitorList())
        yield from reading.unread([file])
        lists.append(Declaration(file))
    for each in lists:
        for key, monitor in each.written("monitors"):
            if command := table(monitor).get("command"):
                yield Integration("hook", "monitor", each.layer, key, {"command": str(command)})


class _MonitorList(Json):
    """A file that holds a bare list, which is read as if it stood under `monitors`."""

    def parse(self, text: str) -> dict[str, Any]:
        return super().parse(f'{{"monitors": {text}}}')

    def span(self, text: str, key: Key) -> tuple[int, int]:
        return 0, 0


def lock(settings: ClaudeSettings, lists: Any) -> Iterator[Edit | Finding]:
    return locks.managed_lists(settings.all_managed, lists)
