"""Reading the tables of servers and hooks, whose shape the agents share."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Edit,
    Finding,
    FrontMatter,
    Integration,
    Json,
    Key,
    Layer,
    Listed,
    Role,
    Settings,
    View,
    holds_a_secret,
    unknown,
)
from agent_enforce_plugins._common.instruction_files import header_text
from agent_enforce_plugins._common.instruction_files import role_of as role_of

LENIENT = Json(comments=True, trailing_commas=True)
"""The format for a file whose dialect is not known. Listing too much cannot cause a false pass."""
COMMANDS = ("command", "bash", "powershell", "exec", "commandWindows", "command_windows")
URLS = ("url", "httpUrl", "serverUrl", "tcp")

_HOOK_ACTIONS = (*COMMANDS, *URLS, "prompt", "server")
_SERVER_TABLES = ("mcpServers", "mcp-servers", "mcp_servers")


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def side_file(view: View, path: Path, format: Json = LENIENT) -> Layer:
    """Read a file of servers or hooks that lies beside the settings."""
    return view.layer("integrations", path, role_of(view, path), format)


def json_files(view: View, folder: Path) -> list[Layer]:
    names = view.names(folder) if view.is_folder(folder) else []
    return [side_file(view, folder / name) for name in names if name.lower().endswith(".json")]


def unread(layers: Iterable[Layer]) -> Iterator[Finding]:
    """Yield an `unknown` for each broken file.

    The agent may read more of such a file than enforce can, so it is never taken as empty.
    """
    for layer in layers:
        if layer.document and layer.document.problem and not layer.ignored:
            message = f"{layer.document.shown} cannot be judged: {layer.document.problem.reason}"
            yield unknown(
                message,
                "repair the file by hand",
                places=[layer.at()],
                code="unreadable-file",
                subject=layer.document.shown,
            )


def removal(view: View, layer: Layer, key: Key) -> list[Edit]:
    return [layer.remove(key)] if view.may_write(layer) else []


def _entry(view: View, entry: Integration) -> Integration:
    layer = entry.layer
    entry = entry._replace(switch_off=removal(view, layer, entry.key))
    return entry.unless(not layer.active, layer.ignored or "its file is rejected")


def servers(view: View, layer: Layer, key: Key = ("mcpServers",)) -> Iterator[Integration]:
    for name, definition in table(layer.get(*key)).items():
        if isinstance(definition, dict):
            yield _entry(view, Integration("mcp", name, layer, (*key, name), definition))


def language_servers(view: View, layer: Layer, key: Key = ("lspServers",)) -> Iterator[Integration]:
    """Yield the LSP servers of a table, which has the shape of one of MCP servers."""
    return (each._replace(kind="lsp") for each in servers(view, layer, key))


def servers_key(layer: Layer) -> Key:
    """Return the key of the file's table of servers, or () if they stand at its top level."""
    return next(((name,) for name in ("mcpServers", "mcp_servers") if name in layer.data), ())


def hooks(view: View, layer: Layer, key: Key = ("hooks",)) -> Iterator[Integration]:
    """Yield the hooks of every type, in groups or not. A tool marks those that it cannot run."""
    for event, groups in table(layer.get(*key)).items():
        for index, group in enumerate(items(groups)):
            inner = items(table(group).get("hooks"))
            found: list[tuple[Key, Any]] = [(("hooks", n), each) for n, each in enumerate(inner)]
            for rest, hook in [((), group), *found]:
                if any(table(hook).get(name) for name in _HOOK_ACTIONS):
                    at = (*key, event, index)
                    entry = _entry(view, Integration("hook", event, layer, (*at, *rest), hook))
                    alone = len(inner) == 1  # leave no empty group behind
                    yield entry._replace(switch_off=removal(view, layer, at)) if alone else entry


def in_front_matter(view: View, path: Path) -> Iterator[Listed]:
    """Yield the hooks and servers in the header of a skill, a subagent or a command.

    No fix edits a header, so they come without a way to switch them off.
    """
    # Most headers have neither, and are spared the YAML parser. An escape could spell either.
    if not re.search(r"(?:hooks|[sS]ervers)[\"']?\s*:|\\[xuU\r\n]", header_text(view, path)):
        return
    layer = view.layer("front matter", path, role_of(view, path), FrontMatter())
    yield from unread([layer])
    for name in ("hooks", *_SERVER_TABLES):
        # An entry that is not valid YAML is read as text. An agent may repair it, as with tabs.
        if isinstance(text := layer.get(name), str) and ":" in text:
            yield unknown(
                f"{view.show(path)} cannot be judged: its `{name}` is not valid YAML",
                "repair the file by hand",
                places=[layer.at()],
                code="unreadable-file",
                subject=view.show(path),
            )
    found = list(hooks(view, layer))
    for name in _SERVER_TABLES:
        found += servers(view, layer, (name,))
        for index in range(len(items(layer.get(name)))):
            found += servers(view, layer, (name, index))
    yield from (each._replace(switch_off=()) for each in found)


def overridden(entries: Iterable[Integration], *, needs_type: bool = False) -> list[Integration]:
    """Return the servers, with those switched off that a later one of the same name replaces.

    A server replaces nothing if a fault in its file might make the agent ignore that file.
    """
    entries = list(entries)
    doubted = {id(e.layer) for e in entries if not _is_sound(e.definition, needs_type)}
    winners = {
        each.label: index
        for index, each in enumerate(entries)
        if not each.off and id(each.layer) not in doubted
    }
    return [
        each.unless(index < winners.get(each.label, 0), "a server of the same name replaces it")
        for index, each in enumerate(entries)
    ]


def _is_sound(server: dict[str, Any], needs_type: bool) -> bool:
    args, env, headers = server.get("args", []), server.get("env", {}), server.get("headers", {})
    if not (isinstance(args, list) and isinstance(env, dict) and isinstance(headers, dict)):
        return False
    local = "command" in server
    start = server.get("command") or server.get("url") or server.get("httpUrl")
    types = ("stdio",) if local else ("http", "sse")
    typed = server["type"] in types if server.get("type") is not None else local or not needs_type
    texts = (start or None, *args, *env.values(), *headers.values())
    return typed and all(isinstance(each, str) for each in texts)


def or_by_switch(entry: Integration, switch: list[Edit]) -> Integration:
    """Return the entry with the edits that its fix should make: its removal, or `switch`.

    Only what the repository defines is removed, and only if no secret would go with it.
    """
    own = entry.layer.role in (Role.SHARED, Role.LOCAL) and entry.switch_off
    if not switch or (own and not holds_a_secret(entry.definition, entry.key)):
        return entry
    return entry._replace(switch_off=switch)


def appended(settings: Settings, key: Key, item: Any, *to_beat: Layer | None) -> list[Edit]:
    """Return the edit that appends the item to a merged list, in the narrowest layer that can."""
    target = settings.target(*to_beat, among=(e for e in settings.layers if e.takes(key)))
    return target.append(key, item) if target else []


def enabled_plugins(settings: Settings, key: str = "enabledPlugins") -> Iterator[Integration]:
    """Yield the plugins of a table that maps `name@marketplace` to true or false."""
    for name, value in table(settings.merged.get(key)).items():
        setting = settings.get(key, name)
        if setting.layer:
            edits = settings.assign(setting, False)
            plugin = Integration(
                "plugin", name, setting.layer, setting.key, switch_off=edits, plugin=name
            )
            yield plugin.unless(value is False, "it is disabled")


def subfolders(view: View, folder: Path) -> list[Path]:
    names = view.names(folder) if view.is_folder(folder) else []
    return [folder / name for name in names if view.is_folder(folder / name)]
