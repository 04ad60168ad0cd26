"""Credentials that are written out in settings, such as in an MCP entry or an allow rule."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Document,
    Finding,
    Key,
    Markdown,
    Place,
    Role,
    Settings,
    Status,
    Tool,
    credentials_in,
    literal_credential,
)
from agent_enforce_plugins._common.integrations.reading import items
from agent_enforce_plugins.instruction_files.loading import IN_REPOSITORY

_BLOCKS = ("env", "mcp", "mcpServers", "mcp_servers")
_SET_FOR_THE_SHELL = ("shell_environment_policy", "set")
_RULES = {"permissions", "permission", "allowed", "allowedTools"}
"""Where an agent saves the commands that a person has approved, passwords and all."""
_LOGIN = re.compile(
    r"(key|tokens?|secret|password|passphrase|credentials?|auth|headers|params|env|url|endpoint"
    r"|proxy|helper)$",
    re.IGNORECASE,
)
"""The names of the settings with which a tool signs in to its own services."""


def literals(tool: Tool, settings: Settings) -> tuple[dict[Path, list[Place]], list[Finding]]:
    """Return the places of the credentials by file, and findings for what could not be read.

    Each place has the credential's kind as its note.
    """
    blocks: list[Key] = [tuple(n.split(".")) for n in (*_BLOCKS, *tool.instruction_keys)]
    blocks.append(_SET_FOR_THE_SHELL)
    documents = {each.document.path: each.document for each in settings.layers if each.document}
    keys, unread = dict[Path, list[Key]](), list[Finding]()
    for each in tool.integrations(settings) if tool.integrations else ():
        if isinstance(each, Finding):
            broken = [p.document for p in each.places if p.document]
            broken = [document for document in broken if document.role is not Role.PRIVATE]
            documents |= {document.path: document for document in broken}
            if broken and each.status is Status.UNKNOWN:
                unread.append(each._replace(places=()))
        elif each.layer.document and (not each.plugin or each.layer.role in IN_REPOSITORY):
            # An installed plugin's files are its maker's.
            documents.setdefault(each.layer.document.path, each.layer.document)
            keys.setdefault(each.layer.document.path, []).append(each.key)
    found = {
        path: _in(each, blocks + keys.get(path, []), is_owned=settings.owns(path))
        for path, each in documents.items()
    }
    for private in private_settings(settings):
        if not found[private.path]:
            found[private.path] = _in(private, blocks, is_owned=settings.owns(private.path))
    return {path: places for path, places in found.items() if places}, unread


def private_settings(settings: Settings) -> Iterator[Document]:
    """Yield the settings in each private file, such as an MDM profile, as if a user's file.

    The rest of such a file is left out, since it may be the tool's own state and logins.
    """
    for layer in settings.layers:
        if layer.document and layer.role is Role.PRIVATE and layer.data:
            yield layer.document._replace(data=layer.data, role=Role.USER)


def _in(document: Document, blocks: list[Key], *, is_owned: bool) -> list[Place]:
    """Return the places of a file's credentials, but for a tool's login outside the repository.

    Any other setting counts, since agents tell the model of many, such as denied paths.
    """
    unquoted = document.unquoted()
    whole = is_owned and document.role in IN_REPOSITORY
    is_settings = is_owned and document.role is not Role.PRIVATE
    places = list[Place]()
    for key, name, value in strings_in(document.data):
        in_block = any(key[: len(block)] == block for block in blocks)
        counts = whole or in_block or _RULES.intersection(key)
        if not counts and (not is_settings or any(_LOGIN.search(str(part)) for part in key)):
            continue
        # A command line comes after its words, one of which may have been found by itself.
        kind = literal_credential(name if in_block else "", value)
        if kind and not any((each.key or ())[: len(key)] == key for each in places):
            places.append(Place(unquoted, key, kind))
    broken = is_settings and document.problem
    if places or not (whole or broken):
        return places
    as_text = unquoted._replace(format=Markdown(), problem=None)  # comments, or a broken file
    return [Place(as_text, ("text", e.start), e.kind) for e in credentials_in(document.text or "")]


def strings_in(data: object, key: Key = ()) -> Iterator[tuple[Key, str, str]]:
    """Yield each string's key, the name that it goes by, and its text.

    The name is its own key, or the flag before it.
    """
    if isinstance(data, dict):
        for name, value in data.items():
            yield from strings_in(value, (*key, name))
            if " " in name:  # a rule can be a key
                yield (*key, name), "", name
        command, arguments = data.get("command", []), data.get("args", [])
        if arguments or (command and isinstance(command, list)):
            words = [*(items(command) or [command]), *items(arguments)]
            yield (*key, "args" if arguments else "command"), "", shlex.join(map(str, words))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            if not isinstance(value, str):
                yield from strings_in(value, (*key, index))
            elif pair := re.fullmatch(r"(?s)([\w-]{1,80})(?:=|: ?(?!//))([^=].*)", value):
                yield (*key, index), pair[1], pair[2]
            else:
                before = str(data[index - 1]) if index else ""
                flag = before.startswith("--") and "=" not in before and value[:1] != "-"
                yield (*key, index), before if flag else "", value
    elif isinstance(data, str):
        yield key, str(key[-1]), data
