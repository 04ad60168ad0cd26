"""JSON and JSONC, edited by splicing the text.

Comments and trailing commas are first overwritten with spaces. The standard parser then reads
that copy, and every offset in it is also an offset in the file.
"""

import json
import re
from typing import Any, NamedTuple, NoReturn

from agent_enforce.formats.base import (
    BOM,
    Change,
    Data,
    Key,
    MalformedError,
    Span,
    changed,
    newline_of,
)

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# What stays is matched in long runs, since each match costs a call.
_COMMENT = rf'(?s)(?:{_STRING}|[^"/]+){{1,256}}|(//[^\r\n]*|/\*.*?\*/)|/\*.*'
_TRAILING_COMMA = rf'(?:{_STRING}|[\[{{](?:\s*,)?|[^",\[{{]+|,(?!\s*[\]}}])){{1,256}}|(,)'
_DECODE = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\r\n]*")


class Json(NamedTuple):
    """One tool's dialect. To accept what the tool rejects would be a false pass."""

    comments: bool = False
    trailing_commas: bool = False
    bom: bool = True
    blank: bool = True

    def parse(self, text: str) -> Data:
        if text.startswith(BOM) and not self.bom:
            raise MalformedError("it starts with a byte order mark")
        plain = _blank_bom(text)
        if self.comments:
            plain = _blank(_COMMENT, plain)
        if self.trailing_commas:
            plain = _blank(_TRAILING_COMMA, plain)
        if self.blank and not plain.strip():
            return {}
        try:
            data = json.loads(plain, parse_constant=_not_a_number)
        except json.JSONDecodeError as error:
            raise _diagnose(plain, error) from None
        if not isinstance(data, dict):
            raise MalformedError("it must hold one JSON object", _skip(plain, 0))
        return data

    def span(self, text: str, key: Key) -> Span:
        entry, _ = _Editor(text).descend(key)
        return entry.start, entry.end

    def edit(self, text: str, change: Change) -> str:
        if not _blank(_COMMENT, _blank_bom(text)).strip():
            newline = newline_of(text)
            header = text.rstrip() + newline if text.strip(BOM + " \t\r\n") else text.rstrip()
            text = header + "{}" + newline
        return _Editor(text).apply(change)


def _blank_bom(text: str) -> str:
    return " " + text[1:] if text.startswith(BOM) else text


def _blank(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: " " * len(match[1]) if match[1] else match[0], text)


