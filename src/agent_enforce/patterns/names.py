"""The value of `hide-env`, and whether a tool's filter covers it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from agent_enforce.patterns.globs import Glob, flat_glob
from agent_enforce.patterns.witnesses import witnesses


def name_glob(pattern: str) -> Glob:
    return flat_glob(pattern, fold_case=True)


class HiddenNames(NamedTuple):
    patterns: tuple[str, ...]

    @property
    def wildcards(self) -> list[str]:
        return [pattern for pattern in self.patterns if "*" in pattern or "?" in pattern]

    def matches(self, name: str) -> bool:
        return any(name_glob(pattern).matches(name) for pattern in self.patterns)

    def exact(self, present: Iterable[str]) -> list[str]:
        """For a tool that takes exact names: those present that match, and those spelled out."""
        found = set(filter(self.matches, present))
        spelled = {pattern.upper() for pattern in self.patterns if pattern not in self.wildcards}
        return sorted(found | spelled - {name.upper() for name in found})

    def uncovered(self, hides: Callable[[str], bool], holes: Iterable[Glob] = ()) -> list[str]:
        """For a tool that takes patterns: ours under which some name is still visible.

        `holes` are the names or globs that the tool lets through in spite of its filter.
        """
        holes = list(holes)
        return [
            pattern
            for pattern in self.patterns
            if not all(map(hides, filter(None, witnesses(name_glob(pattern), holes))))
        ]
