"""How a memory server is wired into the agents: their hook commands, variables and addresses."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from agent_enforce.api import Finding, Key, Layer, Place, View

# A download sends nothing, so only a client with an option that uploads counts.
_UPLOAD = (
    r"\b(?:curl|wget|invoke-(?:restmethod|webrequest))(?:\.exe)?\s(?:[^;&|]|&(?=\w)){0,1000}?"
    r"(?<![^\s'])(?:-[sl]*d|-[ft] '?(?:\w+=|-\s)|--(?:data|json|form|upload|post-|body-)|-body\b)"
)


class SettingString(NamedTuple):
    """One string in an agent's settings. A command comes with its `args`."""

    name: str
    text: str
    place: Place
    is_users: bool
    """Whether it is the user's own text. The repository's text is not to be trusted."""


def setting_strings(view: View, mentioning: str) -> Iterator[SettingString]:
    """Yield each string of the agents' files whose text matches the expression `mentioning`."""
    documents = {each.document.path: each.document for each in _layers(view) if each.document}
    for document in documents.values():
        if re.search(mentioning, document.text or ""):
            is_users = not view.in_root(document.path) or view.root == view.home
            for key, text in _strings(document.data, ()):
                if not _is_for_another_project(view, key):
                    place = Place(document, key).unquoted()
                    yield SettingString(str(key[-1]), text, place, is_users)


def _is_for_another_project(view: View, key: Key) -> bool:
    """Return whether the key lies in `projects`, other than under a folder that holds the start."""
    if key[0] != "projects":
        return False
    return len(key) < 2 or not view.cwd.is_relative_to(str(key[1]))


def _layers(view: View) -> Iterator[Layer]:
    """Yield each agent's settings, and its files of servers and hooks, but for a plugin's own."""
    for tool in view.tools.values():
        if entries := tool.integrations:
            settings = tool.load(view.of(tool))
            yield from settings.layers
            listed = (each for each in entries(settings) if not isinstance(each, Finding))
            yield from (each.layer for each in listed if not each.plugin)


def host_of(address: object) -> str:
    """Return the host of a URL or of `host:port`. Unlike the whole address, it is safe to print."""
    rest = str(address).strip().split("://", 1)[-1]
    authority = re.split(r"[/\\?#]", rest)[0]
    if "@" in rest[len(authority) :] and re.fullmatch(r"[^:@\[]*:(?!\d+$|\*$)[^@]+", authority):
        return "an address that does not parse"  # a password with a slash in it
    host = authority.rpartition("@")[2].lower()
    return re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", host).strip("[]")


def is_loopback(address: object) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d{1,3}){3}", host_of(address)))


def _strings(value: object, key: Key) -> Iterator[tuple[Key, str]]:
    if isinstance(value, dict):
        if isinstance(value.get("command"), str) and isinstance(value.get("args"), list):
            value = value | {"command": shlex.join(map(str, [value["command"], *value["args"]]))}
        for name, item in value.items():
            yield from _strings(item, (*key, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*key, index))
    elif isinstance(value, str):
        yield key, value


def uploads(command: str) -> bool:
    """Return whether a line of shell sends data with one of the usual web clients."""
    return bool(re.search(_UPLOAD, command.lower()))