def _skip(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    return space.end() if space else offset


def _not_a_number(word: str) -> NoReturn:
    raise MalformedError(f"{word} is not JSON")


def _diagnose(text: str, error: json.JSONDecodeError) -> MalformedError:
    rest, before = text[error.pos :], text[: error.pos].rstrip()
    if rest.startswith(("//", "/*", "#")):
        return MalformedError("a comment is not allowed here", error.pos)
    if rest.startswith(("}", "]")) and before.endswith(","):
        return MalformedError("a trailing comma is not allowed", len(before) - 1)
    if "trailing comma" in error.msg:
        return MalformedError("a trailing comma is not allowed", error.pos)
    if rest.startswith(("'", "\u201c", "\u201d")):
        return MalformedError('JSON needs straight double quotes (")', error.pos)
    return MalformedError(f"invalid JSON: {error.msg.removesuffix(' at').lower()}", error.pos)


class _Entry(NamedTuple):
    name: str | int
    name_start: int
    start: int
    end: int
    comma: int | None = None


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.uncommented = _blank(_COMMENT, _blank_bom(text))
        self.plain = _blank(_TRAILING_COMMA, self.uncommented)
        self.newline = newline_of(text)
        start = _skip(self.plain, 0)
        self.root = _Entry("", start, start, len(self.plain.rstrip()))

    def entries(self, container: _Entry) -> list[_Entry]:
        found = list[_Entry]()
        offset = _skip(self.plain, container.start + 1)
        while offset < container.end - 1:
            name, start = len(found), offset
            if self.plain[container.start] == "{":
                name, name_end = _DECODE(self.plain, offset)
                start = _skip(self.plain, _skip(self.plain, name_end) + 1)
            end = _DECODE(self.plain, start)[1]
            after = _skip(self.uncommented, end)
            comma = after if self.uncommented[after] == "," else None
            found.append(_Entry(name, offset, start, end, comma))
            offset = after if comma is None else _skip(self.plain, after + 1)
        return found

    def descend(self, key: Key) -> tuple[_Entry, Key]:
        """The deepest entry on the way to `key`, and the part of the key that is not there."""
        entry = self.root
        for depth, part in enumerate(key):
            inside = self.entries(entry) if self.plain[entry.start] in "{[" else []
            matches = [each for each in inside if each.name == part]
            if not matches:
                return entry, key[depth:]
            entry = matches[-1]  # of duplicate keys, parsers keep the last
        return entry, ()

    def apply(self, change: Change) -> str:
        entry, absent = self.descend(change.key)
        opener = self.plain[entry.start]
        if change.action == "remove":
            return self.text if absent else _Editor(self.without(change.key)).again(change)
        if absent and opener == "{":
            value = changed(None, change._replace(key=absent[1:]))
            return self.insert(entry, json.dumps(absent[0], ensure_ascii=False) + ": ", value)
        if not absent and opener == "[" and change.action == "append":
            return self.insert(entry, "", change.value)
        value = changed(None, change._replace(key=absent))
        spread = "\n" in self.plain[self.root.start : self.root.end]
        rendered = self.render(value, self.indent_at(entry.name_start) if spread else None)
        return self.text[: entry.start] + rendered + self.text[entry.end :]

    def again(self, removal: Change) -> str:
        """Remove the duplicate key, if any, that a removal has uncovered."""
        return self.text if isinstance(removal.key[-1], int) else self.apply(removal)

    def indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def indent_step(self) -> str:
        indented = re.search(r'\n([ \t]+)"', self.text)
        return indented[1] if indented else "  "

    def render(self, value: Any, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self.indent_step())
        return lines.replace("\n", self.newline + indent)

    def insert(self, container: _Entry, label: str, value: Any) -> str:
        siblings = self.entries(container)
        if not siblings:
            return self.fill(container, label, value)
        last = siblings[-1]
        end = last.end if last.comma is None else last.comma + 1
        before, after = (",", "") if last.comma is None else ("", ",")
        if "\n" not in self.plain[container.start : siblings[0].name_start]:
            new = f"{before} {label}{self.render(value, None)}{after}"
            return self.text[:end] + new + self.text[end:]
        # A comment on the last entry's line belongs to that entry, so go in after it.
        line_end = re.compile(r"\r?\n").search(self.plain, end, container.end)
        cut = line_end.start() if line_end else end
        indent = self.indent_at(last.name_start)
        new = f"{self.newline}{indent}{label}{self.render(value, indent)}{after}"
        return self.text[:end] + before + self.text[end:cut] + new + self.text[cut:]

    def fill(self, empty: _Entry, label: str, value: Any) -> str:
        close = empty.end - 1
        if empty != self.root and "\n" not in self.text[self.root.start : self.root.end]:
            return self.text[:close] + label + self.render(value, None) + self.text[close:]
        outer = self.indent_at(empty.start)
        indent = outer + self.indent_step()
        new = f"{self.newline}{indent}{label}{self.render(value, indent)}{self.newline}{outer}"
        return self.text[:close].rstrip() + new + self.text[close:]

    def without(self, key: Key) -> str:
        entry, siblings = self.descend(key)[0], self.entries(self.descend(key[:-1])[0])
        comma = siblings[-2].comma if entry.comma is None and len(siblings) > 1 else entry.comma
        text, start, end = self.text, entry.name_start, entry.end
        if comma is not None:
            text = text[:comma] + text[comma + 1 :]
            if comma < start:
                start, end = start - 1, end - 1
        before, after = text[:start], text[end:]
        if comments := list(filter(None, re.findall(_COMMENT, text[start:end]))):
            return before + "".join(each + self.newline for each in comments) + after
        if before.rstrip(" \t").endswith("\n") and after.lstrip(" \t").startswith(("\r", "\n")):
            return before.rstrip(" \t") + after.partition("\n")[2]
        if entry.comma is None and not before.rstrip(" \t").endswith("\n"):
            return before.rstrip(" ") + after
        return before + after.lstrip(" ")
