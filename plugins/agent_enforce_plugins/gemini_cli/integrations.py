"""Gemini CLI's MCP servers, extensions and hooks."""

from collections.abc import Iterator
from typing import Any

from agent_enforce.api import Edit, Finding, Integration, Json, Listed, Role, limit
from agent_enforce_plugins._common.gemini_family.extensions import extensions
from agent_enforce_plugins._common.gemini_family.layers import strings_in
from agent_enforce_plugins._common.integrations import locks, reading
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings


def entries(settings: GeminiSettings) -> Iterator[Listed]:
    view = settings.view
    hooks_off = settings.get("hooksConfig", "enabled").value is False
    listed: list[Listed] = []
    for layer in settings.layers:
        for each in reading.servers(view, layer):
            replaced = settings.get("mcpServers", each.label).layer is not layer
            listed.append(each.unless(replaced, "a server of the same name replaces it"))
        listed += reading.hooks(view, layer)
    command = settings.get("mcp", "serverCommand")
    if command.layer and command.value:
        edits = reading.removal(view, command.layer, command.key)
        server = {"command": command.value}
        listed.append(Integration("mcp", "mcp", command.layer, command.key, server, None, edits))
    listed += extensions(
        settings, ".gemini-extension-install.json", lambda e: e._replace(hooks_off=hooks_off)
    )
    for item in listed:
        if isinstance(item, Integration) and item.kind == "mcp":
            item = _server(settings, item)
        elif isinstance(item, Integration) and item.kind == "hook":
            name = item.definition.get("name") or item.definition.get("command")
            off = hooks_off or name in settings.strings("hooksConfig", "disabled")
            item = item.unless(off, "it is disabled")
        yield item
    yield limit("--allowed-mcp-server-names and --extensions override the settings")


def _server(settings: GeminiSettings, server: Integration) -> Integration:
    name, view = server.label, settings.view
    lists = [set(strings_in(say.value)) for say in settings.says("mcp", "allowed")]
    allowed = set.intersection(*lists) if lists else set()  # with nothing left, all may start
    excluded = [each for say in settings.says("mcp", "excluded") for each in strings_in(say.value)]
    path = settings.config_dir / "mcp-server-enablement.json"
    toggle = view.layer("state", path, Role.PRIVATE, Json(bom=False)).get(name.lower(), "enabled")
    spelled_out = allowed and "$" not in str(lists)
    server = server.unless(not settings.trusted, "the folder is not trusted")
    server = server.unless(name in excluded, "mcp.excluded names it")
    server = server.unless(spelled_out and name not in allowed, "mcp.allowed leaves it out")
    server = server.unless(toggle is False, "it is disabled")
    return reading.or_by_switch(server, reading.appended(settings, ("mcp", "excluded"), name))


def lock(settings: GeminiSettings, lists: Any) -> Iterator[Edit | Finding]:
    if locks.bars_all(lists, "hook"):
        yield settings.named("system").set(("hooksConfig", "enabled"), False)
    yield limit("its lists go by name, so a system file can only bar all hooks")
