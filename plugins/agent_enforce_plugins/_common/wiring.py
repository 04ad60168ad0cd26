"""How a memory server is wired into the agents: their hook commands, variables and addresses."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agent_enforce.api import Json, Key, Lines, Place, Role, Toml, View

_IN_ANY_FOLDER = (
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".qwen/settings.json",
)
_IN_THE_REPOSITORY = (*_IN_ANY_FOLDER, ".claude/settings.local.json", ".mcp.json", "opencode.json")
_IN_HOME = (*_IN_ANY_FOLDER, ".copilot/mcp-config.json", ".config/opencode/opencode.json")
_MOVED_BY = {".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME", ".copilot": "COPILOT_HOME"}


class Wire(NamedTuple):
    """One string in an agent's settings. A command comes with its `args`."""

    name: str
    text: str
    place: Place
    is_users: bool
    """False for the repository's text, which is not to be trusted."""


def wires(view: View, mentioning: str) -> Iterator[Wire]:
    """The strings of those settings files in which the expression `mentioning` is found."""
    folders = dict.fromkeys([view.cwd, view.root])
    files = [(folder / name, Role.LOCAL) for folder in folders for name in _IN_THE_REPOSITORY]
    files += [(path, Role.PRIVATE) for path in _users_files(view)]
    for path, role in files:
        if not re.search(mentioning, view.read(path, role, Lines()).text or ""):
            continue
        format = Toml() if path.suffix == ".toml" else Json(comments=True, trailing_commas=True)
        document = view.read(path, role, format)
        for key, text in _strings(document.data, ()):
            if key[0] != "projects" or view.cwd.is_relative_to(str(key[:2][-1])):
                yield Wire(str(key[-1]), text, unquoted(Place(document, key)), role is Role.PRIVATE)


def unquoted(place: Place) -> Place:
    """Shown without its line: a hook's command or a webhook's address is often a secret."""
    return place._replace(document=place.document and place.document._replace(role=Role.PRIVATE))


def host_of(address: object) -> str:
    """The host of a URL or of `host:port`, which unlike the whole is fit to print."""
    authority = re.split(r"[/\\?#]", str(address).strip().split("://", 1)[-1])[0]
    host = authority.rpartition("@")[2].lower()
    return re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", host).strip("[]")


def is_loopback(address: object) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d{1,3}){3}", host_of(address)))


def _users_files(view: View) -> Iterator[Path]:
    yield from (_in_home(view, name) for name in _IN_HOME)
    yield Path(view.env.get("CLAUDE_CONFIG_DIR") or view.home, ".claude.json")
    hooks = _in_home(view, ".copilot/hooks")
    yield from (hooks / name for name in view.names(hooks))


def _in_home(view: View, name: str) -> Path:
    folder, _, rest = name.partition("/")
    return Path(view.env.get(_MOVED_BY.get(folder, "")) or view.home / folder, rest)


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
