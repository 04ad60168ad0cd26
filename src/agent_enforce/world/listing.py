"""A repository's file names, listed once so that no later question needs git."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache, cached_property


class Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(names)

    def holds(self, name: str) -> bool:
        """Whether it is a listed file, or a folder with one in it."""
        at = bisect_left(self._names, name)
        return self._names[at : at + 1] == [name] or any(self.under(name))

    def under(self, folder: str) -> Iterator[str]:
        prefix = f"{folder}/" if folder else ""
        for index in range(bisect_left(self._names, prefix), len(self._names)):
            if not self._names[index].startswith(prefix):
                return
            yield self._names[index]

    def matching(self, patterns: Iterable[str]) -> list[str]:
        """By git pathspecs, in which `*` matches `/` too. The only magic is `:(icase)`."""
        found = set[str]()
        for pathspec in patterns:
            text = pathspec.removeprefix(":(icase)")
            if text.startswith(":"):
                raise ValueError(f"the pathspec {pathspec} has magic other than :(icase)")
            any_case = text != pathspec
            candidates = self._names if any_case else self._holding(_clue(text))
            found.update(name for name in candidates if _compiled(text, any_case).match(name))
        return sorted(found)

    @cached_property
    def _joined(self) -> str:
        return "\0".join(["", *self._names, ""])

    def _holding(self, clue: str) -> Iterator[str]:
        """One search of all the names is far quicker than a look at each."""
        joined, end = self._joined, 0
        while 0 <= (at := joined.find(clue, end + 1)) < len(joined):
            end = joined.index("\0", at)
            yield joined[joined.rfind("\0", 0, at) + 1 : end]


@cache
def _clue(pathspec: str) -> str:
    """Text that every match holds."""
    return max(re.split(r"[*?]|\[.*\]", pathspec), key=len)


@cache
def _compiled(pathspec: str, any_case: bool) -> re.Pattern[str]:
    itself_or_inside = rf"{re.escape(pathspec.rstrip('/'))}(?:/|\Z)"
    expression = f"{itself_or_inside}|{translate(pathspec.replace('[^', '[!'))}"
    return re.compile(expression, re.IGNORECASE * any_case)
