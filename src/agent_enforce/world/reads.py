"""Every question that judging puts to this machine, so that the answers can be recorded.

The cache asks them again before the rest of the program is imported, so this module imports only
what Python has loaded at its start. A read that goes round it can make a cached answer stale.
"""

from __future__ import annotations

import errno
import os
import time
from stat import S_ISCHR, S_ISDIR, S_ISREG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Question = tuple[Any, ...]
    """The name of a probe, and its arguments."""
    AnyPath = str | os.PathLike[str]

LARGEST_FILE = 256 * 1024 * 1024
_INVALID_NAME = 123  # Windows's error for a name with ? or *


class Recording:
    """Collects the reads that are made inside a `with` block, and their answers."""

    current: Recording | None = None

    def __init__(self, folder: str, env: Mapping[str, str]) -> None:
        self.folder = folder
        """The cache folder in which the result would be kept."""
        self.env = env
        self.answers: dict[Question, object] = {}
        self.is_whole = True
        """Turns False once the result depends on a read that cannot be repeated."""
        self.may_be_kept = False
        """Turns True once `folder` is known to lie outside what is checked."""

    def __enter__(self) -> Recording:
        self._outer, Recording.current = Recording.current, self
        return self

    def __exit__(self, *_: object) -> None:
        Recording.current = self._outer
        unrepeatable()  # an outer recording has missed all that this one saw


def unrepeatable() -> None:
    """Mark the result that is being worked out as one that must not be cached."""
    if recording := Recording.current:
        recording.is_whole = False
        recording.answers.clear()


def note(question: Question, answer: object) -> None:
    """Record one read and its answer, if a recording is running."""
    recording = Recording.current
    if recording and recording.is_whole:
        first = recording.answers.setdefault(question, answer)
        if first != answer:  # it changed while it was judged
            unrepeatable()


def ask_again(question: Question) -> object:
    """Repeat a recorded read, and return the answer as it would be recorded now."""
    try:
        return _PROBES[question[0]](*question[1:])
    except (OSError, ValueError) as error:
        return _failure(error)


def _ask(*question: Any) -> Any:
    try:
        answer = _PROBES[question[0]](*question[1:])
    except (OSError, ValueError) as error:
        note(question, _failure(error))
        raise
    note(question, answer)
    return answer


def _failure(error: Exception) -> object:
    return {"errno": getattr(error, "errno", None)}


def content(path: AnyPath) -> bytes | None:
    """Return the file's bytes, or None if there is none. Raise OSError if it cannot be read."""
    found: bytes | None = _ask("content", os.fspath(path))
    return found


def stat(path: AnyPath) -> os.stat_result | None:
    """Return the path's status after following links, or None if nothing is there."""
    name = os.fspath(path)
    found = _stat(name)
    note(("field", name, "st_mode"), found and found.st_mode)
    if found and Recording.current and Recording.current.is_whole:
        watched: Any = _WatchedStat(name, found)
        found = watched
    return found


class _WatchedStat:
    """Notes the fields that are used, so that a log which grows does not spoil every answer."""

    def __init__(self, path: str, found: os.stat_result) -> None:
        self._path, self._found = path, found

    def __getattr__(self, field: str) -> object:
        value = getattr(self._found, field)
        note(("field", self._path, field), value)
        return value


def exists(path: AnyPath) -> bool:
    return stat(path) is not None


def is_file(path: AnyPath) -> bool:
    found = stat(path)
    return found is not None and S_ISREG(found.st_mode)


def is_folder(path: AnyPath) -> bool:
    found = stat(path)
    return found is not None and S_ISDIR(found.st_mode)


def is_link(path: AnyPath) -> bool:
    return bool(_ask("is_link", os.fspath(path)))


def has_entry(path: AnyPath) -> bool:
    """Return whether there is anything by this name, even a broken link."""
    return bool(_ask("has_entry", os.fspath(path)))


def allows(path: AnyPath, mode: int) -> bool:
    return bool(_ask("allows", os.fspath(path), mode))


def is_younger(path: AnyPath, seconds: int) -> bool:
    return bool(_ask("is_younger", os.fspath(path), seconds))


def resolve(path: AnyPath) -> str:
    return str(_ask("resolve", os.fspath(path)))


def names(folder: AnyPath) -> list[str]:
    """Return what the folder holds, sorted. Raise OSError if it cannot be listed."""
    return list(_ask("names", os.fspath(folder)))


def entries(folder: AnyPath, most: int | None = None) -> list[tuple[str, bool]]:
    """Return names in the disk's order, each with whether it is a folder. A link is not one."""
    return list(_ask("entries", os.fspath(folder), most))


def rows(database: AnyPath, query: str) -> list[tuple[Any, ...]] | None:
    """Return what the query selects from a SQLite file, or None if it gives no answer."""
    found: list[tuple[Any, ...]] | None = _ask("rows", os.fspath(database), query)
    return found


def today() -> tuple[int, int, int]:
    year, month, day = _ask("today")
    return year, month, day


def code(path: str) -> object:
    """Return a value that changes with any edit to a source file, or to those below a folder."""
    return _ask("code", path)


def stamp(found: os.stat_result) -> tuple[int, ...]:
    """Return the fields that show a write.

    Every write sets ctime, and no program can set it back.
    """
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def means_absent(error: Exception) -> bool:
    """Return whether the error says that nothing is at a path, or that nothing can be."""
    if isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
        return True
    return getattr(error, "winerror", None) == _INVALID_NAME


def _code(path: str) -> object:
    if not os.path.isdir(path):
        found = _stat(path)
        return found and stamp(found)
    with os.scandir(path) as listing:
        return [
            (each.name, stamp(each.stat()) if each.is_file() else _code(each.path))
            for each in listing
            if each.name != "__pycache__" and not each.name.startswith(".")
        ]


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _field(path: str, field: str) -> object:
    found = _stat(path)
    return found and getattr(found, field)


def _content(path: str) -> bytes | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError) as error:
        if means_absent(error):
            return None
        raise
    if S_ISCHR(found.st_mode):  # /dev/null, as sandboxes and dotfiles link it
        return b""
    if not S_ISREG(found.st_mode):  # to open a FIFO would wait for ever
        raise OSError(errno.EINVAL, "not a regular file")
    if found.st_size > LARGEST_FILE:
        raise OSError(errno.EFBIG, f"larger than {LARGEST_FILE >> 20} MiB")
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _entries(folder: str, most: int | None) -> list[tuple[str, bool]]:
    found = list[tuple[str, bool]]()
    with os.scandir(folder) as listing:
        for entry in listing:
            if len(found) == most:
                break
            found.append((entry.name, entry.is_dir(follow_symlinks=False)))
    return found


def _rows(database: str, query: str) -> list[tuple[Any, ...]] | None:
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    # Neither way writes beside the file, as a plain read-only connection would.
    how = "mode=ro&readonly_shm=1" if os.path.exists(f"{database}-shm") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(database).as_uri()}?{how}", uri=True)) as connection:
            return connection.execute(query).fetchall()
    except sqlite3.Error:
        return None


_PROBES: dict[str, Callable[..., object]] = {
    "allows": os.access,
    "code": _code,
    "content": _content,
    "entries": _entries,
    "field": _field,
    "has_entry": os.path.lexists,
    "is_link": os.path.islink,
    "is_younger": lambda path, seconds: abs(time.time() - os.stat(path).st_mtime) < seconds,
    "names": lambda folder: sorted(os.listdir(folder)),
    "resolve": os.path.realpath,
    "rows": _rows,
    "today": lambda: time.localtime(time.time())[:3],
}
