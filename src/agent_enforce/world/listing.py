"""A repository's file names, listed once so that no later question needs git."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache


class Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))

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
        for clue, pattern in map(_compiled, patterns):
            found.update(name for name in self._names if clue in name and pattern.match(name))
        return sorted(found)


@cache
def _compiled(pathspec: str) -> tuple[str, re.Pattern[str]]:
    """With text that every match holds, which is far quicker to look for."""
    text = pathspec.removeprefix(":(icase)")
    if text.startswith(":"):
        raise ValueError(f"the pathspec {pathspec} has magic other than :(icase)")
    itself_or_inside = rf"{re.escape(text.rstrip('/'))}(?:/|\Z)"
    expression = f"{itself_or_inside}|{translate(text.replace('[^', '[!'))}"
    if text != pathspec:
        return "", re.compile(expression, re.IGNORECASE)
    return max(re.split(r"[*?]|\[.*\]", text), key=len), re.compile(expression)
