"""Agents written in Markdown, whose front matter can hold permissions."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_enforce.api import Change, Data, Key, Layer, MalformedError, Span, View, newline_of
from agent_enforce_plugins.opencode.layers import role_of

_FRONT = re.compile(r"(?ms)\A\ufeff?---[^\n]*\n(.*?)(?:^---|\Z)")
_ENTRY = re.compile(r"(?ms)^[^\s#-].*?(?=^[^\s#-]|\Z)")
_OF_INTEREST = re.compile(r"""["']?(permissions?|tools|disabled?|name|system|request)\b|[{}<]""")
_DEEPEST = 8  # folders; links can loop


class AgentFile(Layer):
    """Its `name` is the agent's, and its `data` is that agent's entry."""


def agent_files(view: View, config_folder: Path) -> Iterator[AgentFile]:
    if not view.is_folder(config_folder):
        return
    for kind, depth in (("agent", _DEEPEST), ("agents", _DEEPEST), ("mode", 0), ("modes", 0)):
        for path in _markdown_in(view, config_folder / kind, depth, set()):
            name = path.relative_to(config_folder / kind).as_posix().removesuffix(".md")
            yield AgentFile(*view.layer(name, path, role_of(view, path), _FRONT_MATTER))


def _markdown_in(view: View, folder: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    seen.add(view.resolve(folder))
    for path in map(folder.joinpath, view.names(folder)):
        if not view.is_folder(path):
            yield from [path] * (path.suffix == ".md")
        elif depth and view.resolve(path) not in seen:
            yield from _markdown_in(view, path, depth - 1, seen)


class FrontMatter:
    """Only the keys that bear on permissions: OpenCode forgives invalid YAML in the others."""

    def parse(self, text: str) -> Data:
        data = _yaml(text, "load") or {}
        if not isinstance(data, dict):
            raise MalformedError("its front matter is not a mapping")
        return {str(name): _plain(value, depth=3) for name, value in data.items()}

    def span(self, text: str, key: Key) -> Span:
        node, _ = _descend(text, key)
        return (node.start_mark.index, _end(node)) if node else (0, 0)

    def edit(self, text: str, change: Change) -> str:
        """New values go in as JSON on one line, which is YAML too."""
        node, absent = _descend(text, change.key)
        if change.action != "set" or node is None:
            raise MalformedError("only a value in existing front matter can be set")
        value = change.value
        for part in reversed(absent):
            value = {part: value}
        written, end = json.dumps(value, ensure_ascii=False), _end(node)
        if not absent or node.id != "mapping" or not node.value:
            return text[: node.start_mark.index] + written + text[end:]
        if node.flow_style:
            end = _end(node.value[-1][1])
            return f"{text[:end]}, {written[1:-1]}{text[end:]}"
        line_end = end + len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])
        line = " " * node.value[0][0].start_mark.column + written[1:-1]
        return f"{text[:line_end]}{newline_of(text)}{line}{text[line_end:]}"


_FRONT_MATTER = FrontMatter()


def _yaml(text: str, method: str) -> Any:
    """All else is overwritten with spaces, so that offsets stay those of the file."""
    front = _FRONT.match(text)
    entries = _ENTRY.finditer(text, *front.span(1)) if front else ()
    kept = ""
    for entry in entries:
        if _OF_INTEREST.match(entry[0]):
            kept += re.sub(r"[^\r\n]", " ", text[len(kept) : entry.start()]) + entry[0]
    if not kept:
        return None
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return getattr(YAML(typ="safe", pure=True), method)(kept)
    except (YAMLError, TypeError):
        raise MalformedError("its front matter is not valid YAML") from None


def _plain(value: Any, depth: int) -> Any:
    """Keys as text, and no deeper than rules go, since aliases can nest without end."""
    if isinstance(value, dict):
        return {str(name): _plain(item, depth - 1) for name, item in value.items() if depth}
    return [_plain(item, depth - 1) for item in value if depth] if type(value) is list else value


def _descend(text: str, key: Key) -> tuple[Any, Key]:
    """The deepest node on the way to `key`, and the part of the key that is not there."""
    node = _yaml(text, "compose")
    for depth, part in enumerate(key):
        is_mapping = node and node.id == "mapping"
        inside = [value for name, value in node.value if name.value == part] if is_mapping else []
        if not inside:
            return node, key[depth:]
        node = inside[0]
    return node, ()


def _end(node: Any) -> int:
    """A block's own end mark lies past the comments and blank lines that follow it."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1][1] if node.id == "mapping" else node.value[-1]
    return int(node.end_mark.index)
