"""The files that each line reads, and in which order."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from agent_enforce.api import (
    BOM,
    Check,
    Edit,
    Finding,
    Json,
    Layer,
    MalformedError,
    Merge,
    Place,
    Role,
    Settings,
    View,
    Violation,
    load_shape,
    lookup,
    unknown,
    violations,
)
from agent_enforce_plugins._common.plist import managed_preferences
from agent_enforce_plugins.opencode import FILES

SCHEMA = "https://opencode.ai/config.json"
PLACEHOLDER = re.compile(r"\{(env|file):[^}]+\}")
_JSONC = Json(comments=True, trailing_commas=True)
_PROJECT_OFF = "OPENCODE_DISABLE_PROJECT_CONFIG"
_V2_PROJECT_OFF = "OPENCODE_CONFIG_PROJECT_DISABLE"

Source = Layer | Path
"""A layer, or a config folder, whose Markdown agents are read at that point."""


class Inline(Layer):
    """Settings held by the variable that the layer is named after."""

    def at(self, *key: str | int, note: str = "") -> Place:
        return Place(None, (self.name,), note)


class OpenCodeSettings(Settings):
    """`layers` holds what either line reads; `lines` has each line's own order, lowest first."""

    merges = {("instructions",): Merge.UNION, ("plugin",): Merge.UNION}

    def __init__(self, view: View, layers: Iterable[Layer], lines: dict[str, list[Source]]) -> None:
        super().__init__(view, layers)
        self.lines = lines

    def on(self, line: str) -> "OpenCodeSettings":
        """As "V1" or "V2" alone sees them."""
        layers = [each for each in self.lines[line] if isinstance(each, Layer)]
        alone = OpenCodeSettings(self.view, layers, self.lines)
        alone.consulted = self.consulted
        return alone

    @property
    def managed_file(self) -> Layer:
        return [layer for layer in self.layers if layer.role is Role.MANAGED][-1]


def config_home(view: View) -> Path:
    return view.cwd / (view.env.get("XDG_CONFIG_HOME") or view.home / ".config") / "opencode"


def is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true")


def load(view: View) -> OpenCodeSettings:
    reader = _Reader(view)
    lines = {"V1": _once(reader.v1()), "V2": _once(reader.v2())}
    v1, v2 = ([each for each in line if isinstance(each, Layer)] for line in lines.values())
    only_v2 = [layer for layer in v2 if all(layer.document != each.document for each in v1)]
    return OpenCodeSettings(view, [*only_v2, *v1], lines)


def _once(sources: Iterable[Source]) -> list[Source]:
    """A folder can be reached twice: a repository may be the home folder, or the config folder."""
    return list({each if isinstance(each, Path) else id(each): each for each in sources}.values())


