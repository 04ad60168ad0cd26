"""Reading the tables of servers and hooks, whose shape the agents share."""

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
    Settings,
    View,
    unknown,
)

LENIENT = Json(comments=True, trailing_commas=True)
"""For a file whose dialect is not known. To list too much is no false pass."""
COMMANDS = ("command", "bash", "powershell", "exec", "commandWindows", "command_windows")
URLS = ("url", "httpUrl", "serverUrl", "tcp")

_MANIFESTS = (
    *(f".{maker}-plugin/plugin.json" for maker in ("claude", "codex", "cursor")),
    *(f"{folder}plugin.json" for folder in ("", ".plugin/", ".github/plugin/")),
    *(f"{maker}-extension.json" for maker in ("gemini", "qwen")),
)
_USUAL_FILES = {
    "mcpServers": (".mcp.json", "mcp.json", ".github/mcp.json"),
    "hooks": ("hooks/hooks.json", "hooks.json"),
}


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def role_of(view: View, path: Path) -> Role:
    """People keep these files out of git, which is no cause for a warning or a call to git."""
    if not view.in_root(path):
        return Role.USER
    shared = view.scope == "repo" and view.exists(path)
    if shared and not view.is_tracked(path):
        shared = path in view.repository_files(path.relative_to(view.root).as_posix())
    return Role.SHARED if shared else Role.LOCAL


def side_file(view: View, path: Path, format: Json = LENIENT) -> Layer:
    """A file of servers or hooks, beside the settings."""
    return view.layer("integrations", path, role_of(view, path), format)


def json_files(view: View, folder: Path) -> list[Layer]:
    names = view.names(folder) if view.is_folder(folder) else []
    return [side_file(view, folder / name) for name in names if name.lower().endswith(".json")]


def unread(layers: Iterable[Layer]) -> Iterator[Finding]:
    """The agent may make more of a broken file than we do, so it is never taken as empty."""
    for layer in layers:
        if layer.document and layer.document.problem and not layer.ignored:
            message = f"{layer.document.shown} cannot be judged: {layer.document.problem.reason}"
            yield unknown(message, "repair the file by hand")._replace(places=(layer.at(),))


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


def servers_key(layer: Layer) -> Key:
    """Some files may leave the wrapper out."""
    return next(((name,) for name in ("mcpServers", "mcp_servers") if name in layer.data), ())


def hooks(view: View, layer: Layer, key: Key = ("hooks",)) -> Iterator[Integration]:
    """Those that run a command or call an address, in groups or not."""
    for event, groups in table(layer.get(*key)).items():
        for index, group in enumerate(items(groups)):
            inner = items(table(group).get("hooks"))
            found: list[tuple[Key, Any]] = [(("hooks", n), each) for n, each in enumerate(inner)]
            for rest, hook in [((), group), *found]:
                if any(table(hook).get(name) for name in (*COMMANDS, *URLS)):
                    at = (*key, event, index)
                    entry = _entry(view, Integration("hook", event, layer, (*at, *rest), hook))
                    alone = len(inner) == 1  # leave no empty group behind
                    yield entry._replace(switch_off=removal(view, layer, at)) if alone else entry


def overridden(entries: Iterable[Integration], *, needs_type: bool = False) -> list[Integration]:
    """Of servers with one name the last wins, unless a fault in its file might void it."""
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
    types = ("stdio", None) if local else ("http", "sse", *[None] * (not needs_type))
    texts = (start or None, *args, *env.values(), *headers.values())
    return server.get("type") in types and all(isinstance(each, str) for each in texts)


def or_by_switch(entry: Integration, switch: list[Edit]) -> Integration:
    """What the repository defines is removed. What others define is switched off, if it can be."""
    own = entry.layer.role in (Role.SHARED, Role.LOCAL) and entry.switch_off
    return entry if own or not switch else entry._replace(switch_off=switch)


def appended(settings: Settings, key: Key, item: Any, *to_beat: Layer | None) -> list[Edit]:
    """To a list that the layers join, in the narrowest that takes it."""
    target = settings.target(*to_beat, among=(e for e in settings.layers if e.takes(key)))
    return target.append(key, item) if target else []


def enabled_plugins(settings: Settings, key: str = "enabledPlugins") -> Iterator[Integration]:
    """From a table of `name@marketplace` and a switch."""
    for name, value in table(settings.merged.get(key)).items():
        setting = settings.get(key, name)
        if setting.layer:
            edits = settings.assign(setting, False)
            plugin = Integration(
                "plugin", name, setting.layer, setting.key, None, None, edits, name
            )
            yield plugin.unless(value is False, "it is disabled")


def subfolders(view: View, folder: Path) -> list[Path]:
    names = view.names(folder) if view.is_folder(folder) else []
    return [folder / name for name in names if view.is_folder(folder / name)]


def manifests(view: View, folder: Path) -> list[Layer]:
    found = (view.layer("plugin", folder / name, Role.PRIVATE, LENIENT) for name in _MANIFESTS)
    return [layer for layer in found if layer.exists]


def with_contents(view: View, plugin: Integration, folders: Iterable[Path]) -> Iterator[Listed]:
    """A plugin, and the servers and hooks that its installed copy brings. They go when it goes."""
    yield plugin
    for folder in () if plugin.off else folders:
        own = manifests(view, folder)
        files = {part: _parts(view, folder, own, part) for part in _USUAL_FILES}
        yield from unread([*own, *files["mcpServers"], *files["hooks"]])
        brought = [each for layer in own for each in servers(view, layer)]
        brought += [e for f in files["mcpServers"] for e in servers(view, f, servers_key(f))]
        for layer in (*own, *files["hooks"]):
            keys: list[Key] = [("hooks",), ("hooks", "hooks"), ()]
            brought += [each for key in keys for each in hooks(view, layer, key)]
        for each in brought:
            each = each._replace(plugin=plugin.plugin, switch_off=plugin.switch_off)
            yield each.unless(each.kind == "hook" and plugin.hooks_off, "hooks are disabled")


def _parts(view: View, folder: Path, own: list[Layer], part: str) -> list[Layer]:
    named = [each for layer in own for each in items(layer.get(part)) or [layer.get(part)]]
    names = [*_USUAL_FILES[part], *(each for each in named if isinstance(each, str))]
    paths = dict.fromkeys(folder / name for name in names if name.endswith(".json"))
    return [view.layer("plugin", path, Role.PRIVATE, LENIENT) for path in paths]
