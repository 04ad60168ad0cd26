"""Which files Codex's sandbox keeps from being read."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agent_enforce.api import Glob, GlobIndex, Setting, View, expand_braces, path_glob
from agent_enforce_plugins.codex.profiles import (
    DEPTH,
    WORKSPACE,
    WORKSPACE_ROOTS,
    Profile,
    is_glob,
    selected_profile,
)
from agent_enforce_plugins.codex.settings import CodexSettings

_MOST_ENTRIES = 500
_SHUT = ("deny", "none")
_MINIMAL = ("/etc", "/nix/store", "/usr")
"""Those folders of `:minimal` in which a file of instructions could lie."""


class _Entry(NamedTuple):
    fixed: str
    """The whole path, or a glob's folders up to its first wildcard."""
    glob: Glob | None = None

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.fixed.rstrip('/')}/")


def allowed_modes(settings: CodexSettings) -> Setting:
    """Return the modes that are allowed. A managed `sandbox_mode` allows itself and read-only."""
    required = settings.required("allowed_sandbox_modes")
    managed = [
        e for e in settings.per_layer("sandbox_mode") if e.layer and e.layer.name == "managed"
    ]
    if required.value is None and managed:
        return managed[-1]._replace(value=["read-only", managed[-1].value])
    return required


def profile_in_force(settings: CodexSettings) -> Profile | None:
    profile, modes = selected_profile(settings), allowed_modes(settings).value
    if profile and profile.base == WORKSPACE and modes and "workspace-write" not in modes:
        return None  # it falls back to plain read-only, without its denials
    return profile


def contents(view: View, folder: str) -> list[str]:
    """Return the first few hundred paths inside a folder on this machine."""

    def walk(parent: Path) -> Iterator[str]:
        for path in (parent / name for name in view.names(parent)):
            yield path.as_posix()
            if view.is_folder(path) and view.resolve(path) == path:
                yield from walk(path)

    return list(islice(walk(Path(folder)), _MOST_ENTRIES)) if view.scope == "machine" else []


def path_of(key: str, inner: str | None) -> str | None:
    """Return a profile's entry as one path or glob, or None if it names no path.

    A relative result starts from the folder that Codex starts in.
    """
    if key in WORKSPACE_ROOTS:
        return inner or "."
    if key.startswith(":") or (inner is not None and is_glob(key)):
        return None
    if inner is None:
        return key
    return inner if inner.startswith("~/") else f"{key}/{inner}"