class _Reader:
    def __init__(self, view: View) -> None:
        self.view, self.env = view, view.env
        self.read: dict[Path, Layer] = {}
        self.strict = True
        """V1 is read first, so a file that V2 alone reads is not held to V1's shape."""
        self.outward = [view.cwd, *view.cwd.parents]
        program_data = self.env.get("PROGRAMDATA") or "C:\\ProgramData"
        self.managed = view.system(
            linux="/etc/opencode",
            macos="/Library/Application Support/opencode",
            windows=f"{program_data}\\opencode",
        )
        self.preferences = managed_preferences(view, "ai.opencode.managed")
        self.content = list(self.inline("OPENCODE_CONFIG_CONTENT"))

    def v1(self) -> Iterator[Source]:
        view, home = self.view, config_home(self.view)
        outward = [f for f in self.outward if view.in_root(f) or not view.in_git]
        off = _PROJECT_OFF if is_on(self.env.get(_PROJECT_OFF)) else None
        yield from self.files("user", home, ("config.json", *FILES), create=True)
        yield from self.named_file()
        yield from self.project(reversed(outward), off)
        yield home
        yield from self.project((each / ".opencode" for each in outward), off)
        yield from self.folder("user", view.home / ".opencode")
        if extra := self.path_in("OPENCODE_CONFIG_DIR"):
            yield from self.folder("OPENCODE_CONFIG_DIR", extra, create=True)
        yield from self.content
        moved = self.path_in("OPENCODE_TEST_MANAGED_CONFIG_DIR")
        yield from self.files("managed", moved or self.managed, create=True)
        yield from self.preferences
        for layer in self.inline("OPENCODE_PERMISSION"):
            yield Inline(layer.name, {"permission": layer.data})

    def v2(self) -> Iterator[Source]:
        self.strict = False
        switch = _V2_PROJECT_OFF if _V2_PROJECT_OFF in self.env else _PROJECT_OFF
        off = switch if is_on(self.env.get(switch)) else None
        home = self.path_in("OPENCODE_CONFIG_DIR") or config_home(self.view)
        yield from self.folder("user", home, create=True)
        yield from self.named_file()
        yield from self.project(reversed(self.outward), off)
        yield from self.project((each / ".opencode" for each in reversed(self.outward)), off)
        yield from self.content
        yield from self.folder("managed", self.managed, create=True)
        yield from self.preferences

    def path_in(self, variable: str) -> Path | None:
        return self.view.cwd / self.env[variable] if self.env.get(variable) else None

    def named_file(self) -> list[Layer]:
        path = self.path_in("OPENCODE_CONFIG")
        return self.files("OPENCODE_CONFIG", path.parent, (path.name,)) if path else []

    def project(self, folders: Iterable[Path], off_by: str | None) -> Iterator[Source]:
        for folder in folders:
            layers = self.files("project", folder, create=folder == self.view.root)
            if off_by:
                yield from (layer._replace(ignored=f"{off_by} is set") for layer in layers)
            else:
                yield from layers
                yield from [folder] * (folder.name == ".opencode")

    def folder(self, name: str, path: Path, *, create: bool = False) -> list[Source]:
        return [*self.files(name, path, create=create), path]

    def files(
        self, name: str, folder: Path, names: Iterable[str] = FILES, *, create: bool = False
    ) -> list[Layer]:
        """Those that exist. With none, `create` gives the one that a fix would make."""
        layers = [self.file(name, folder / each) for each in names]
        found = [layer for layer in layers if layer.exists]
        return found or ([self.file(name, folder / FILES[0])] if create else [])

    def file(self, name: str, path: Path) -> Layer:
        if path not in self.read:
            role = Role.MANAGED if name == "managed" else role_of(self.view, path)
            layer = _unless_templated(self.view.layer(name, path, role, _JSONC, fatal=self.strict))
            layer = _held_to_v1(layer) if self.strict and layer.exists else layer
            if self.strict and layer.rejection:
                rejection = layer.rejection._replace(outcome="stops V1 from starting")
                layer = layer._replace(rejection=rejection)
            self.read[path] = layer
        return self.read[path]

    def inline(self, variable: str) -> Iterator[Layer]:
        if text := self.env.get(variable):
            try:
                yield _held_to_v1(Inline(variable, _JSONC.parse(text)))
            except (MalformedError, RecursionError, ValueError):
                yield Inline(variable, {}).rejected([Violation((), "must be JSON")], fatal=True)


def role_of(view: View, path: Path) -> Role:
    return Role.SHARED if view.in_root(path) else Role.USER


def _unless_templated(layer: Layer) -> Layer:
    """OpenCode fills placeholders in before it parses, so one outside quotes may well be valid."""
    document, rejection = layer.document, layer.rejection
    if not (document and document.problem and document.text and rejection):
        return layer
    if not PLACEHOLDER.match(document.text, max(0, document.problem.offset - 1)):
        return layer
    reason = "a placeholder stands outside quotes"
    problem = document.problem._replace(reason=reason, unreadable=True)
    return layer._replace(
        document=document._replace(problem=problem), rejection=rejection._replace(reason=reason)
    )


def _held_to_v1(layer: Layer) -> Layer:
    """V2 drops a bad value and goes on. V1 does not start."""
    found = violations(layer.data, load_shape(Path(__file__).with_name("shape.json")))
    if layer.document and layer.document.text and not layer.data:
        try:
            _JSONC._replace(blank=False).parse(layer.document.text.removeprefix(BOM) or "{}")
        except MalformedError:
            found = [Violation((), "must hold an object, if only {}")]
    return layer.rejected(
        (
            Violation(each.key, 'is V2\'s alone; write "permission"')
            if each.key[-1:] == ("permissions",)
            else each
            for each in found
            if not PLACEHOLDER.fullmatch(str(lookup(layer.data, each.key)))
        ),
        fatal=True,
    )


def with_schema(edits: list[Edit]) -> list[Edit]:
    """V1 rewrites a file that has no `$schema` as soon as it starts, so a fix adds the key."""
    files = {edit.document.path: edit.document for edit in edits}.values()
    bare = (each for each in files if each.format is _JSONC and "$schema" not in each.data)
    return [*(Layer("", {}, each).set(("$schema",), SCHEMA) for each in bare), *edits]


def on_both_lines(check: Check) -> Check:
    """Where the lines read different files, or in a different order, judge each of them."""

    def judged(settings: OpenCodeSettings, want: object) -> Iterator[Finding]:
        lines = [settings.on(line) for line in settings.lines]
        v1, v2 = ([each for each in line.layers if each.data and each.active] for line in lines)
        findings = chain(*(check(each, want) for each in ([settings] if v1 == v2 else lines)))
        for finding in {each.message: each for each in findings}.values():
            fix = finding.fix and finding.fix._replace(edits=with_schema(finding.fix.edits))
            yield finding._replace(fix=fix)
        for layer in settings.layers:
            if layer.rejection and not layer.document:
                yield unknown(f"${layer.name} stops V1 from starting: {layer.rejection.reason}")

    return judged
