"""The plugins that Codex's settings name, and where their files lie."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agent_enforce.api import Finding, Integration
from agent_enforce_plugins._common.integrations.marketplaces import Marketplaces
from agent_enforce_plugins._common.integrations.plugin_contents import Declaration, manifests
from agent_enforce_plugins._common.integrations.reading import subfolders, table
from agent_enforce_plugins.codex import options
from agent_enforce_plugins.codex.settings import CodexSettings

_OWN_PART = ("extensions", "com.openai")
"""The table in which the manifest of a plugin for several agents keeps what is for this one."""


class Plugin(NamedTuple):
    entry: Integration
    folders: list[Path]
    declarations: list[Declaration]
    unread: list[Finding]


def plugins(settings: CodexSettings) -> Iterator[Plugin]:
    for name in table(settings.merged.get("plugins")):
        switch = settings.get("plugins", name, "enabled")
        layer = switch.layer or settings.get("plugins", name).layer
        if layer is None:
            continue
        edits = [layer.set(switch.key, False)] if settings.view.may_write(layer) else []
        entry = Integration("plugin", name, layer, ("plugins", name), switch_off=edits, plugin=name)
        entry = entry.unless(switch.value is False, "it is disabled")
        entry = entry.unless(not settings.option(options.PLUGINS).value, "plugins are disabled")
        if entry.off:
            yield Plugin(entry, folders=[], declarations=[], unread=[])
            continue
        plugin = _with_files(settings, entry)
        for folder in plugin.folders:
            found = manifests(settings.view, folder)
            plugin.declarations.extend(Declaration(each, _OWN_PART) for each in found)
        yield plugin


def _with_files(settings: CodexSettings, entry: Integration) -> Plugin:
    """Return the plugin with its installed copies, or else with the marketplace's files for it."""
    view, home = settings.view, settings.codex_home
    short, _, marketplace = entry.label.partition("@")
    plugin = Plugin(
        entry,
        folders=subfolders(view, home / "plugins/cache" / marketplace / short),
        declarations=[],
        unread=[],
    )
    if plugin.folders:
        return plugin
    source = settings.path_in(settings.get("marketplaces", marketplace, "source"))
    places = (source, home / ".tmp/marketplaces" / marketplace, view.root, view.home)
    for place in dict.fromkeys(filter(None, places)):
        known = {marketplace: {"installLocation": str(place)}}
        plugin_listing = Marketplaces(settings, known).plugin_listing(entry.label)
        plugin.folders.extend(plugin_listing.folders)
        plugin.declarations.extend(plugin_listing.entries)
        plugin.unread.extend(plugin_listing.unread)
    return plugin