class Denials:
    def __init__(self, settings: CodexSettings) -> None:
        self._view = view = settings.view
        profile = profile_in_force(settings)
        self._read_only = profile is None or profile.base != WORKSPACE
        self.depth: int | None = profile.filesystem.get(DEPTH) if profile else None
        self._denied: list[_Entry] = []
        self._writable = [_Entry(view.anchors.cwd)]
        self._opened: list[_Entry] = []
        for key, inner, access in profile.entries() if profile else ():
            text = path_of(key, inner)
            if text and access in ("read", "write"):
                opened = list(self._entries(text.removesuffix("/**"), view.anchors.cwd))
                self._opened += opened
                if access == "write":
                    self._writable += opened
            elif text:
                self._denied += self._entries(text, view.anchors.cwd)
        for root in profile.roots if profile else ():
            self._writable += self._entries(root, view.anchors.cwd)
        self._only_within = self._readable(profile) if profile else None
        required = settings.required("permissions", "filesystem", "deny_read")
        self._required: list[_Entry] = []
        for text in filter(None, required.value or ()):
            self._required += self._entries(text, "/etc/codex")  # where its relative entries point
        self._denied += self._required
        self._index = GlobIndex(e.glob or Glob(tuple(e.fixed.rstrip("/"))) for e in self._denied)
        self.holes = [path_glob("**").under(entry.fixed) for entry in self._writable[1:]]

    def __bool__(self) -> bool:
        return bool(self._denied)

    def _readable(self, profile: Profile) -> list[_Entry] | None:
        """Return all that a profile lets Codex read, or None if that is the whole disk."""
        if profile.filesystem.get(":root", "read" if profile.base else "deny") not in _SHUT:
            return None
        system = map(_Entry, _MINIMAL if ":minimal" in profile.filesystem else ())
        return [*self._opened, *self._written, *system]

    @property
    def _written(self) -> list[_Entry]:
        """The writable paths. The starting folder is one only if the profile makes it so."""
        return self._writable[1:] if self._read_only else self._writable

    def _entries(self, text: str, base: str) -> Iterator[_Entry]:
        if self._view.platform == "windows":
            text = text.replace("\\", "/")
        if text == "~" or text.startswith("~/"):
            base, text = self._view.anchors.home, text[2:]
        elif re.match(r"/|[A-Za-z]:/", text):
            base = ""
        if not is_glob(text):
            yield _Entry(posixpath.normpath(posixpath.join(base, text)))
            return
        folders = re.split(r"[*?\[{]", text)[0].rpartition("/")[0]
        fixed = posixpath.normpath(posixpath.join(base, folders) or "/")
        for pattern in expand_braces(text[len(folders) :].lstrip("/")):
            yield _Entry(fixed, path_glob(pattern).under(fixed))

    @property
    def scans_the_whole_disk(self) -> bool:
        return any(entry.glob and entry.fixed == "/" for entry in self._denied)

    @property
    def plants_git_folder(self) -> bool:
        """Whether Codex seeks instructions in a sandbox that shows a `.git` where it starts."""
        limited = bool(self) or self._only_within is not None
        writes_here = _Entry(self._view.anchors.cwd) in self._written
        return limited and writes_here and self._view.platform == "linux"

    def denied_twice(self) -> str | None:
        """Return a denied folder that holds another denied path, if there is one.

        Outside the workspace, bwrap fails on such a pair.
        """
        for folder in (entry for entry in self._denied if entry.glob is None):
            if not self._read_only and self._writable[0].holds(folder.fixed):
                continue
            others = [
                each
                for each in self._denied
                if each != folder
                and (folder.holds(each.fixed) or (each.glob and each.holds(folder.fixed)))
            ]
            inside = contents(self._view, folder.fixed) if others else []
            if any(self._denies(each, path) for each in others for path in inside):
                return folder.fixed
        return None

    def reopened_against_requirements(self) -> str | None:
        for path in (entry.fixed for entry in self._opened if entry.glob is None):
            if any(e.glob.matches(path) if e.glob else e.holds(path) for e in self._required):
                return path
        return None

    def shuts(self, folder: str) -> bool:
        """Return whether nothing in the folder can be looked up."""
        whole = (each for each in self._denied if each.glob is None and each.holds(folder))
        return any(
            self._read_only or each in self._required or self._denies(each, folder)
            for each in whole
        )

    def blocks(self, path: str) -> bool:
        # A glob passes over a link, so what counts is whether the file behind it is denied.
        if self._view.scope == "machine":
            path = self._view.resolve(Path(path)).as_posix()
        return any(self._denies(self._denied[at], path) for at in self._index.candidates(path))

    def refusal(self, path: Path) -> str | None:
        """Return why Codex cannot load a file of the project, which it reads in its sandbox."""
        view = self._view
        if not ((self or self._only_within is not None) and view.in_root(path)):
            return None
        real = view.resolve(path)
        inside = real if view.in_root(real) else path
        name = f"{view.anchors.root}/{inside.relative_to(view.root).as_posix()}"
        if self.blocks(name):
            return "its sandbox denies the file"
        target = real.as_posix() if view.scope == "machine" else name
        if self._only_within is None or any(each.holds(target) for each in self._only_within):
            return None
        return "its permission profile does not let it read the file"

    def _denies(self, entry: _Entry, path: str) -> bool:
        if entry.glob is None:
            inner = (each for each in self._writable if each != entry and entry.holds(each.fixed))
            return entry.holds(path) and not any(each.holds(path) for each in inner)
        too_deep = self.depth is not None and path[len(entry.fixed) :].count("/") > self.depth
        return entry.glob.matches(path) and not too_deep  # files only: `**/dir` denies nothing
