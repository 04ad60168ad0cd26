"""The command, npm's too, runs the newest release that it has downloaded instead of its own."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Release, View, find_release, version_key


def running_release(view: View, *, may_run: bool) -> Release | None:
    installed = find_release(view, may_run=may_run)
    if not installed or not installed.version:
        return installed
    if view.env.get("COPILOT_AUTO_UPDATE", "").lower() == "false":
        return installed
    return max((installed, *_downloaded(view)), key=lambda each: version_key(each.version or "0"))


def _downloaded(view: View) -> Iterator[Release]:
    system = {"linux": "linux", "macos": "darwin", "windows": "win32"}[view.platform]
    for cache in (each / "pkg" for each in _caches(view)):
        for build in (each for each in view.names(cache) if each.startswith((system, "universal"))):
            for name in view.names(cache / build):
                folder = cache / build / name
                whole = all(view.exists(folder / part) for part in ("app.js", "index.js"))
                if whole and re.fullmatch(r"\d{1,9}(\.\d{1,9}){2}(-[\w.-]+)?", name):
                    yield Release(folder, name)


def _caches(view: View) -> list[Path]:
    env = view.env
    moved = map(env.get, ("COPILOT_PKG_CACHE_HOME", "COPILOT_CACHE_HOME", "COPILOT_HOME"))
    native = {"macos": view.home / "Library/Caches", "windows": env.get("LOCALAPPDATA")}
    shared = (native.get(view.platform), env.get("XDG_CACHE_HOME") or view.home / ".cache")
    return [
        *(view.cwd / each for each in moved if each),
        *(view.cwd / str(each) / "copilot" for each in shared if each),
        view.home / ".copilot",
    ]
