"""From a tool's description to the files that it loads here, with all that they import."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from agent_enforce.api import (
    Budget,
    Document,
    Finding,
    Imports,
    ImportSyntax,
    InstructionFile,
    Markdown,
    Place,
    Role,
    Settings,
    Tool,
    View,
    unknown,
)
from agent_enforce_plugins.instruction_files.text import as_sent, imports_in

IN_REPOSITORY = (Role.SHARED, Role.LOCAL)


class Found(NamedTuple):
    """An instruction file that exists, with the way in which the tool reaches it."""

    file: InstructionFile
    document: Document
    real: Path
    hider: Path | None = None
    importer: str | None = None
    fits: int | None = None
    """How many of its bytes fit into the tool's budget, or None if they all do."""

    @property
    def text(self) -> str:
        return self.document.text or ""

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="surrogateescape")

    @property
    def loads(self) -> bool:
        return not (self.hider or self.file.skipped or self.file.retired)

    @property
    def always(self) -> bool:
        return self.loads and self.file.at_start and self.file.kind == "instructions"

    @property
    def sent(self) -> str:
        return as_sent(self.content[: self.fits].decode(errors="replace"), self.file)

    @property
    def name(self) -> str:
        shown = self.document.shown
        return f"{shown}, which {self.importer} imports," if self.importer else shown

    def why_not(self, view: View) -> str | None:
        hidden = f"{view.show(self.hider)} hides it" if self.hider else None
        return self.file.skipped or self.file.retired or hidden

    def at(self, offset: int | None = None, note: str = "") -> Place:
        """Return a place in the file.

        It is never quoted, since an imported line may be a secret.
        """
        unquoted = self.document.unquoted()._replace(problem=None)
        return Place(unquoted, None if offset is None else ("text", offset), note)


class Import(NamedTuple):
    """An import that the tool would follow. The file may not exist."""

    path: Path
    offset: int
    sure: bool
    approved: bool
    """Whether it stays in the folder within which the tool imports without asking."""


def describe(tool: Tool, settings: Settings) -> tuple[list[InstructionFile], list[Finding]]:
    said = list(tool.instructions(settings)) if tool.instructions else []
    return (
        [each for each in said if isinstance(each, InstructionFile)],
        [each for each in said if isinstance(each, Finding)],
    )


def by_line(files: list[InstructionFile]) -> dict[str, list[InstructionFile]]:
    """Return the files that each release line reads. Most tools have one line, named ""."""
    lines = dict.fromkeys(each.by for each in files if each.by) or [""]
    return {line: [each for each in files if each.by in ("", line)] for line in lines}


def load(view: View, files: Iterable[InstructionFile]) -> list[Found]:
    """Return the files that exist, with all that they import.

    A file that is reached twice as one kind is listed by the route that loads it most surely.
    """
    best = dict[tuple[Path, str], Found]()
    for each in every_route(view, files):
        earlier = best.setdefault((each.real, each.file.kind), each)
        if _sureness(each) > _sureness(earlier):
            best[each.real, each.file.kind] = each
    return list(best.values())


def every_route(view: View, files: Iterable[InstructionFile]) -> Iterator[Found]:
    """Yield the files that exist, and then what they import, once for each way in which it loads.

    The nearest come first, so a file is followed with as many hops as any route leaves it.
    """
    spent, seen = dict[Budget, int](), set[tuple[object, ...]]()
    existing = filter(None, (read(view, file) for file in files))
    pending = deque(_within_budget(found, spent) for found in existing)
    while pending:
        found = pending.popleft()
        yield found
        file, rules = found.file, found.file.imports
        for each in imports_of(view, found):
            at_start = file.at_start and each.sure and each.approved and found.fits is None
            at_start = at_start and not (rules and rules.waits(each.path))
            route = (each.path, file.kind, file.role, at_start, found.loads, each.approved)
            if rules is None or route in seen:
                continue
            seen.add(route)
            imported = file._replace(
                path=each.path,
                role=_role_of_import(view, each.path, file.role),
                at_start=at_start,
                imports=rules._replace(
                    hops=rules.hops - 1, from_target=rules.from_target or rules.further_from_target
                ),
                reveal=(),
                fix_priority=0,
                causes=(),
            )
            if child := read(view, imported, found.document.shown):
                pending.append(child)


def imports_of(view: View, found: Found) -> Iterator[Import]:
    rules = found.file.imports
    if rules is None or rules.hops == 0:
        return
    syntax, base = rules.syntax or ImportSyntax(), rules.base or found.file.path.parent
    for written, offset, sure in imports_in(found.text, found.file):
        in_home = syntax.from_home and written.startswith("~/")
        target = view.home / written[2:] if in_home else base / written
        path = Path(os.path.normpath(target))
        if rules.from_target and not in_home and "\0" not in written:
            beside_target = Path(os.path.normpath(found.real.parent / written))
            if view.resolve(beside_target) != view.resolve(path):
                path = beside_target
        if syntax.suffixes is not None and path.suffix.lower() not in syntax.suffixes:
            continue
        inside = _is_within(view, path, rules)
        reachable = inside or view.in_root(path)  # after an approval, or from the root
        if reachable and "\0" not in written and not rules.refuses(path):
            # On Windows, Python finds `a.md.` as `a.md`, and an agent may not.
            yield Import(path, offset, sure and not written.endswith("."), approved=inside)


def _is_within(view: View, path: Path, rules: Imports) -> bool:
    if rules.within is None or "\0" in str(path):
        return True
    if rules.resolves_links:
        return view.resolve(path).is_relative_to(view.resolve(rules.within))
    return path.is_relative_to(rules.within)


def read(view: View, file: InstructionFile, importer: str | None = None) -> Found | None:
    if not view.exists(file.path) or view.is_folder(file.path):
        return None
    document = view.read(file.path, file.role, Markdown())
    if document.text is None:
        return None
    if document.escapes and view.scope == "repo":  # what it leads to differs between machines
        document = document._replace(text="", data={}, problem=None)
    hider = next((path for path in file.hidden_by if is_there(view, path)), None)
    return Found(file, document, view.resolve(file.path), hider, importer)


def is_there(view: View, path: Path) -> bool:
    """Return whether the file exists. In repo scope one that git ignores does not count."""
    there = view.exists(path) and not view.is_folder(path)
    return there and not (view.scope == "repo" and view.is_ignored(path))


def unreadable(found: list[Found]) -> Iterator[Finding]:
    for each in found:
        if each.document.problem and each.document.problem.unreadable:
            message = f"{each.name} cannot be judged: {each.document.problem.reason}"
            yield unknown(message, code="unreadable-file", subject=each.document.shown)


def _within_budget(found: Found, spent: dict[Budget, int]) -> Found:
    budget = found.file.budget
    if budget is None or not found.loads:
        return found
    content = found.content
    room = max(0, budget.bytes - spent.get(budget, 0))
    if budget.lines:
        room = min(room, sum(map(len, content.splitlines(keepends=True)[: budget.lines])))
    if budget.shared and found.file.at_start:
        spent[budget] = spent.get(budget, 0) + len(content)
    if not content[room:].strip():
        return found
    return found._replace(fits=room if budget.cuts else 0)


def _sureness(found: Found) -> tuple[bool, bool, bool]:
    return found.loads, found.file.at_start, found.file.role not in IN_REPOSITORY


def _role_of_import(view: View, path: Path, importers: Role) -> Role:
    if importers not in IN_REPOSITORY or not view.exists(path):
        return importers
    if not view.in_root(path):
        return Role.PRIVATE
    return Role.LOCAL if view.is_ignored(path) else importers
