"""OpenCode's MCP servers and plugins. One is off only if it is off on both lines."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Edit, Integration, Key, Layer, Lines, Listed, Role, flat_glob, limit
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.opencode.layers import OpenCodeSettings

_PLUGIN_FILES = (".js", ".ts", ".mjs", ".mts", ".cjs")


def entries(settings: OpenCodeSettings) -> Iterator[Listed]:
    found: dict[tuple[int, Key], Integration] = {}
    for line in settings.lines:
        alone = settings.on(line)
        for each in (*_servers(alone, line), *_named_plugins(alone)):
            earlier = found.get(place := (id(each.layer), each.key))
            found[place] = earlier if earlier and not earlier.off else each
    yield from found.values()
    sources = (each for line in settings.lines.values() for each in line)
    for folder in dict.fromkeys(each for each in sources if isinstance(each, Path)):
        yield from _plugin_files(settings, folder)
    yield limit("an organisation's remote settings can add servers and plugins")


def _servers(settings: OpenCodeSettings, line: str) -> Iterator[Integration]:
    written = [
        each
        for layer in settings.layers
        for key in (("mcp",), ("mcp", "servers"))
        for each in reading.servers(settings.view, layer, key)
    ]
    complete = [each for each in written if {"command", "url"} & each.definition.keys()]
    # V1 merges the tables of one name. V2 takes whole entries, and drops a bare switch.
    counted = [each for each in (written if line == "V1" else complete) if not each.off]
    for server in complete:
        namesakes = [each for each in counted if each.label == server.label]
        later = [e for e in namesakes if settings.rank(e.layer) > settings.rank(server.layer)]
        flags = [_is_enabled(each) for each in (server, *later)]
        disabled = next((flag for flag in reversed(flags) if flag is not None), True) is False
        fields = {"command", "url"} & server.definition.keys()
        replaced = any(fields <= e.definition.keys() and "type" in e.definition for e in later)
        server = server.unless(disabled, "it is disabled")
        server = server.unless(replaced, "a server of the same name replaces it")
        server = server.unless(line == "V2" and _is_denied(settings, server), "a policy denies it")
        edits = _switch_off(settings, [server, *(each for each in later if _is_enabled(each))])
        yield server._replace(switch_off=edits)


def _is_enabled(server: Integration) -> bool | None:
    native = len(server.key) == 3
    flag = server.definition.get("disabled" if native else "enabled")
    return flag != native if isinstance(flag, bool) else None


def _is_denied(settings: OpenCodeSettings, server: Integration) -> bool:
    effects = {
        str(rule.get("effect"))
        for say in settings.says("policies")
        for rule in map(table, items(say.value))
        if rule.get("action") == "mcp.use"
        if flat_glob(str(rule.get("resource"))).matches(server.label)
    }
    return effects == {"deny"}


def _switch_off(settings: OpenCodeSettings, servers: list[Integration]) -> list[Edit]:
    return [
        each.layer.set((*each.key, "disabled"), True)
        if len(each.key) == 3
        else each.layer.set((*each.key, "enabled"), False)
        for each in servers
        if settings.view.may_write(each.layer)
    ]


def _named_plugins(settings: OpenCodeSettings) -> Iterator[Integration]:
    for layer in settings.layers:
        for key in ("plugin", "plugins"):
            for index, item in enumerate(items(layer.get(key))):
                name = table(item).get("package") or next(iter(items(item)), item)
                if isinstance(name, str) and not name.startswith("-"):
                    at, edits = (key, index), reading.removal(settings.view, layer, (key, index))
                    plugin = Integration("plugin", "", layer, at, {"package": name}, None, edits)
                    yield plugin.unless(not layer.active, layer.ignored or "its file is rejected")


def _plugin_files(settings: OpenCodeSettings, config: Path) -> Iterator[Integration]:
    """A file's name is a label, so it goes by its path. No fix deletes a file."""
    view = settings.view
    for folder in filter(view.is_folder, (config / "plugin", config / "plugins")):
        for path in (folder / name for name in view.names(folder)):
            if path.suffix in _PLUGIN_FILES or view.is_folder(path):
                role = reading.role_of(view, path) if path.suffix in _PLUGIN_FILES else None
                document = view.read(path, role, Lines()) if role else view.place(path).document
                if document and (document.text is not None or not role):
                    layer = Layer("plugin", {}, document._replace(role=Role.PRIVATE))
                    code = {"source": document.text or ""}
                    yield Integration(
                        "plugin", document.shown, layer, (), code, plugin=document.shown
                    )
