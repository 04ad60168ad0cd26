"""TOML. tomli reads; tomlrt, which costs more to import, only edits and locates."""

import re
from typing import Any, NamedTuple

from agent_enforce.formats.base import (
    BOM,
    Change,
    Data,
    Key,
    MalformedError,
    Span,
    difference,
    lookup,
)

# What must stay at the very top: editors look for the schema directive there.
_PREAMBLE = rf"{BOM}?(?:#:schema[^\n]*\n)?"
_COMMENT = r'''(?s)""".*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#[^\r\n]*)'''
_ASSIGNMENT = r"""["']?[ \t]*=[ \t]*(true|false|"[^"\\\n]+"|\[(?:[^][#\n"']|"[^"\\\n]*")*\])?"""


class Toml(NamedTuple):
    bom: bool = True

    def parse(self, text: str) -> Data:
        import tomli

        if text.startswith(BOM) and not self.bom:
            raise MalformedError("it starts with a byte order mark")
        if stray := re.search("[\udc80-\udcff]", text):
            raise MalformedError("it is not UTF-8", stray.start())
        try:
            return tomli.loads(text.removeprefix(BOM))
        except tomli.TOMLDecodeError as error:
            # tomli's own offset counts CRLF as one character.
            line_start = sum(len(line) + 1 for line in text.split("\n")[: error.lineno - 1])
            reason = error.msg[:1].lower() + error.msg[1:]
            raise MalformedError(f"invalid TOML: {reason}", line_start + error.colno - 1) from None

    def span(self, text: str, key: Key) -> Span:
        """No TOML library gives positions, so swap the value in a copy and see what moved."""
        name = str(key[-1]) if key else ""
        plain = _where_assigned_once(text, name)
        if plain and text.count(name) == 1:  # no header can share the name, so spare the parse
            return plain
        value = lookup(self.parse(text), key)
        if plain and _is_plain(value):
            return plain
        while isinstance(value, dict) and value:
            name, value = next(iter(value.items()))
            key = (*key, name)
        stand_in = 0 if isinstance(value, str | bool | list | dict) else ""
        start, end, _ = difference(text, self.edit(text, Change("set", key, stand_in)))
        return start, end

    def edit(self, text: str, change: Change) -> str:
        import tomlrt

        preamble: str = re.findall(rf"\A{_PREAMBLE}", text)[0]
        body = text[len(preamble) :]
        try:
            document = tomlrt.loads(body)
            _apply(document, change)
        except (tomlrt.TOMLError, TypeError) as error:  # TOML has no null
            raise MalformedError(str(error)) from None
        edited = tomlrt.dumps(document)
        return preamble + (_keep_comments(body, edited) if change.action == "remove" else edited)


def _is_plain(value: Any) -> bool:
    """Not a table or a list of them, which a header can make without an assignment."""
    return not isinstance(value[0] if value and isinstance(value, list) else value, dict)


def _where_assigned_once(text: str, name: str) -> Span | None:
    """The usual case, which spares the editor's import."""
    if not name.isidentifier():
        return None
    found = list(re.finditer(rf"(?<![\w-]){name}{_ASSIGNMENT}", text))
    return found[0].span(1) if len(found) == 1 and found[0][1] else None


def _apply(document: Any, change: Change) -> None:
    import tomlrt

    *parents, name = change.key
    parent = document
    for part in parents:
        parent = parent[part] if lookup(parent, (part,), None) else parent.ensure_table((part,))
    if change.action == "remove":
        del parent[name]
    elif change.action == "set":
        parent[name] = change.value
    elif name in parent:
        parent[name].append(change.value)
    elif isinstance(change.value, dict):
        parent[name] = tomlrt.AoT([change.value])
    else:
        parent[name] = [change.value]


def _keep_comments(old: str, new: str) -> str:
    """tomlrt takes a removed key's comments with it. They are not ours to delete."""
    lost = [comment for comment in re.findall(_COMMENT, old) if comment]
    for kept in filter(None, re.findall(_COMMENT, new)):
        lost.remove(kept)
    line_start = new.rfind("\n", 0, difference(old, new)[0]) + 1
    newline = "\r\n" if "\r\n" in old else "\n"
    return new[:line_start] + "".join(each + newline for each in lost) + new[line_start:]
