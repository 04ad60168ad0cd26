"""Copilot CLI's plugins: those that config.json records, and those that the settings name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agent_enforce.api import Edit, Integration, Key, Listed, Role, View
from agent_enforce_plugins._common.instruction_files import files_under
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.marketplaces import Marketplaces, PluginListing
from agent_enforce_plugins._common.integrations.plugin_contents import (
    places_of,
    plugin_texts,
    with_contents,
)
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.copilot_cli import extensions, options
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings, own_path

_OWN_PART = "com.github.copilot"
"""The subfolder in which a plugin for several agents keeps what is for this one."""


class _Plugin(NamedTuple):
    entry: Integration
    folders: list[Path]
    plugin_listing: PluginListing


def entries(settings: CopilotSettings) -> Iterator[Listed]:
    """Yield each plugin with what it brings. `disableAllHooks` does not stop a plugin's hooks."""
    yield from reading.unread([settings.state])
    managed_only = settings.option(options.MANAGED_HOOKS_ONLY).value is True
    for entry, folders, plugin_listing in _plugins(settings):
        forced = entry.layer.name in ("managed", "MDM")
        entry = entry._replace(hooks_off=managed_only and not forced)
        yield from with_contents(settings.view, entry, folders, plugin_listing.entries)
        if not entry.off:
            yield from plugin_listing.unread
            places = places_of(settings.view, "extensions", folders, plugin_listing.entries)
            yield from extensions.of_plugin(settings, entry, places)


def texts(settings: CopilotSettings) -> Iterator[Path]:
    """Yield the subagents, commands, skills and rules of the plugins that load."""
    view = settings.view
    for entry, folders, plugin_listing in _plugins(settings):
        if entry.off:
            continue
        for part in ("agents", "commands", "skills"):
            yield from plugin_texts(view, part, folders, plugin_listing.entries)
        for place in places_of(view, "rules", folders, plugin_listing.entries):
            yield from [place] if place.suffix == ".mdc" else files_under(view, place, ".mdc")


def _plugins(settings: CopilotSettings) -> Iterator[_Plugin]:
    view, state = settings.view, settings.state
    marketplaces = Marketplaces(settings, table(state.get("marketplaces")))
    switches = {each.label: each for each in reading.enabled_plugins(settings)}
    found = list[tuple[Integration, object]]()
    for index, record in enumerate(map(table, items(state.get("installedPlugins")))):
        entry = _recorded(settings, ("installedPlugins", index), record, switches)
        found.append((entry, record.get("cache_path")))
    recorded = {entry.label for entry, _ in found}
    found += [(entry, None) for name, entry in switches.items() if name not in recorded]
    for entry, copy in found:
        plugin_listing = marketplaces.plugin_listing(entry.label)
        folders = [_installed_copy(view, entry.label, copy), *plugin_listing.folders]
        yield _Plugin(entry, [*folders, *(each / _OWN_PART for each in folders)], plugin_listing)


def _installed_copy(view: View, plugin_id: str, recorded_path: object) -> Path:
    if recorded_path:
        return Path(str(recorded_path))
    name, _, marketplace = plugin_id.partition("@")
    return own_path(view, "installed-plugins") / (marketplace or "_direct") / name


def _recorded(
    settings: CopilotSettings, key: Key, record: dict[str, Any], switches: dict[str, Integration]
) -> Integration:
    """Return the plugin that a record in config.json stands for.

    `enabledPlugins` beats the record, but cannot switch off a plugin that has no marketplace.
    """
    name = "@".join(str(record[each]) for each in ("name", "marketplace") if record.get(each))
    switch, direct = switches.get(name), not record.get("marketplace")
    if direct and not record.get("source"):  # it loads whatever its record says
        return Integration("plugin", name, settings.state, key, plugin=name)
    enabled = record.get("enabled") is not False
    edits = _disable_record(settings, key) if direct and enabled else []
    if switch and not (direct and switch.off):
        return switch._replace(switch_off=[*switch.switch_off, *edits])
    if not direct:
        edits = settings.assign(settings.get(*options.PLUGINS.key, name), False)
    entry = Integration("plugin", name, settings.state, key, switch_off=edits, plugin=name)
    return entry.unless(not enabled, "it is disabled")


def _disable_record(settings: CopilotSettings, key: Key) -> list[Edit]:
    """Return the edit that disables the plugin in its record.

    config.json is read as PRIVATE, since it holds a login. The edit counts as one to a user's file.
    """
    document = settings.state.document
    if document is None or key[0] not in document.data:
        return []
    as_users = settings.state._replace(document=document._replace(role=Role.USER))
    return [as_users.set((*key, "enabled"), False)]
