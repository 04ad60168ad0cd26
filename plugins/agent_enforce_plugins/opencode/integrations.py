"""All that OpenCode runs. An entry is off only if it is off on both lines."""

import re
from collections.abc import Iterator
from typing import Literal

from agent_enforce.api import Edit, Integration, Key, Listed, Route, flat_glob, limit
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.opencode import plugins
from agent_enforce_plugins.opencode.options import SHELL
from agent_enforce_plugins.opencode.placeholders import filled
from agent_enforce_plugins.opencode.settings import OpenCodeSettings

_USUAL_SHELL = (
    r"(?i)((/usr|/usr/local|/opt/homebrew|/run/current-system/sw)?/bin/"
    r"|[A-Z]:[/\\](Program Files|Windows)[/\\][\w /\\.]+[/\\])?"
    r"((ba|da|z|k|fi)?sh|nu|pwsh|powershell|cmd)(\.exe)?"
)


def entries(settings: OpenCodeSettings) -> Iterator[Listed]:
    found: dict[tuple[int, Key], Integration] = {}
    for line in settings.lines:
        alone = settings.on(line)
        for each in (*_servers(alone, line), *_helpers(alone, line), *_shell(alone)):
            earlier = found.get(place := (id(each.layer), each.key))
            found[place] = earlier if earlier and not earlier.off else each
    yield from (_with_files(settings, each) for each in found.values())
    yield from plugins.of_sessions(settings)
    yield from plugins.of_the_terminal(settings)
    yield limit(
        "an organisation's remote settings can add servers and plugins",
        route=Route.ACCOUNT,
        code="remote-integrations",
    )


def _with_files(settings: OpenCodeSettings, entry: Integration) -> Integration:
    """Return the entry with its command and address as they are once `{file:...}` is filled in."""
    command = " ".join(map(str, items(entry.definition.get("command"))))
    written = [text for text in (command, str(entry.definition.get("url"))) if "{file:" in text]
    texts = [filled(settings.view, entry.layer, text) for text in written]
    return entry._replace(definition=entry.definition | {"filled_in": texts}) if texts else entry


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
        flags = [_is_enabled(each, line) for each in (server, *later)]
        disabled = next((flag for flag in reversed(flags) if flag is not None), True) is False
        fields = {"command", "url"} & server.definition.keys()
        replaced = any(fields <= e.definition.keys() and "type" in e.definition for e in later)
        server = server.unless(disabled, "it is disabled")
        server = server.unless(replaced, "a server of the same name replaces it")
        server = server.unless(line == "V2" and _is_denied(settings, server), "a policy denies it")
        enabling = [each for each in later if _is_enabled(each, line)]
        yield server._replace(switch_off=_switch_off(settings, [server, *enabling]))


def _is_enabled(server: Integration, line: str) -> bool | None:
    """Return what the entry says. V1 takes either switch, and V2 that of the entry's shape."""
    enabled, disabled = server.definition.get("enabled"), server.definition.get("disabled")
    native = _is_native(server)
    if isinstance(enabled, bool) and (line == "V1" or not native):
        return enabled
    if line == "V1" and "type" in server.definition and (native or disabled is not None):
        return disabled is not True
    return not disabled if native and isinstance(disabled, bool) else None


def _is_native(server: Integration) -> bool:
    """Return whether it stands under `mcp.servers`, as V2 writes it."""
    return len(server.key) == 3


def _is_denied(settings: OpenCodeSettings, server: Integration) -> bool:
    effects = {
        str(rule.get("effect"))
        for entry in (
            *settings.per_layer("policies"),
            *settings.per_layer("experimental", "policies"),
        )
        for rule in map(table, items(entry.value))
        if rule.get("action") == "mcp.use"
        if flat_glob(str(rule.get("resource"))).matches(server.label)
    }
    return effects == {"deny"}


def _switch_off(settings: OpenCodeSettings, servers: list[Integration]) -> list[Edit]:
    edits = []
    for each in servers:
        if settings.view.may_write(each.layer):
            if _is_native(each):
                edits.append(each.layer.set((*each.key, "disabled"), True))
            if not _is_native(each) or "enabled" in each.definition:
                edits.append(each.layer.set((*each.key, "enabled"), False))
    return edits


def _helpers(settings: OpenCodeSettings, line: str) -> Iterator[Integration]:
    """Yield the formatters and language servers."""
    yield from _commands(settings, "formatter", "hook")
    if line == "V1":
        yield from _commands(settings, "lsp", "lsp")


def _commands(
    settings: OpenCodeSettings, section: str, kind: Literal["hook", "lsp"]
) -> Iterator[Integration]:
    # Any table switches the built-in ones on too, and the repository's files decide which start.
    key, value, layer = settings.get(section)
    if layer and (value is True or isinstance(value, dict)):
        edits = [layer.set(key, False)] if settings.view.may_write(layer) else []
        definition = {"command": [f"opencode-built-in-{section}"]}  # a name for allow lists
        yield Integration(kind, section, layer, key, definition, switch_off=edits)
    for name, entry in table(settings.merged.get(section)).items():
        command = settings.get(section, name, "command")
        if command.layer is None or not items(command.value):
            continue
        layer, key = command.layer, (section, name)
        edits = [layer.set((*key, "disabled"), True)] if settings.view.may_write(layer) else []
        helper = Integration(kind, name, layer, key, entry, switch_off=edits)
        yield helper.unless(entry.get("disabled") is True, "it is disabled")


def _shell(settings: OpenCodeSettings) -> Iterator[Integration]:
    """Yield a program that stands in for the shell, and so gets every command."""
    shell = settings.option(SHELL)
    if shell.layer and shell.value and not re.fullmatch(_USUAL_SHELL, str(shell.value)):
        edits = reading.removal(settings.view, shell.layer, shell.key)
        definition = {"command": [shell.value]}
        yield Integration("hook", "shell", shell.layer, shell.key, definition, switch_off=edits)
