"""What a plugin brings: what its folders hold, and what is declared for it elsewhere."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_enforce.api import Integration, Key, Layer, Listed, Role, View
from agent_enforce_plugins._common.instruction_files import files_under
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.reading import items, table

TextPart = Literal["agents", "commands", "outputStyles", "skills", "workflows"]

_MANIFESTS = (
    *(f".{maker}-plugin/plugin.json" for maker in ("claude", "codex", "cursor")),
    *(f"{folder}plugin.json" for folder in ("", ".plugin/", ".github/plugin/")),
    *(f"{maker}-extension.json" for maker in ("gemini", "qwen")),
)
_USUAL_PLACES = {
    "mcpServers": (".mcp.json", "mcp.json", ".github/mcp.json"),
    "hooks": ("hooks/hooks.json", "hooks.json"),
    "lspServers": (".lsp.json", "lsp.json", ".github/lsp.json"),
    "agents": ("agents",),
    "extensions": ("extensions",),
    "rules": ("rules",),
    "commands": ("commands",),
    "outputStyles": ("output-styles",),
    "skills": ("skills", "SKILL.md"),
    "workflows": ("workflows",),
}
_BUNDLES = (".mcpb", ".dxt")


class Declaration(NamedTuple):
    """A table that says what a plugin brings: its manifest, or its entry in a marketplace."""

    layer: Layer
    key: Key = ()

    def written(self, part: str) -> Iterator[tuple[Key, Any]]:
        """Yield each item of a part with its key. A part is one item, or a list of them."""
        value = self.layer.get(*self.key, part)
        if isinstance(value, list):
            yield from (((*self.key, part, index), item) for index, item in enumerate(value))
        elif value is not None:
            yield (*self.key, part), value


def plugin_file(view: View, path: Path) -> Layer:
    """Read a JSON file of a plugin or a marketplace. An installed one is never quoted."""
    role = reading.role_of(view, path) if view.in_root(path) else Role.PRIVATE
    return view.layer("plugin", path, role, reading.LENIENT)


def manifests(view: View, folder: Path) -> list[Layer]:
    """Return the manifests in a plugin's folder, whichever agent they were written for."""
    found = (plugin_file(view, folder / name) for name in _MANIFESTS)
    return [layer for layer in found if layer.exists]


def with_contents(
    view: View, plugin: Integration, folders: Iterable[Path], entries: Sequence[Declaration] = ()
) -> Iterator[Listed]:
    """Yield a plugin, and the servers and hooks that it brings, which are off whenever it is.

    If none of its `folders` is there, the plugin is marked as `unseen`.
    """
    if plugin.off:
        yield plugin
        return
    present = [folder for folder in dict.fromkeys(folders) if view.is_folder(folder)]
    yield plugin._replace(unseen=not present)
    brought: list[Listed] = [each for entry in entries for each in _declared(view, entry)]
    for folder in present:
        brought += _in_folder(view, folder, entries)
    for each in brought:
        if isinstance(each, Integration):
            each = each._replace(plugin=plugin.plugin, switch_off=plugin.switch_off)
            each = each.unless(each.kind == "hook" and plugin.hooks_off, "hooks are disabled")
        yield each


def plugin_texts(
    view: View, part: TextPart, folders: Iterable[Path], entries: Sequence[Declaration] = ()
) -> list[Path]:
    """Return the files of a plugin's subagents, commands, output styles, skills or workflows."""
    found = list[Path]()
    for folder in folders:
        declarations = [*map(Declaration, manifests(view, folder)), *entries]
        found += _texts(view, part, folder, declarations)
        if part == "commands":
            found += _with_command_texts(declarations)
    return list(dict.fromkeys(found))


def places_of(
    view: View, part: str, folders: Iterable[Path], entries: Sequence[Declaration]
) -> Iterator[Path]:
    """Yield where a plugin may keep a part, for an agent that has its own way to look in there."""
    for folder in folders:
        yield from _places(part, folder, [*map(Declaration, manifests(view, folder)), *entries])


def _with_command_texts(declarations: list[Declaration]) -> Iterator[Path]:
    """Yield the files that hold a command's text or description themselves."""
    for declaration in declarations:
        document = declaration.layer.document
        for _, item in declaration.written("commands"):
            commands = map(table, table(item).values())
            if document and any(each.keys() - {"source"} for each in commands):
                yield document.path


def _texts(view: View, part: str, folder: Path, declarations: list[Declaration]) -> Iterator[Path]:
    for place in filter(view.exists, _places(part, folder, declarations)):
        if not view.is_folder(place):
            yield place
        elif part == "skills":
            skills = (each / "SKILL.md" for each in (place, *reading.subfolders(view, place)))
            yield from filter(view.exists, skills)
        elif part == "workflows":
            yield from files_under(view, place, ".js")
        else:
            yield from files_under(view, place, ".md", ".toml")


def _places(part: str, folder: Path, declarations: list[Declaration]) -> list[Path]:
    """Return where a part usually is, and where it is said to be. No path may leave the folder."""
    names: list[Any] = list(_USUAL_PLACES[part])
    for declaration in declarations:
        for _, item in declaration.written(part):
            names += [item, *items(table(item).get("paths"))]
            names += [table(each).get("source") for each in table(item).values()]
    paths = (Path(os.path.normpath(folder / name)) for name in names if isinstance(name, str))
    top = os.path.normpath(folder)
    return [path for path in dict.fromkeys(paths) if path.is_relative_to(top)]


def _in_folder(view: View, folder: Path, entries: Sequence[Declaration]) -> Iterator[Listed]:
    own = manifests(view, folder)
    yield from reading.unread(own)
    for manifest in own:
        yield from _declared(view, Declaration(manifest))
    declarations = [*map(Declaration, own), *entries]
    for part in ("mcpServers", "hooks", "lspServers"):
        for path in _places(part, folder, declarations):
            if path.suffix not in _BUNDLES and view.exists(path) and not view.is_folder(path):
                file = plugin_file(view, path)
                yield from reading.unread([file])
                yield from _part(view, part, file, ())
    for part in ("agents", "commands", "skills"):
        for path in dict.fromkeys(_texts(view, part, folder, declarations)):
            yield from reading.in_front_matter(view, path)


def _declared(view: View, declaration: Declaration) -> Iterator[Integration]:
    """Yield what is written in the declaration itself."""
    layer = declaration.layer
    for part in ("mcpServers", "hooks", "lspServers"):
        for key, item in declaration.written(part):
            if isinstance(item, str) and item.endswith(_BUNDLES):
                bundle = {"url" if "://" in item else "command": item}
                yield Integration("mcp", "bundle", layer, key, bundle)
            else:
                yield from _part(view, part, layer, key)


def _part(view: View, part: str, layer: Layer, key: Key) -> Iterator[Integration]:
    """Yield the entries of the table at `key`, which may be wrapped in the part's name again."""
    wrappers = (part, "mcp_servers") if part == "mcpServers" else (part,)
    wrapper = next((name for name in wrappers if name in table(layer.get(*key))), None)
    inner = (*key, wrapper) if wrapper else key
    if part == "mcpServers":
        yield from reading.servers(view, layer, inner)
    elif part == "lspServers":
        yield from reading.language_servers(view, layer, inner)
    else:
        yield from reading.hooks(view, layer, inner)
        if wrapper:
            yield from reading.hooks(view, layer, key)
