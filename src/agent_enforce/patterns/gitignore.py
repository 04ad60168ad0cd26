"""Gitignore rules: the policy's own syntax, and that of several tools."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from agent_enforce.patterns.globs import Glob, characters, path_glob, slashes


class IgnoreRule(NamedTuple):
    relative: str
    """A path glob from the base folder, with the anchoring spelled out: `**/.env`, `secrets`."""
    negated: bool
    folder_only: bool

    @classmethod
    def parse(cls, line: str) -> "IgnoreRule":
        body = line.removeprefix("!")
        body = body if body.endswith("\\ ") else body.rstrip(" ")
        name = body.removesuffix("/")
        relative = name.removeprefix("/") if "/" in name else f"**/{name}"
        return cls(relative, line.startswith("!"), name != body)


class Gitignore:
    """The lines of one ignore file in the absolute folder `base`."""

    def __init__(self, lines: Iterable[str], base: str, *, fold_case: bool = False) -> None:
        rules = [_compiled(line, fold_case) for line in lines if line.strip() and line[0] != "#"]
        self._base = base.rstrip("/") + "/"
        self._rules = [(rule, glob) for rule, glob, _ in rules]
        # Most rules hold a character that the path lacks, which is far quicker to see.
        self._fold_case, self._literals = fold_case, [literals for _, _, literals in rules]

    def ignores(self, path: str) -> bool:
        """Whether the file at this absolute path is ignored, itself or with a folder above it."""
        if not path.startswith(self._base):
            return False
        path = path[len(self._base) :]
        folders, ignored = slashes(path), 0
        present = characters(path, self._fold_case)
        for rule, glob in compress(self._rules, map(present.issuperset, self._literals)):
            hit = glob.ends(path) & (folders if rule.folder_only else folders | 1 << len(path))
            ignored = ignored & ~hit if rule.negated else ignored | hit
        return bool(ignored)

    @property
    def holes(self) -> list[Glob]:
        """What the negations may reopen."""
        return [glob.under(self._base) for rule, glob in self._rules if rule.negated]

    @property
    def globs(self) -> list[Glob]:
        """What the other rules name: where a new negation could take something away."""
        return [glob.under(self._base) for rule, glob in self._rules if not rule.negated]


@lru_cache(maxsize=4096)
def _compiled(line: str, fold_case: bool) -> tuple[IgnoreRule, Glob, set[str]]:
    rule = IgnoreRule.parse(line)
    glob = path_glob(rule.relative, fold_case=fold_case)
    return rule, glob, {token for token in glob.tokens if isinstance(token, str)}
