"""Qwen Code's MCP servers, extensions and hooks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from agent_enforce.api import Edit, Finding, Integration, Listed, Role, flat_glob, limit
from agent_enforce_plugins._common.gemini_family.extensions import extensions
from agent_enforce_plugins._common.integrations import locks, reading
from agent_enforce_plugins._common.integrations.reading import table
from agent_enforce_plugins.qwen_code.layers import QwenSettings


def entries(settings: QwenSettings) -> Iterator[Listed]:
    view = settings.view
    project = reading.side_file(view, view.cwd / ".mcp.json")
    yield from reading.unread([project])
    above = settings.rank(settings.named("workspace"))
    layers = [*settings.layers[:above], project, *settings.layers[above:]]
    listed: list[Listed] = [
        *reading.overridden(each for layer in layers for each in reading.servers(view, layer)),
        *(each for layer in settings.layers for each in reading.hooks(view, layer)),
        *extensions(settings, ".qwen-extension-install.json", partial(_extension, settings)),
    ]
    command = settings.get("mcp", "serverCommand")
    if command.layer and command.value:
        edits = reading.removal(view, command.layer, command.key)
        server = {"command": command.value}
        listed.append(Integration("mcp", "mcp", command.layer, command.key, server, None, edits))
    for each in listed:
        if isinstance(each, Integration) and each.kind == "mcp":
            each = _server(settings, each)
        elif isinstance(each, Integration) and each.kind == "hook":
            each = each.unless(_hooks_off(settings), "hooks are disabled")
        yield each
    mem0 = settings.get("memory", "mem0")
    if mem0.layer and isinstance(mem0.value, dict):
        server = {"url": mem0.value.get("baseUrl"), "package": "mem0ai"}
        edits = reading.removal(view, mem0.layer, mem0.key)
        each = Integration("mcp", "external-context", mem0.layer, mem0.key, server, None, edits)
        yield each.unless(not settings.trusted, "the folder is not trusted")
    yield limit("--mcp-config, --allowed-mcp-server-names and --extensions override the settings")


def _hooks_off(settings: QwenSettings) -> bool:
    return settings.get("disableAllHooks").value is True


def _server(settings: QwenSettings, server: Integration) -> Integration:
    def names(key: str) -> bool:
        return any(flat_glob(each).matches(server.label) for each in settings.strings("mcp", key))

    has_list = isinstance(settings.get("mcp", "allowed").value, list)
    server = server.unless(names("excluded"), "mcp.excluded names it")
    server = server.unless(has_list and not names("allowed"), "mcp.allowed leaves it out")
    exclusion = reading.appended(settings, ("mcp", "excluded"), server.label)
    return reading.or_by_switch(server, exclusion)


def _extension(settings: QwenSettings, plugin: Integration) -> Integration:
    """Once its store knows an extension, the store decides, and only Qwen Code may write that."""
    view, plugin = settings.view, plugin._replace(hooks_off=_hooks_off(settings))
    path = settings.config_dir / "extension-store/state.json"
    store = view.layer("state", path, Role.PRIVATE, reading.LENIENT)
    for record in map(table, table(store.get("extensions")).values()):
        if record.get("name") == plugin.label:
            here = table(record.get("workspaceOverrides")).get(str(view.cwd))
            by_default = None if record.get("legacyPathRules") else record.get("defaultActivation")
            state = here if here in ("enabled", "disabled") else by_default
            off = "it is disabled" if state == "disabled" else None
            return plugin._replace(off=off, switch_off=())
    return plugin


def lock(settings: QwenSettings, lists: Any) -> Iterator[Edit | Finding]:
    if locks.bars_all(lists, "mcp"):
        yield from settings.locked({("mcp", "excluded"): ["*"]})
    if locks.bars_all(lists, "hook"):
        yield from settings.locked({("disableAllHooks",): True})
    yield limit("its lists go by name, so a system file can only bar all servers or all hooks")
