"""`Read(...)` rules: globs that are anchored to a folder, unlike the lines of an ignore file."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_enforce.api import DeniedPaths, Gap, Glob, View, expand_braces, path_glob

_RULE = r"(?s)\s*(?:Read|ReadFile|ReadFileTool|read_file)\s*(?:\((.*)\))?\s*"
_ALL_BUT = r"(?s)(.*)!\(([\w.|-]+)\)"


class _Matcher(NamedTuple):
    glob: Glob
    but: list[Glob]


class ReadRules:
    def __init__(self, view: View, rules: Iterable[str]) -> None:
        found = filter(None, (re.fullmatch(_RULE, rule) for rule in rules))
        self._matchers = [each for rule in found for each in _matchers(view, rule[1] or "//**")]
        self.holes = [glob for each in self._matchers for glob in each.but]

    def blocks(self, path: str) -> bool:
        return any(
            glob.matches(path) and not any(hole.matches(path) for hole in but)
            for glob, but in self._matchers
        )


def _matchers(view: View, specifier: str) -> Iterator[_Matcher]:
    """The folder becomes part of the glob, so brackets in its name void the rule."""
    if specifier.startswith("//"):
        pattern = specifier[1:]
    else:
        base = view.anchors.home if specifier.startswith("~/") else view.anchors.cwd
        joined = f"{base}/{specifier.removeprefix('~/')}"
        pattern = posixpath.normpath(joined) + "/" * joined.endswith("/")
    for each in expand_braces(pattern):
        all_but = re.fullmatch(_ALL_BUT, each)
        stem, endings = (all_but[1], all_but[2].split("|")) if all_but else (each, [])
        if not re.search(r"(?<!\\)[(|)]|\[!", stem):
            but = [path_glob(stem + ending) for ending in endings]
            yield _Matcher(path_glob(stem + "*" * bool(all_but)), but)


def rules_for(paths: DeniedPaths, gap: Gap, root: str) -> list[str]:
    """`root` is the repository, as a rule would start. Exceptions are kept where a rule can."""
    pattern = gap.pattern
    globs, stem = gap.file_globs, pattern.relative.removesuffix("*")
    spared = [each.relative.removeprefix(stem) for each in paths.exceptions_to(pattern)]
    spared = [ending for ending in spared if re.fullmatch(r"[\w.-]+", ending)]
    if spared and stem != pattern.relative and not stem.endswith("*"):
        globs = [f"{stem}!({'|'.join(spared)})" if g == pattern.relative else g for g in globs]
    return [f"Read({'~' if pattern.in_home else root}/{glob})" for glob in globs]
